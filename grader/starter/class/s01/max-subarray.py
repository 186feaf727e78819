n = int(input())
a = list(map(int, input().split()))
for i in range(1, n):
    if a[i - 1] > 0:
        a[i] += a[i - 1]
print(max(a))
