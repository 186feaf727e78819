// Kadane's algorithm; see analysis.md.
#include <algorithm>
#include <iostream>

int main() {
    std::ios::sync_with_stdio(false);
    int count;
    long long best;
    std::cin >> count >> best;
    long long ending_here = best;
    for (long long value; --count > 0 && std::cin >> value;) {
        ending_here = value + std::max(ending_here, 0LL);
        best = std::max(best, ending_here);
    }
    std::cout << best << '\n';
}
