"""Wrong on purpose: no knight ever carries the king."""

import sys

rows, columns, *words = sys.stdin.read().split()
king, *knights = [(int(n) - 1, ord(c) - ord("A")) for c, n in zip(words[::2], words[1::2])]
board = {(r, c) for r in range(int(rows)) for c in range(int(columns))}
jumps = [(up, side * 2 // up) for up in (-2, -1, 1, 2) for side in (-1, 1)]
moves = {(r, c): board & {(r + a, c + b) for a, b in jumps} for r, c in board}

total = {(r, c): max(abs(r - king[0]), abs(c - king[1])) for r, c in board}
for knight in knights:
    distance = {knight: 0}
    queue = [knight]
    for here in queue:
        for there in moves[here]:
            if there not in distance:
                distance[there] = distance[here] + 1
                queue.append(there)
    total = {square: total[square] + distance[square] for square in distance}
print(min(total.values()))
