#include <algorithm>
#include <cstdio>
#include <cstdlib>

int rows, cols, total[30][26], steps[30][26];

void go(int r, int c, int n) {
    if (r < 0 || c < 0 || r >= rows || c >= cols || steps[r][c] <= n) return;
    steps[r][c] = n;
    for (int a : {-1, 1})
        for (int b : {-2, 2}) go(r + a, c + b, n + 1), go(r + b, c + a, n + 1);
}

int main() {
    char kingCol, col;
    int kingRow, row;
    scanf("%d %d %c %d", &rows, &cols, &kingCol, &kingRow);
    while (scanf(" %c %d", &col, &row) == 2) {
        for (auto &line : steps) std::fill(line, line + 26, 40);
        go(row - 1, col - 'A', 0);
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < cols; c++) total[r][c] += steps[r][c];
    }
    int best = 1000000;
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++)
            best = std::min(best, total[r][c] + std::max(abs(r + 1 - kingRow), abs(c + 'A' - kingCol)));
    printf("%d\n", bset);
}
