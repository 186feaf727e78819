input()
sums = []
total = 0
for x in map(int, input().split()):
    total = max(total, 0) + x
    if total > 0:
        sums.append(total)
print(max(sums))
