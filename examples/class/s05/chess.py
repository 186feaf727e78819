for _ in range(int(input())):
    start, goal = input().split()
    reached = {start}
    moves = 0
    while goal not in reached:
        reached = {
            f + r
            for f in "abcdefgh"
            for r in "12345678"
            for s in reached
            if abs((ord(f) - ord(s[0])) * (int(r) - int(s[1]))) == 2
        }
        moves += 1
    # each knight does half of the way
    print((moves + 1) // 2)
