#include <cstdio>
#include <cstdlib>

int d[64][64];

int main() {
    for (int a = 0; a < 64; a++)
        for (int b = 0; b < 64; b++)
            d[a][b] = a == b ? 0 : abs((a / 8 - b / 8) * (a % 8 - b % 8)) == 2 ? 1 : 99;
    for (int via = 0; via < 64; via++)
        for (int a = 0; a < 64; a++)
            for (int b = 0; b < 64; b++)
                if (d[a][via] + d[via][b] < d[a][b]) d[a][b] = d[a][via] + d[via][b];

    int t;
    char p[3], q[3];
    if (scanf("%d", &t) != 1) return 1;
    while (t-- && scanf("%2s %2s", p, q) == 2) {
        int moves = d[(p[0] - 'a') * 8 + p[1] - '1'][(q[0] - 'a') * 8 + q[1] - '1'];
        printf("%d\n", moves % 2 ? -1 : moves / 2);
    }
}
