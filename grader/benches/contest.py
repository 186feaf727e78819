"""A contest: how soon a verdict is on every open scoreboard, and a replay that is held to a model."""

import asyncio
import json
import random
import sqlite3
import statistics
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from bench import Bench, row
from site_client import RIGHT, SHELL, Client, Site, make_accounts, serving, sign_in_all, timed
from workloads import sum_tests

TEAMS = 500
PROBLEMS = [f"p{number}" for number in range(12)]
EARLIER_SUBMISSIONS = 6000
VERDICTS = 40
REPLAY_TEAMS = 100
REPLAY_SUBMISSIONS = 1500
REPLAY_SPEED = 240
DURATION = 7200
BOARD = "/assignment/round/scoreboard"
API = "/api/contests/round"


@dataclass
class Attempt:
    team: str
    problem: str
    is_right: bool
    number: int = 0


def set_contest(bench: Bench, name: str, start: int) -> None:
    begin, end = (datetime.fromtimestamp(second, UTC).isoformat() for second in (start, start + DURATION))
    keys = f"problems = {PROBLEMS}\nscoring = 'icpc'\nstart = {begin}\nend = {end}\n"
    bench.write("judge.toml", f"roster = 'roster.csv'\n{SHELL}[assignment.{name}]\n{keys}")


def attempts(teams: int, number: int) -> list[Attempt]:
    choose = random.Random(number)
    return [
        Attempt(f"s{choose.randrange(teams)}", choose.choice(PROBLEMS), choose.random() < 0.4) for _ in range(number)
    ]


async def send(clients: dict[str, Client], contest: str, attempt: Attempt, mark: str = "") -> None:
    source = f"{RIGHT if attempt.is_right else 'echo wrong'} # {mark}"
    attempt.number = await clients[attempt.team].submit(contest, attempt.problem, source)


async def until_all_judged(coach: Client, contest: str) -> None:
    for _ in range(600):
        rows = json.loads(await coach.page(f"/api/contests/{contest}/scoreboard"))["rows"]
        if not any(cell["num_pending"] for row in rows for cell in row["problems"]):
            return
        await asyncio.sleep(0.2)
    raise RuntimeError("the queue does not end")


def spread_times(bench: Bench, contest: str, start: int, factor: float) -> dict[int, int]:
    """Stretches the stored times from the start. Returns each submission's contest time in milliseconds."""
    with closing(sqlite3.connect(bench.folder / ".site/site.db")) as database, database:
        stretch = "UPDATE submissions SET sent = ?1 + CAST((sent - ?1) * ?2 AS INTEGER) WHERE assignment = ?3"
        database.execute(stretch, (start * 1000, factor, contest))
        return dict(
            database.execute("SELECT id, sent - ? FROM submissions WHERE assignment = ?", (start * 1000, contest))
        )


