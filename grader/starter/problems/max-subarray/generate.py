"""Prints one input. Usage: generate.py SEED SIZE, with SIZE from 1 to 100."""

import random
import sys

MAX_COUNT = 100_000
MAX_VALUE = 10**9


def between(low: int, high: int) -> int:
    """Both ends are included. Only random() gives the same numbers in every Python version."""
    return low + int(random.random() * (high - low + 1))


def main() -> None:
    seed, size = map(int, sys.argv[1:])
    random.seed(seed)
    # A steep curve keeps most sizes readable: at most 5 numbers up to size 19, and 69 at size 35.
    longest = min(5 + size**7 // 10**9, MAX_COUNT)
    count = between(longest // 2, longest)
    largest = [9, 1000, MAX_VALUE][between(0, 2)]
    # One input in four is all negative, which many solutions forget.
    highest = -1 if between(1, 4) == 1 else largest
    print(count)
    print(" ".join(str(between(-largest, highest)) for _ in range(count)))


if __name__ == "__main__":
    main()
