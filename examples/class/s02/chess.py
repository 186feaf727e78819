def jump(places: set[complex]) -> set[complex]:
    after = {p + step * 1j**turn for p in places for step in (2 + 1j, 1 + 2j) for turn in range(4)}
    return {p for p in after if 1 <= p.real <= 8 and 1 <= p.imag <= 8}


for _ in range(int(input())):
    s, t = input().split()
    a = {complex(ord(s[0]) - 96, int(s[1]))}
    b = {complex(ord(t[0]) - 96, int(t[1]))}
    for second in range(1, 10):
        a, b = jump(a), jump(b)
        if a & b:
            print(second)
            break
    else:
        print(-1)
