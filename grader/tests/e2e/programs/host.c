// Starts a command on what looks like another kind of machine: `host FEATURE,FEATURE COMMAND...`.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static void must(int result, const char *step) {
    if (result < 0) {
        perror(step);
        exit(125);
    }
}

static int filter(int call, unsigned action, unsigned flags) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {4, code};
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs");
    int result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    must(result, "seccomp");
    return result;
}

static void deny(int call, int error) { filter(call, SECCOMP_RET_ERRNO | error, 0); }

// Everything that it mounts is seen by this command alone.
static void own_mounts(void) {
    must(unshare(CLONE_NEWNS), "unshare");
    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "private mounts");
}

int main(int count, char **args) {
    for (char *feature = strtok(args[1], ","); feature; feature = strtok(NULL, ",")) {
        if (!strcmp(feature, "user") && geteuid() == 0) {
            must(setgroups(0, NULL) | setgid(4242) | setuid(4242), "setuid");
        } else if (!strcmp(feature, "no-namespaces")) {
            deny(SYS_unshare, EPERM);
        } else if (!strcmp(feature, "no-mounts")) {
            deny(SYS_mount, EACCES);
        } else if (!strcmp(feature, "no-landlock")) {
            deny(SYS_landlock_create_ruleset, ENOSYS);
        } else if (!strcmp(feature, "listener-taken")) {
            must(fcntl(filter(SYS_acct, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER), F_SETFD, 0), "fcntl");
        } else if (!strcmp(feature, "no-cgroups") && geteuid() == 0 && !access("/sys/fs/cgroup", F_OK) && !unshare(CLONE_NEWNS)) {
            own_mounts();
            must(mount("none", "/sys/fs/cgroup", "tmpfs", MS_RDONLY, NULL), "cgroups");
        } else if (!strcmp(feature, "small-stack")) {
            must(setrlimit(RLIMIT_STACK, &(struct rlimit){8 << 20, 64 << 20}), "setrlimit");
        } else if (!strcmp(feature, "few-processes")) {
            must(setrlimit(RLIMIT_NPROC, &(struct rlimit){64, 64}), "setrlimit");
        } else if (!strcmp(feature, "small-address-space")) {
            must(setrlimit(RLIMIT_AS, &(struct rlimit){3L << 30, 3L << 30}), "setrlimit");
        } else if (!strcmp(feature, "small-files")) {
            must(setrlimit(RLIMIT_FSIZE, &(struct rlimit){16 << 20, 16 << 20}), "setrlimit");
        } else if (!strncmp(feature, "noexec=", 7)) {
            own_mounts();
            must(mount("none", feature + 7, "tmpfs", MS_NOEXEC, NULL), "noexec");
        } else if (!strcmp(feature, "odd-signals")) {
            signal(SIGCHLD, SIG_IGN);
            signal(SIGABRT, SIG_IGN);
        } else if (!strncmp(feature, "tiny-disk=", 10)) {
            own_mounts();
            must(mount("none", feature + 10, "tmpfs", 0, "size=256k"), "tiny disk");
        } else if (!strncmp(feature, "usr-local=", 10)) {
            own_mounts();
            must(mount(feature + 10, "/usr/local", NULL, MS_BIND, NULL), "bind");
            must(chdir("/usr/local/desk"), "chdir");
        }
    }
    must(count > 2 ? execvp(args[2], args + 2) : -1, "exec");
}
