t = int(input())
for _ in range(t):
    a, b = input().split()
    x, y = sorted([abs(ord(a[0]) - ord(b[0])), abs(ord(a[1]) - ord(b[1]))])
    if (x + y) % 2 == 1:
        print(-1)
    elif (x, y) in [(1, 1), (0, 2), (1, 3), (3, 3), (0, 4), (2, 4)]:
        print(1)
    elif x == 7:
        print(3)
    else:
        print(2)
