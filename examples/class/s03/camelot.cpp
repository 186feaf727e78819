#include <iostream>
#include <queue>
#include <vector>
using namespace std;

typedef vector<vector<int>> Table;
int n, m;

Table horse(int x, int y) {
    Table t(n, vector<int>(m, 100000));
    queue<pair<int, int>> q;
    t[x][y] = 0;
    for (q.push({x, y}); !q.empty(); q.pop()) {
        auto [a, b] = q.front();
        for (int i = max(a - 2, 0); i <= min(a + 2, n - 1); i++)
            for (int j = max(b - 2, 0); j <= min(b + 2, m - 1); j++)
                if (abs((i - a) * (j - b)) == 2 && t[i][j] > t[a][b] + 1) {
                    t[i][j] = t[a][b] + 1;
                    q.push({i, j});
                }
    }
    return t;
}

int main() {
    char letter;
    int number;
    cin >> n >> m >> letter >> number;
    int kx = number - 1, ky = letter - 'A';
    vector<Table> horses;
    while (cin >> letter >> number) horses.push_back(horse(number - 1, letter - 'A'));

    int answer = 1e9;
    for (int x = 0; x < n; x++)
        for (int y = 0; y < m; y++) {
            Table back = horse(x, y);
            int all = 0, king = max(abs(x - kx), abs(y - ky));
            for (Table &h : horses) {
                all += h[x][y];
                // the king is slow, so one step should be enough for him
                for (int i = max(kx - 1, 0); i <= min(kx + 1, n - 1); i++)
                    for (int j = max(ky - 1, 0); j <= min(ky + 1, m - 1); j++)
                        king = min(king, (i != kx || j != ky) + h[i][j] + back[i][j] - h[x][y]);
            }
            answer = min(answer, all + king);
        }
    cout << answer << endl;
}
