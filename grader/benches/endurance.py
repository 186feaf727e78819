"""What a long-lived grader holds after 1,000 submissions and after 10,000: in `run --watch`, and as a worker."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import Bench
from workloads import sum_tests

ROUNDS = 100
BATCH = 100
PATIENCE_SECONDS = 120


def write_batch(bench: Bench, number: int) -> None:
    """New sources, of which every tenth is wrong and every tenth crashes. They appear all at once."""
    for student in range(BATCH):
        ending = {0: "echo 0", 1: "exit 1"}.get(student % 10, "echo $((a + b))")
        bench.write(f"batch{number}/s{student}.sh", f"#!/bin/sh\nread a b\n{ending} # {number} {student}\n")
    (bench.folder / "link").symlink_to(f"batch{number}")
    (bench.folder / "link").rename(bench.folder / "class")
    bench.remove(f"batch{number - 1}")


def wait_until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


@contextmanager
def running(process: "subprocess.Popen[bytes]") -> Iterator[int]:
    try:
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def holdings(pid: int, cache: Path) -> str:
    time.sleep(0.5)
    process = Path(f"/proc/{pid}")
    resident = int((process / "status").read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6
    tasks = list((process / "task").iterdir())
    children = sum(len((task / "children").read_text().split()) for task in tasks)
    cached = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file()) / 1e6
    return f"{resident:.1f} MB | {len(os.listdir(process / 'fd'))} | {len(tasks)} | {children} | {cached:.2f} MB"


def soak(name: str, pid: int, cache: Path, judge: Callable[[int], None]) -> None:
    for number in range(1, ROUNDS + 1):
        judge(number)
        if number in (ROUNDS // 10, ROUNDS // 2, ROUNDS):
            print(f"| {name} | {number * BATCH:,} | {holdings(pid, cache)} |", flush=True)


def watch(bench: Bench) -> None:
    def await_round(number: int) -> None:
        wait_until(lambda: bench.log().count("watching for changes") > number)

    def judge(number: int) -> None:
        write_batch(bench, number)
        await_round(number)

    write_batch(bench, 0)
    sources = " ".join(f"class/s{student}.sh" for student in range(BATCH))
    with running(bench.start(f"grader run {sources} --problem tests --watch --no-explain")) as pid:
        await_round(0)
        soak("`run --watch`", pid, bench.folder / "cache", judge)
    if bench.log().count(": AC (") < ROUNDS * BATCH * 0.8:
        raise RuntimeError(bench.log()[-2000:])


def worker(bench: Bench, server: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url, apart = f"nats://127.0.0.1:{port}", Bench(bench.folder / "worker", bench.grader)
    apart.write("judge.toml", (bench.folder / "judge.toml").read_text())

    def judge(number: int) -> None:
        write_batch(bench, ROUNDS + number)
        bench.once(f"grader grade class --problem tests --cluster {url}")

    command = [server, "-js", "-a", "127.0.0.1", "-p", str(port), "-sd", str(bench.folder / "server")]
    with (
        running(subprocess.Popen(command, stderr=subprocess.DEVNULL)),
        running(apart.start(f"grader worker --cluster {url}")) as pid,
    ):
        wait_until(lambda: "is ready" in apart.log())
        soak("A worker", pid, apart.folder / "cache", judge)


def endurance(bench: Bench) -> None:
    sum_tests(bench, "tests", 3)
    bench.write("judge.toml", "cache_size = '256KiB'")
    print("\n| Process | Submissions | Memory | Descriptors | Threads | Children | Cache |\n" + "|---" * 7 + "|")
    watch(bench)
    if server := shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin"):
        worker(bench, server)
