// For each knight, the cost of every square without the king and with him: O(nS) in all.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

constexpr int FAR = 1000000;
int rows, columns;

// Lowers each square's cost to the cheapest way of jumping there from another.
std::vector<int> spread(std::vector<int> cost) {
    std::vector<std::vector<int>> by_cost;
    const auto enqueue = [&](int square) {
        if (static_cast<int>(by_cost.size()) <= cost[square]) by_cost.resize(cost[square] + 1);
        by_cost[cost[square]].push_back(square);
    };
    for (int square = 0; square < rows * columns; square++)
        if (cost[square] < FAR) enqueue(square);
    for (int now = 0; now < static_cast<int>(by_cost.size()); now++)
        for (const int square : std::vector<int>(by_cost[now]))
            for (const int up : {-2, -1, 1, 2})
                for (const int right : {2 / up, -2 / up}) {
                    const int row = square / columns + up, column = square % columns + right;
                    if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
                    const int next = row * columns + column;
                    if (cost[next] <= now + 1) continue;
                    cost[next] = now + 1;
                    enqueue(next);
                }
    return cost;
}

int main() {
    char letter;
    int number;
    std::cin >> rows >> columns >> letter >> number;
    const int squares = rows * columns;
    std::vector<int> walk(squares), total(squares);
    for (int s = 0; s < squares; s++)
        walk[s] = std::max(std::abs(s / columns - (number - 1)), std::abs(s % columns - (letter - 'A')));

    std::vector<int> for_king = walk;
    while (std::cin >> letter >> number) {
        std::vector<int> start(squares, FAR), pickup(squares);
        start[(number - 1) * columns + (letter - 'A')] = 0;
        const std::vector<int> alone = spread(start);
        for (int s = 0; s < squares; s++) pickup[s] = alone[s] + walk[s];
        const std::vector<int> carrying = spread(pickup);
        for (int s = 0; s < squares; s++) {
            total[s] += alone[s];
            for_king[s] = std::min(for_king[s], carrying[s] - alone[s]);
        }
    }

    int best = FAR;
    for (int s = 0; s < squares; s++) best = std::min(best, total[s] + for_king[s]);
    std::cout << best << '\n';
}
