#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(void) {
    char mode[16];
    long mib;
    if (scanf("%15s %ld", mode, &mib) != 2 || !strcmp(mode, "crash")) abort();
    if (!strcmp(mode, "library") && !(tmpfile() && localtime(&(time_t){time(0)}) && sqrt(mib + 4) == 2)) return 1;
    if (!strcmp(mode, "array")) {
        volatile char *block = malloc(mib << 20);
        for (long i = 0; i < mib << 20; i += 1024) block[i] = 1;
    }
    if (!strcmp(mode, "objects")) {
        long count = mib << 10;
        char *volatile *live = calloc(count, sizeof(char *));
        for (long i = 0; i < 3 * count; i++) free(live[i % count]), live[i % count] = memset(malloc(1000), 1, 1000);
    }
    puts("ok");
}
