// Wrong on purpose: the king walks at most two steps to be picked up, a popular shortcut.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

constexpr int FAR = 1000000;
int rows, columns;

std::vector<int> distances(int start) {
    std::vector<int> distance(rows * columns, FAR), queue{start};
    distance[start] = 0;
    for (std::size_t i = 0; i < queue.size(); i++)
        for (const int up : {-2, -1, 1, 2})
            for (const int right : {2 / up, -2 / up}) {
                const int row = queue[i] / columns + up, column = queue[i] % columns + right;
                if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
                const int next = row * columns + column;
                if (distance[next] != FAR) continue;
                distance[next] = distance[queue[i]] + 1;
                queue.push_back(next);
            }
    return distance;
}

int main() {
    std::cin >> rows >> columns;
    std::vector<int> knights;
    char letter;
    for (int number; std::cin >> letter >> number;) knights.push_back((number - 1) * columns + (letter - 'A'));
    const int king = knights.front(), squares = rows * columns;
    knights.erase(knights.begin());
    const auto walk = [&](int s) {
        return std::max(std::abs(s / columns - king / columns), std::abs(s % columns - king % columns));
    };

    std::vector<std::vector<int>> d;
    for (int s = 0; s < squares; s++) d.push_back(distances(s));
    int best = FAR;
    for (int goal = 0; goal < squares; goal++) {
        int total = 0;
        for (const int k : knights) total += d[k][goal];
        best = std::min(best, total + walk(goal));
        for (int p = 0; p < squares; p++)
            if (walk(p) <= 2)
                for (const int k : knights) best = std::min(best, total - d[k][goal] + d[k][p] + walk(p) + d[p][goal]);
    }
    std::cout << best << '\n';
}
