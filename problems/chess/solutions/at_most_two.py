"""Wrong on purpose: assumes that two seconds always do. Opposite corners need three."""

BOARD = {(x, y) for x in range(8) for y in range(8)}

for _ in range(int(input())):
    starts = [(ord(name[0]) - ord("a"), int(name[1]) - 1) for name in input().split()]
    if sum(x + y for x, y in starts) % 2:
        print(-1)
    elif any(all(abs((x - a) * (y - b)) == 2 for x, y in starts) for a, b in BOARD):
        print(1)
    else:
        print(2)
