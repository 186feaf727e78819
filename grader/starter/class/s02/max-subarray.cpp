#include <iostream>
using namespace std;

int main() {
    int n, x, sum = 0, best = -1000000000;
    cin >> n;
    while (cin >> x) {
        sum += x;
        if (sum > best) best = sum;
        if (sum < 0) sum = 0;
    }
    cout << best << endl;
}
