"""Reads an input, and exits 1 with the cause unless it is valid. Usage: validate.py [GROUP]"""

import sys

lines = [[int(word) for word in line.split()] for line in sys.stdin]
if len(lines) != 2 or lines[0] != [len(lines[1])]:
    sys.exit("expected n, then a line of n numbers")
if not 1 <= len(lines[1]) <= 100:
    sys.exit("line 1: n must be from 1 to 100")
if any(abs(number) > 1000 for number in lines[1]):
    sys.exit("line 2: the numbers must be from -1000 to 1000")
