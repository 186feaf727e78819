"""Prints one input. Usage: generate.py SEED SIZE, with SIZE from 1 to 100."""

import random
import sys


def between(low: int, high: int) -> int:
    """Both ends are included. Only random() gives the same numbers in every Python version."""
    return low + int(random.random() * (high - low + 1))


seed, size = map(int, sys.argv[1:])
random.seed(seed)
count = between(1, size)
print(count)
print(*(between(-1000, 1000) for _ in range(count)))
