import sys

height, width = map(int, input().split())
squares = [(x, y) for x in range(width) for y in range(height)]
LEAPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
near = {
    (x, y): [(x + i, y + j) for i, j in LEAPS if 0 <= x + i < width and 0 <= y + j < height]
    for x, y in squares
}


def flood(cost: dict[tuple[int, int], int]) -> dict[tuple[int, int], int]:
    todo = sorted(cost, key=lambda s: cost[s])
    for s in todo:
        for t in near[s]:
            if cost[s] + 1 < cost.get(t, 999):
                cost[t] = cost[s] + 1
                todo.append(t)
    return cost


pieces = []
for line in sys.stdin:
    letter, number = line.split()
    pieces.append((ord(letter) - ord("A"), int(number) - 1))

kx, ky = pieces[0]
foot = {(x, y): max(abs(x - kx), abs(y - ky)) for x, y in squares}
score = {s: (0, foot[s]) for s in squares}
for piece in pieces[1:]:
    free = flood({piece: 0})
    loaded = flood({s: free[s] + foot[s] for s in free})
    score = {s: (score[s][0] + free[s], min(score[s][1], loaded[s] - free[s])) for s in free}
print(min(map(sum, score.values())))
