"""The site: from a submission to its verdict, and its pages under a class's load."""

import asyncio
import gc
import random
import sqlite3
import statistics
import time
from collections import defaultdict
from contextlib import closing

from bench import Bench, row
from site_client import RIGHT, SHELL, Client, Site, make_accounts, percentile, serving, sign_in_all, timed
from workloads import SUM, sum_tests

STUDENTS = 500
PROBLEMS = [f"p{number}" for number in range(5)]
LOAD_SECONDS = 30
# Each student opens a page this often, and the class submits this often.
PAGE_SECONDS = 2.5
SUBMISSION_SECONDS = 0.05


async def until_judged(client: Client, source: str, file: str, problem: str = "p0") -> float:
    """As the editor's page does it: send, and fetch the result whenever the stream says that it has changed."""
    events = client.events()
    await anext(events)
    began = time.perf_counter()
    target = f"/submission/{await client.submit('hw', problem, source, file)}"
    while b"<dt>Verdict" not in await client.page(target):
        fetched = time.perf_counter()
        await anext(events)
        await asyncio.sleep(max(0.0, 0.002 - (time.perf_counter() - fetched)))
    return time.perf_counter() - began


async def verdicts(bench: Bench, site: Site, password: str) -> None:
    client = Client(site.port)
    await client.sign_in("s0", password)
    for file, source, mark in (("a.sh", RIGHT, "#"), ("a.py", SUM["py"], "#"), ("a.c", SUM["c"], "//")):
        ours, theirs = [], []
        for number in range(32):
            ours.append(await until_judged(client, f"{source}\n{mark} site {number}", file))
            bench.write(file, f"{source}\n{mark} command {number}")
            theirs.append(bench.once(f"grader run {file} --problem p0"))
        job = f"From submitting a new {file[1:]} source to its verdict on the page"
        row(job, statistics.median(ours[1:]), "`grader run`", statistics.median(theirs[1:]), "30 ms more")


def grow_history(bench: Bench, size: int) -> None:
    """Copies the judged submissions, as other students' work on other problems, until there are so many."""
    with closing(sqlite3.connect(bench.folder / ".site/site.db")) as database, database:
        (have,), choose = database.execute("SELECT max(id) FROM submissions").fetchone(), random.Random(size)
        models = database.execute("SELECT id, judgement FROM submissions WHERE language = 'sh' LIMIT 20").fetchall()
        for number in range(have + 1, size + 1):
            (model, judgement), student, problem = (
                choose.choice(models),
                choose.randrange(STUDENTS),
                choose.choice(PROBLEMS),
            )
            columns = "verdict, score, group_scores, slowest_ms, started, ended, rules_key, mistake_key"
            copy = database.execute(
                f"INSERT INTO judgements SELECT NULL, ?, {columns} FROM judgements WHERE id = ?", (number, judgement)
            ).lastrowid
            database.execute(
                "INSERT INTO submissions (id, account, assignment, problem, language, entry, sent, size, judgement) "
                "SELECT ?, ?, assignment, ?, language, entry, sent, size, ? FROM submissions WHERE id = ?",
                (number, f"s{student}", problem, copy, model),
            )
            database.execute("INSERT INTO files SELECT ?, name, bytes FROM files WHERE submission = ?", (number, model))
            database.execute(
                "INSERT INTO results SELECT ?, problem_version, 1, json FROM results WHERE judgement = ?",
                (copy, judgement),
            )


def pages_of(account: str, submission: int, earlier: int) -> dict[str, str]:
    own = {
        "assignments": "/",
        "archive": "/problems?q=p",
        "problem": "/problem/p0",
        "submissions": "/submissions",
        "submission": f"/submission/{submission}",
        "comparison": f"/compare?id={submission}&id={earlier}",
    }
    coach = {
        "first page": "/",
        "grid": "/coach/assignment/hw",
        "student's work": "/coach/assignment/hw/student?student=s1",
        "fail alike": "/coach/assignment/hw/alike",
        "students": "/coach/students",
        "submissions": "/submissions?problem=p1",
        "queue": "/coach/queue",
    }
    return {f"the coach's {name}": target for name, target in coach.items()} if account == "coach" else own


def attempts_of(bench: Bench) -> dict[str, tuple[int, int]]:
    with closing(sqlite3.connect(bench.folder / ".site/site.db")) as database:
        rows = database.execute("SELECT account, max(id), min(id) FROM submissions GROUP BY 1")
        return {"coach": (1, 2)} | {account: (last, first) for account, last, first in rows}


