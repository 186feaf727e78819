#include <cstdint>
#include <cstdio>

// One bit for each square; the masks stop a jump from wrapping round the board.
uint64_t jumps(uint64_t b) {
    uint64_t one = (b >> 1 & 0x7f7f7f7f7f7f7f7f) | (b << 1 & 0xfefefefefefefefe);
    uint64_t two = (b >> 2 & 0x3f3f3f3f3f3f3f3f) | (b << 2 & 0xfcfcfcfcfcfcfcfc);
    return one << 16 | one >> 16 | two << 8 | two >> 8;
}

uint64_t knight() {
    char file;
    int rank;
    if (scanf(" %c%d", &file, &rank) != 2) return 0;
    return uint64_t{1} << ((rank - 1) * 8 + file - 'a');
}

int main() {
    int tests;
    if (scanf("%d", &tests) != 1) return 1;
    while (tests--) {
        uint64_t white = knight(), black = knight();
        int time = 0;
        for (; time < 20 && !(white & black); time++) white = jumps(white), black = jumps(black);
        printf("%d\n", time < 20 ? time : -1);
    }
}
