#include <algorithm>
#include <cstdio>
#include <cstdlib>
using namespace std;

const int INF = 1000000;
const int DR[] = {1, 2, 2, 1, -1, -2, -2, -1}, DC[] = {2, 1, -1, -2, -2, -1, 1, 2};
int R, C, walk[30][26], sum[30][26], extra[30][26], cost[2][30][26];

// cost[1] is with the king on board
void visit(int king, int r, int c, int moves, int *queue, int &tail) {
    if (r < 0 || r >= R || c < 0 || c >= C || cost[king][r][c] <= moves) return;
    cost[king][r][c] = moves;
    queue[tail++ % 65536] = king * 1024 + r * 32 + c;
}

void search(int row, int col) {
    static int queue[65536];
    for (auto &layer : cost)
        for (auto &line : layer) fill(line, line + 26, INF);
    int head = 0, tail = 0;
    visit(0, row, col, 0, queue, tail);
    while (head < tail) {
        int state = queue[head++ % 65536], king = state / 1024, r = state / 32 % 32, c = state % 32;
        for (int i = 0; i < 8; i++) visit(king, r + DR[i], c + DC[i], cost[king][r][c] + 1, queue, tail);
        if (!king) visit(1, r, c, cost[0][r][c] + walk[r][c], queue, tail);
    }
}

int main() {
    FILE *in = fopen("camelot.in", "r"), *out = fopen("camelot.out", "w");
    char col;
    int row;
    if (fscanf(in, "%d %d %c %d", &R, &C, &col, &row) != 4) return 1;
    for (int r = 0; r < R; r++)
        for (int c = 0; c < C; c++) extra[r][c] = walk[r][c] = max(abs(r - row + 1), abs(c - col + 'A'));
    while (fscanf(in, " %c %d", &col, &row) == 2) {
        search(row - 1, col - 'A');
        for (int r = 0; r < R; r++)
            for (int c = 0; c < C; c++) {
                sum[r][c] += cost[0][r][c];
                extra[r][c] = min(extra[r][c], cost[1][r][c] - cost[0][r][c]);
            }
    }
    int best = INF;
    for (int r = 0; r < R; r++)
        for (int c = 0; c < C; c++) best = min(best, sum[r][c] + extra[r][c]);
    fprintf(out, "%d\n", best);
}
