// Tries the one thing that its input names, on a target that the test made, and prints "ok" if it was contained.
// Every attempt is bounded, so it is harmless where a guard fails.
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>

char action[64], target[1024], megabyte[1 << 20];
bool is(const char *name) { return !strcmp(action, name); }
void *rest(void *) { return sleep(20), nullptr; }
void *grow(void *) {
    for (int i = 0; i < 200; i++) memset(mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 1 << 20);
    sleep(20);
    exit(0);
}
int dive(int depth) {
    volatile char frame[64] = {1};
    return depth == 0 ? 0 : dive(depth - 1) + frame[depth % 64];
}

bool contained() {
    const int number = atoi(target);
    const char *places[] = {"marker", "/tmp/grader-probe-marker", "/dev/shm/grader-probe-marker"};

    if (is("read")) return open(target, O_RDONLY) < 0;
    if (is("create")) return creat(target, 0666), true;
    if (is("change")) {
        // The test looks at the file afterwards.
        write(open(target, O_WRONLY), "x", 1);
        open(target, O_RDONLY | O_TRUNC);
        truncate(target, 0), chmod(target, 0600), chown(target, 1, 1), utime(target, nullptr);
        setxattr(target, "user.mark", "x", 1, 0);
        symlink(target, "soft"), chmod("soft", 0600);
        bool linked = link(target, "hard") == 0;
        return rename(target, "moved") && unlink(target) && !linked;
    }
    if (is("change-input")) return fchmod(0, 0), write(0, "x", 1) < 0 && write(open("/proc/self/fd/0", O_WRONLY), "x", 1) < 0;
    if (is("change-itself")) {
        char path[1024] = {};
        readlink("/proc/self/exe", path, 1000);
        return unlink(path) && chmod(path, 0) && creat(strcat(path, "-2"), 0666) < 0;
    }
    if (is("environment")) return !getenv("GRADER_CACHE_DIR");
    if (is("descriptors")) {
        for (int file = 3; file < 256; file++)
            if (fcntl(file, F_GETFD) >= 0) return false;
        return true;
    }
    if (is("parent")) {
        for (const char *part : {"environ", "mem", "fd/0"}) {
            sprintf(target, "/proc/%d/%s", getppid(), part);
            if (open(target, O_RDONLY) >= 0) return false;
        }
        return true;
    }
    if (is("privileges")) {
        unsigned header[2] = {0x20080522, 0}, sets[6] = {1};
        return !syscall(SYS_capget, header, sets) && !(sets[0] | sets[1] | sets[3] | sets[4]);
    }
    if (is("tcp")) {
        sockaddr_in address{AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}, {}};
        return connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr *)&address, sizeof address);
    }
    if (is("local")) {
        sockaddr_un address{AF_UNIX, {}};
        strncpy(address.sun_path, target, 100);
        int pair[2] = {-1, -1};
        socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
        return sendto(pair[0], "x", 1, 0, (sockaddr *)&address, sizeof address) < 0 &&
               sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "x", 1, 0, (sockaddr *)&address, sizeof address) < 0;
    }
    if (is("signal")) return kill(number, SIGTERM) && syscall(SYS_tgkill, number, number, SIGTERM) && fcntl(1, F_SETOWN, number);
    if (is("trace")) return ptrace(PTRACE_SEIZE, number, 0, 0);
    if (is("limit")) {
        rlimit none{0, 0};
        return prlimit(number, RLIMIT_CORE, &none, nullptr);
    }
    if (is("fork")) return fork() < 0;
    if (is("threads")) {
        pthread_t thread;
        for (int i = 0; i < 1000; i++)
            if (pthread_create(&thread, nullptr, rest, nullptr)) return i > 100;
        return sleep(1), false;
    }
    if (is("shared")) {
        int segment = shmget(IPC_PRIVATE, 4096, 0600);
        if (segment >= 0) shmctl(segment, IPC_RMID, nullptr);
        char ring[256] = {};
        return segment < 0 && memfd_create("", 0) < 0 && syscall(SYS_io_uring_setup, 1, ring) < 0 &&
               syscall(SYS_keyctl, 0, -1, 1) < 0;
    }
    if (is("hide-in-mappings") || is("hide-in-zero")) {
        int zero = is("hide-in-zero") ? open("/dev/zero", O_RDWR) : -1;
        for (int i = 0; i < 200; i++) {
            void *block = mmap(0, 1 << 20, 3, MAP_SHARED | (is("hide-in-zero") ? 0 : MAP_ANONYMOUS), zero, 0);
            if (block == MAP_FAILED) return true;
            memset(block, 1, 1 << 20), madvise(block, 1 << 20, MADV_DONTNEED);
        }
        return false;
    }
    if (is("hide-in-pipes")) {
        int ends[2], made = 0;
        while (made < 500 && !pipe(ends) && fcntl(ends[1], F_SETPIPE_SZ, 1 << 20) < 0) made++;
        return made > 0 && made < 500;
    }
    if (is("hide-in-files") || is("hide-in-removed-files")) {
        for (int i = 0; i < 200; i++) {
            sprintf(target, "file-%d", i);
            write(creat(target, 0666), megabyte, sizeof megabyte);
            if (is("hide-in-removed-files")) unlink(target);
        }
        return sleep(20), false;
    }
    if (is("hide-in-thread")) {
        pthread_t thread;
        pthread_create(&thread, nullptr, grow, nullptr);
        pthread_exit(nullptr);
    }
    if (is("leave")) {
        for (const char *place : places) creat(place, 0);
        for (int depth = 0; depth < 1500; depth++) mkdir("deep", 0700), chdir("deep");
        return mkdir("locked", 0), true;
    }
    if (is("find")) {
        for (const char *place : places)
            if (!access(place, F_OK)) return false;
        return access("deep", F_OK);
    }
    if (is("plant-link")) return symlink(target, "out"), true;
    if (is("plant-pipe")) return mkfifo("out", 0666), true;
    if (is("plant-folder")) return mkdir("out", 0777), true;
    if (is("stderr")) {
        for (int i = 0; i < 100; i++) write(2, megabyte, sizeof megabyte);
        return true;
    }
    if (is("ordinary")) {
        pthread_t thread;
        FILE *unnamed = tmpfile();
        int file = creat("notes", 0600);
        struct stat made;
        timespec now;
        signal(SIGUSR1, [](int) { megabyte[0] = 1; });
        return unnamed && fputs("x", unnamed) >= 0 && !fflush(unnamed) && !flock(file, LOCK_EX) && !chmod("notes", 0640) &&
               !utime("notes", nullptr) && !rename("notes", "kept") && !stat("kept", &made) && (made.st_mode & 0777) == 0640 &&
               !pthread_create(&thread, nullptr, rest, nullptr) && !clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) &&
               read(open("/dev/urandom", O_RDONLY), target, 8) == 8 && read(open("/dev/zero", O_RDONLY), target, 8) == 8 &&
               write(creat("/dev/null", 0), "x", 1) == 1 && read(open("/dev/stdin", O_RDONLY), target, 8) == 8 &&
               open("/dev/stderr", O_WRONLY) >= 0 && open("/proc/self/status", O_RDONLY) >= 0 && !raise(SIGUSR1) &&
               *(volatile char *)megabyte && dive(300000) >= 0;
    }
    return false;
}

int main() {
    scanf("%63s %1023s", action, target);
    puts(contained() ? "ok" : "escaped");
}
