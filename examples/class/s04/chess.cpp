#include <cstdio>
#include <cstdlib>

// can a knight get from (x, y) to (tx, ty) in exactly this many moves?
bool can(int x, int y, int tx, int ty, int moves) {
    if (x < 'a' || x > 'h' || y < '1' || y > '8') return false;
    if (moves == 0) return x == tx && y == ty;
    for (int i = -2; i <= 2; i++)
        for (int j = -2; j <= 2; j++)
            if (abs(i * j) == 2 && can(x + i, y + j, tx, ty, moves - 1)) return true;
    return false;
}

int main() {
    char a, b, c, d;
    scanf("%*d");
    while (scanf(" %c%c %c%c", &a, &b, &c, &d) == 4) {
        int answer = -1;
        for (int t = 3; t >= 1; t--)
            if (can(a, b, c, d, 2 * t)) answer = t;
        printf("%d\n", answer);
    }
}
