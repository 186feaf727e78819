// The floor for any grader: `bare JOBS RUNS INPUT PROGRAM` only starts the program, RUNS times in all.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **args) {
    if (count < 5) return 2;
    int jobs = atoi(args[1]), runs = atoi(args[2]), status, failed = 0;
    for (int job = 0; job < jobs; job++) {
        if (fork()) continue;
        dup2(open(args[3], O_RDONLY), 0);
        dup2(open("/dev/null", O_WRONLY), 1);
        for (int run = job; run < runs; run += jobs) {
            lseek(0, 0, SEEK_SET);
            if (!vfork()) _exit(execv(args[4], args + 4));
            if (wait(&status) < 0 || status) return 1;
        }
        return 0;
    }
    while (wait(&status) > 0) failed |= status;
    return failed != 0;
}