async def quiet_pages(bench: Bench, site: Site, passwords: dict[str, str]) -> dict[str, float]:
    clients, attempts, medians = (
        await sign_in_all(site.port, {it: passwords[it] for it in ("s1", "coach")}),
        attempts_of(bench),
        {},
    )
    for account, client in clients.items():
        for name, target in pages_of(account, *attempts[account]).items():
            medians[name] = statistics.median([await timed(client, target) for _ in range(101)])
    return medians


async def busy_pages(bench: Bench, site: Site, passwords: dict[str, str]) -> None:
    began = time.perf_counter()
    clients = await sign_in_all(site.port, passwords)
    row(f"{STUDENTS} students sign in at once", time.perf_counter() - began)
    attempts, times, choose = attempts_of(bench), defaultdict(list), random.Random(1)
    # A pause of this process would be counted against the server.
    gc.disable()
    end = time.perf_counter() + LOAD_SECONDS

    async def browse(account: str) -> None:
        client, pages = (
            Client(site.port, clients[account].headers),
            list(pages_of(account, *attempts[account]).values()),
        )
        await asyncio.sleep(choose.uniform(0, PAGE_SECONDS))
        while time.perf_counter() < end:
            times[account == "coach"].append(await timed(client, choose.choice(pages)))
            await asyncio.sleep(PAGE_SECONDS / (10 if account == "coach" else 1))

    async def follow(account: str) -> None:
        client = Client(site.port, clients[account].headers)
        events = client.events()
        await anext(events)
        async for _ in events:
            took = await timed(client, "/coach/assignment/hw" if account == "coach" else "/problem/p0")
            times[account == "coach"].append(took)
            await asyncio.sleep(0.25 if account == "coach" else 2 * took)

    async def submit() -> int:
        sent = 0
        while time.perf_counter() < end:
            student, sent = Client(site.port, clients[f"s{sent % STUDENTS}"].headers), sent + 1
            await asyncio.gather(
                student.submit("hw", choose.choice(PROBLEMS), f"{RIGHT} # {sent}"), asyncio.sleep(SUBMISSION_SECONDS)
            )
        return sent

    followers = [asyncio.create_task(follow(account)) for account in clients]
    sent, *_ = await asyncio.gather(submit(), *map(browse, clients))
    gc.enable()
    for follower in followers:
        if follower.done():
            follower.result()
        follower.cancel()
    for whose, seconds in (("Students' pages", times[False]), ("The coach's", times[True])):
        job = f"{whose} at p99, of {len(seconds):,} while {sent} submissions are judged, in {site.megabytes():.0f} MB"
        row(job, percentile(seconds, 0.99), "their median", statistics.median(seconds), "50 ms, 150 MB")


def serve(bench: Bench) -> None:
    bench.write(
        "judge.toml", f"roster = 'roster.csv'\n{SHELL}[assignment.hw]\nproblems = {PROBLEMS}\ncounts = 'best'\n"
    )
    for problem in PROBLEMS:
        bench.write(f"problems/{problem}/problem.toml", "")
        bench.write(f"problems/{problem}/statement.md", "Add $a$ and $b$, with $|a|, |b| \\le 10^9$.\n\n" * 20)
        sum_tests(bench, f"testdata/{problem}/sample", 2)
        sum_tests(bench, f"testdata/{problem}/main", 20)
    passwords = make_accounts(bench, STUDENTS)

    async def wrong_answers(site: Site) -> None:
        client = (await sign_in_all(site.port, {"s0": passwords["s0"]}))["s0"]
        for answer in range(8):
            await client.submit("hw", "p0", f"echo {answer}")
        while b"judging" in await client.page("/submissions"):
            await asyncio.sleep(0.05)

    with serving(bench) as site:
        asyncio.run(verdicts(bench, site, passwords["s0"]))
        asyncio.run(wrong_answers(site))
    medians = []
    for size in (10_000, 100_000):
        grow_history(bench, size)
        began = time.perf_counter()
        with serving(bench) as site:
            row(f"Starting with {size:,} submissions", time.perf_counter() - began)
            medians.append(asyncio.run(quiet_pages(bench, site, passwords)))
    small, large = medians
    worst = max(large, key=lambda name: large[name] / small[name])
    for name in sorted({worst, max(large, key=large.__getitem__)}):
        row(
            f"At 100,000, the page that {'grows most' if name == worst else 'is slowest'}: {name}",
            large[name],
            "at 10,000",
            small[name],
            "2",
        )
    with serving(bench) as site:
        asyncio.run(busy_pages(bench, site, passwords))
