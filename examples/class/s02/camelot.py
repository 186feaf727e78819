import sys
from collections import deque

data = sys.stdin.read().split()
R, C = int(data[0]), int(data[1])
pieces = [(int(data[i + 1]) - 1) * C + ord(data[i]) - 65 for i in range(2, len(data), 2)]
king, knights = pieces[0], pieces[1:]
INF = 10**6


def bfs(start: int) -> list[int]:
    dist = [INF] * (R * C)
    dist[start] = 0
    todo = deque([start])
    while todo:
        v = todo.popleft()
        for dr, dc in (1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1):
            r, c = v // C + dr, v % C + dc
            if 0 <= r < R and 0 <= c < C and dist[r * C + c] == INF:
                dist[r * C + c] = dist[v] + 1
                todo.append(r * C + c)
    return dist


d = [bfs(v) for v in range(R * C)]
walk = [max(abs(v // C - king // C), abs(v % C - king % C)) for v in range(R * C)]
best = INF
# try everything
for goal in range(R * C):
    total = sum(d[k][goal] for k in knights)
    best = min(best, total + walk[goal])
    for k in knights:
        for p in range(R * C):
            best = min(best, total - d[k][goal] + d[k][p] + walk[p] + d[p][goal])
print(best)
