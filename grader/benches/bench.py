"""A scratch folder in which commands are timed, and the table of what they took."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

JOBS = len(os.sched_getaffinity(0))


@dataclass
class Bench:
    folder: Path
    grader: Path

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def remove(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def forget(self) -> None:
        self.remove("cache", "results")

    def start(self, command: str) -> "subprocess.Popen[bytes]":
        path = f"{self.grader.parent}:{os.environ['PATH']}"
        variables = os.environ | {"PATH": path, "GRADER_CACHE_DIR": str(self.folder / "cache")}
        plain = not any(mark in command for mark in "|&;<>*$'")
        words = command.split() if plain else ["sh", "-c", command]
        with (self.folder / "log").open("w") as log:
            return subprocess.Popen(words, cwd=self.folder, env=variables, stdout=log, stderr=log)

    def once(self, command: str, status: int = 0) -> float:
        """Wall seconds. A command that ends otherwise than expected has measured nothing."""
        began = time.perf_counter()
        ended = self.start(command).wait()
        seconds = time.perf_counter() - began
        if ended != status:
            raise RuntimeError(f"`{command}` exited with {ended}:\n{self.log()[-2000:]}")
        return seconds

    def median(self, command: str, runs: int = 5, before: Callable[[], object] | None = None) -> float:
        times = []
        for _ in range(runs):
            if before:
                before()
            times.append(self.once(command))
        return statistics.median(times)

    def peak(self, command: str) -> tuple[float, float]:
        """Wall seconds, and the peak resident MB of the command's own process."""
        began, peak = time.perf_counter(), 0
        process = self.start(command)
        while process.poll() is None:
            fields = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1:]
            peak = max([peak, *(int(field.split()[0]) for field in fields)])
            time.sleep(0.005)
        if process.returncode:
            raise RuntimeError(f"`{command}` exited with {process.returncode}:\n{self.log()[-2000:]}")
        return time.perf_counter() - began, peak * 1024 / 1e6

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")


def show(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def row(job: str, ours: float, against: str = "", theirs: float | None = None, target: str = "") -> None:
    baseline = f"{against}: {show(theirs)} | {ours / theirs:.3g}" if theirs else f"{against} |"
    print(f"| {job} | {show(ours)} | {baseline} | {target} |", flush=True)
