"""A running site, and the little of HTTP that the benchmark needs to load it over loopback."""

import asyncio
import base64
import json
import os
import re
import subprocess
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from bench import Bench
from endurance import wait_until

# Shell scripts start at once, so that what is left is the site's own time.
SHELL = "[languages.sh]\nextensions = ['sh']\nrun = ['sh', '{folder}/{main}']\n"
RIGHT = "read a b; echo $((a + b))"


@dataclass
class Client:
    """One browser, with one connection that it keeps open."""

    port: int
    headers: dict[str, str] = field(default_factory=dict)
    connection: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def start(self, target: str, body: bytes | None = None, media_type: str = "") -> asyncio.StreamReader:
        if self.connection is None or self.connection[0].at_eof():
            self.connection = await asyncio.open_connection("127.0.0.1", self.port, limit=1 << 24)
        headers = {"Host": "localhost", **self.headers}
        if body is not None:
            headers |= {"Content-Length": str(len(body)), "Content-Type": media_type}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.connection[1].write(
            f"{'GET' if body is None else 'POST'} {target} HTTP/1.1\r\n{lines}\r\n".encode() + (body or b"")
        )
        return self.connection[0]

    async def request(self, target: str, body: bytes | None = None, media_type: str = "") -> tuple[str, bytes]:
        """The head and the body. A refusal has measured nothing."""
        reader = await self.start(target, body, media_type)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        content = await reader.readexactly(int(header(head, "content-length")))
        if head[9] not in "23":
            raise RuntimeError(f"{target}: {head}{content[-600:].decode(errors='replace')}")
        return head, content

    async def page(self, target: str) -> bytes:
        return (await self.request(target))[1]

    async def sign_in(self, account: str, password: str) -> None:
        form = urlencode({"id": account, "password": password}).encode()
        head, _ = await self.request("/sign-in", form, "application/x-www-form-urlencoded")
        self.headers["Cookie"] = header(head, "set-cookie").split(";")[0]
        self.headers["Authorization"] = "Basic " + base64.b64encode(f"{account}:{password}".encode()).decode()

    async def submit(self, contest: str, problem: str, source: str, file: str = "a.sh") -> int:
        parts = [('"problem"', problem), (f'"code[]"; filename="{file}"', source)]
        body = "".join(
            f"--edge\r\nContent-Disposition: form-data; name={name}\r\n\r\n{text}\r\n" for name, text in parts
        )
        target = f"/api/contests/{contest}/submissions"
        _, reply = await self.request(target, f"{body}--edge--\r\n".encode(), "multipart/form-data; boundary=edge")
        return int(json.loads(reply)["id"])

    async def events(self, target: str = "/live") -> AsyncIterator[bytes]:
        """The data of each server-sent event, on a connection of its own."""
        own = Client(self.port, self.headers)
        reader = await own.start(target)
        while line := await reader.readline():
            if line.startswith(b"data: "):
                yield line[6:]


def header(head: str, name: str) -> str:
    return head.split(f"\r\n{name}: ")[1].split("\r\n")[0]


@dataclass
class Site:
    process: "subprocess.Popen[bytes]"
    port: int

    def cpu_seconds(self) -> float:
        """Of the server's own process."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        """The peak of the server's own process."""
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(bench: Bench, port: int = 0) -> Iterator[Site]:
    process = bench.start(f"grader serve --listen 127.0.0.1:{port}")
    try:
        wait_until(lambda: "/sign-in/" in bench.log() or process.poll() is not None)
        yield Site(process, int(re.findall(r"127\.0\.0\.1:(\d+)", bench.log())[0]))
    finally:
        process.kill()
        process.wait()


def make_accounts(bench: Bench, students: int) -> dict[str, str]:
    """Each student's password, and the coach's."""
    bench.write("roster.csv", "id,name\n" + "".join(f"s{number},Student {number}\n" for number in range(students)))
    passwords: dict[str, str] = {}
    for option in ("", "--reset coach"):
        bench.once(f"grader accounts --format json {option}")
        passwords |= {account["id"]: account["password"] for account in json.loads(bench.log())["accounts"]}
    return passwords


async def sign_in_all(port: int, passwords: dict[str, str]) -> dict[str, Client]:
    clients = {account: Client(port) for account in passwords}
    await asyncio.gather(*(client.sign_in(account, passwords[account]) for account, client in clients.items()))
    return clients


def percentile(times: list[float], share: float) -> float:
    return sorted(times)[min(len(times) - 1, int(len(times) * share))]


async def timed(client: Client, target: str) -> float:
    began = time.perf_counter()
    await client.page(target)
    return time.perf_counter() - began
