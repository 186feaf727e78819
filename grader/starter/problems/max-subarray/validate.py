"""Reads an input, and exits 1 with the cause unless it is valid. Usage: validate.py [GROUP]"""

import re
import sys

MAX_COUNT = 100_000
MAX_SMALL_COUNT = 100
MAX_VALUE = 10**9
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def integers(lines: list[str], line: int, count: int, low: int, high: int) -> list[int]:
    """The numbers on a line, which must hold `count` of them, each from `low` to `high`."""
    words = lines[line - 1].split() if line <= len(lines) else []
    if len(words) != count:
        sys.exit(f"line {line}: the count of numbers is {len(words)}, not {count}")
    for word in words:
        if not (INTEGER.fullmatch(word) and low <= int(word) <= high):
            sys.exit(f"line {line}: expected {low} to {high}, found {word[:20]!r}")
    return [int(word) for word in words]


def main() -> None:
    max_count = MAX_SMALL_COUNT if sys.argv[1:] == ["small"] else MAX_COUNT
    lines = [line.decode("ascii", "replace") for line in sys.stdin.buffer]
    [count] = integers(lines, line=1, count=1, low=1, high=max_count)
    integers(lines, line=2, count=count, low=-MAX_VALUE, high=MAX_VALUE)
    if len(lines) > 2:
        sys.exit("line 3: expected the end of the input")


if __name__ == "__main__":
    main()
