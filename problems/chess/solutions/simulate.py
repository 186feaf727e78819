"""Follows, second by second, all the squares on which each knight could stand."""

Squares = set[tuple[int, int]]
BOARD = {(x, y) for x in range(8) for y in range(8)}
JUMPS = [(x, side * 2 // x) for x in (-2, -1, 1, 2) for side in (-1, 1)]


def step(squares: Squares) -> Squares:
    return BOARD & {(x + a, y + b) for x, y in squares for a, b in JUMPS}


def seconds(first: Squares, second: Squares) -> int:
    # A shortest route repeats no square, so a meeting cannot take longer than this.
    for elapsed in range(len(BOARD) // 2):
        if first & second:
            return elapsed
        first, second = step(first), step(second)
    return -1


for _ in range(int(input())):
    starts = [{(ord(name[0]) - ord("a"), int(name[1]) - 1)} for name in input().split()]
    print(seconds(*starts))
