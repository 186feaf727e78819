"""For each knight, a breadth-first search alone, then Dijkstra with the king. Uses the files."""

import heapq
from pathlib import Path

Square = tuple[int, int]
JUMPS = [(up, side * 2 // up) for up in (-2, -1, 1, 2) for side in (-1, 1)]

rows, columns, *words = Path("camelot.in").read_text().split()
king, *knights = [(int(n) - 1, ord(c) - ord("A")) for c, n in zip(words[::2], words[1::2])]
walk = {
    (r, c): max(abs(r - king[0]), abs(c - king[1]))
    for r in range(int(rows))
    for c in range(int(columns))
}
moves = {(r, c): [(r + a, c + b) for a, b in JUMPS if (r + a, c + b) in walk] for r, c in walk}


def search(start: Square) -> tuple[dict[Square, int], dict[Square, int]]:
    """The cost of each square in reach: alone, and with the king."""
    alone = {start: 0}
    queue = [start]
    for here in queue:
        for there in moves[here]:
            if there not in alone:
                alone[there] = alone[here] + 1
                queue.append(there)

    carrying = {square: cost + walk[square] for square, cost in alone.items()}
    heap = sorted((cost, square) for square, cost in carrying.items())
    while heap:
        cost, here = heapq.heappop(heap)
        for there in moves[here]:
            if cost + 1 < carrying[there]:
                carrying[there] = cost + 1
                heapq.heappush(heap, (cost + 1, there))
    return alone, carrying


total = dict.fromkeys(walk, 0)
for_king = walk
for knight in knights:
    alone, carrying = search(knight)
    total = {s: total[s] + alone[s] for s in alone}
    for_king = {s: min(for_king[s], carrying[s] - alone[s]) for s in alone}
Path("camelot.out").write_text(f"{min(total[s] + for_king[s] for s in total)}\n")