async def watch_verdicts(
    site: Site, clients: dict[str, Client], viewers: int, first_team: int
) -> tuple[list[float], float]:
    """For each verdict, the time until the last viewer has it; and the server's CPU time for each."""
    arrivals: list[float] = []
    wanted = [b"no team"]

    async def follow(client: Client) -> None:
        async for data in client.events(f"{BOARD}/events"):
            if b"\xe2\x88\x92" in data.partition(wanted[0])[2].partition(b"<bdi>")[0]:
                arrivals.append(time.time())

    followers = [asyncio.create_task(follow(clients[f"s{number}"])) for number in range(viewers)]
    await asyncio.sleep(4)
    delays, before = [], site.cpu_seconds()
    for team in range(first_team, first_team + VERDICTS // 2):
        # The team has sent nothing yet, so the minus sign of a rejection in its row is this verdict.
        attempt, wanted[0] = Attempt(f"s{team}", "p0", False), f"<bdi>Student {team}</bdi>".encode()
        arrivals.clear()
        await send(clients, "round", attempt, str(team))
        for _ in range(1000):
            await asyncio.sleep(0.01)
            if len(arrivals) >= viewers:
                break
        (judgement,) = json.loads(await clients[attempt.team].page(f"{API}/judgements?submission_id={attempt.number}"))
        delays.append(arrivals[viewers - 1] - datetime.fromisoformat(judgement["end_time"]).timestamp())
    cpu = (site.cpu_seconds() - before) / len(delays)
    for follower in followers:
        follower.cancel()
    return delays, cpu


async def live_board(site: Site, passwords: dict[str, str]) -> None:
    clients = await sign_in_all(site.port, passwords)
    for attempt in attempts(TEAMS - VERDICTS, EARLIER_SUBMISSIONS):
        await send(clients, "round", attempt)
    await until_all_judged(clients["coach"], "round")
    alone, cpu_alone = await watch_verdicts(site, clients, 1, TEAMS - VERDICTS)
    delays, cpu = await watch_verdicts(site, clients, TEAMS, TEAMS - VERDICTS // 2)
    job = f"From a verdict to the last of {TEAMS} open boards, at worst, in {site.megabytes():.0f} MB"
    row(job, max(delays), "to one board", max(alone), "200 ms")
    row(f"The server's CPU time for each submission, with {TEAMS} boards open", cpu, "with one", cpu_alone)
    row("Opening the board", statistics.median([await timed(clients["s0"], BOARD) for _ in range(21)]))


def model(log: list[Attempt], times: dict[int, int], teams: list[str]) -> dict[str, tuple[int, int, int]]:
    """Each team's rank, solves and penalty."""
    keys = {}
    for team in teams:
        minutes, penalty = [], 0
        for problem in PROBLEMS:
            own = sorted(
                (times[it.number], it.number, it.is_right) for it in log if (it.team, it.problem) == (team, problem)
            )
            solves = [(tries, sent // 60_000) for tries, (sent, _, is_right) in enumerate(own) if is_right]
            if solves:
                minutes.append(solves[0][1])
                penalty += solves[0][1] + 20 * solves[0][0]
        keys[team] = (-len(minutes), penalty, max(minutes, default=0))
    return {team: (1 + sum(other < key for other in keys.values()), -key[0], key[1]) for team, key in keys.items()}


async def check_board(coach: Client, log: list[Attempt], times: dict[int, int]) -> None:
    await until_all_judged(coach, "replay")
    board = {}
    for it in json.loads(await coach.page("/api/contests/replay/scoreboard"))["rows"]:
        hours, minutes, _ = it["score"]["total_time"].split(":")
        board[it["team_id"]] = (it["rank"], it["score"]["num_solved"], 60 * int(hours) + int(minutes))
    if len(times) != len(log) or board != model(log, times, list(board)):
        raise RuntimeError("the replayed board is not the model's")


def replay(bench: Bench, passwords: dict[str, str]) -> None:
    start, log = int(time.time()), attempts(REPLAY_TEAMS, REPLAY_SUBMISSIONS)
    set_contest(bench, "replay", start)
    accounts = {account: passwords[account] for account in ["coach", *(attempt.team for attempt in log)]}

    async def play(site: Site, part: range) -> None:
        clients = await sign_in_all(site.port, accounts)
        for at in part:
            await asyncio.sleep(max(0.0, start + 0.9 * DURATION / REPLAY_SPEED * at / len(log) - time.time()))
            await send(clients, "replay", log[at], str(at))

    async def check(site: Site, times: dict[int, int]) -> None:
        await check_board((await sign_in_all(site.port, {"coach": passwords["coach"]}))["coach"], log, times)

    # Leaving `serving` kills the server with SIGKILL, with work in its queue.
    for part in (range(len(log) // 2), range(len(log) // 2, len(log))):
        with serving(bench) as site:
            asyncio.run(play(site, part))
    took = time.time() - start
    # The stored times are stretched to two hours, so that minutes and penalties differ as they do in a contest.
    times = spread_times(bench, "replay", start, (DURATION - 1) / took)
    with serving(bench) as site:
        asyncio.run(check(site, times))
    row(f"Replaying {len(log):,} submissions of {REPLAY_TEAMS} teams, killed twice, to the model's board", took)


def contest(bench: Bench) -> None:
    for problem in PROBLEMS:
        bench.write(f"problems/{problem}/problem.toml", "")
        sum_tests(bench, f"testdata/{problem}/main", 5)
    set_contest(bench, "round", int(time.time()) - DURATION // 2)
    passwords = make_accounts(bench, TEAMS)
    with serving(bench) as site:
        asyncio.run(live_board(site, passwords))
    replay(bench, passwords)
