"""Wrong on purpose: a knight may stand still, so opposite colours meet too."""

BOARD = {(x, y) for x in range(8) for y in range(8)}
STEPS = [(0, 0)] + [(x, side * 2 // x) for x in (-2, -1, 1, 2) for side in (-1, 1)]

for _ in range(int(input())):
    first, second = ({(ord(name[0]) - ord("a"), int(name[1]) - 1)} for name in input().split())
    seconds = 0
    while not first & second:
        first = BOARD & {(x + a, y + b) for x, y in first for a, b in STEPS}
        second = BOARD & {(x + a, y + b) for x, y in second for a, b in STEPS}
        seconds += 1
    print(seconds)
