// The knights meet in the middle of a shortest route between them, if its length is even.
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

int distance(int start, int goal) {
    std::vector<int> moves(64, -1), queue{start};
    moves[start] = 0;
    for (std::size_t i = 0; i < queue.size(); i++)
        for (int next = 0; next < 64; next++) {
            const int here = queue[i];
            const bool is_jump = std::abs((here / 8 - next / 8) * (here % 8 - next % 8)) == 2;
            if (!is_jump || moves[next] >= 0) continue;
            moves[next] = moves[here] + 1;
            queue.push_back(next);
        }
    return moves[goal];
}

int read_square() {
    std::string name;
    std::cin >> name;
    return (name[1] - '1') * 8 + (name[0] - 'a');
}

int main() {
    int cases;
    std::cin >> cases;
    while (cases--) {
        const int first = read_square();
        const int moves = distance(first, read_square());
        std::cout << (moves % 2 ? -1 : moves / 2) << '\n';
    }
}
