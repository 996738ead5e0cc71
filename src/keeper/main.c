/* exec-keeper: runs a rank's programs, one at a time, and ends whatever they leave behind.
 *
 * It is a process of its own so that it outlives a rank that is killed, and a subreaper so that
 * even a daemon stays its descendant. It starts with every signal at its default, and blocked. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "keeper/protocol.h"

enum { RANK = STDIN_FILENO, LOG = 0, FOLDER, ARGV };

/* Between SIGTERM and SIGKILL. mpirun gives a rank one second in all. */
#define GRACE_SECONDS 0.5

typedef struct keeper {
    pid_t id;
    int nothing, child_ended;
    hd_answer *answer; /* shared with a child until its program starts */
} keeper;

static void close_inherited_files(void)
{
    DIR *files = opendir("/proc/self/fd");
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        const int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO && file != dirfd(files))
            close(file);
    }
    if (files)
        closedir(files);
}

static bool set_up(keeper *self)
{
    close_inherited_files();
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    *self = (keeper){getpid(), open("/dev/null", O_RDONLY | O_CLOEXEC),
                     signalfd(-1, &child, SFD_CLOEXEC),
                     mmap(NULL, sizeof *self->answer, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    return self->nothing >= 0 && self->child_ended >= 0 && self->answer != MAP_FAILED &&
           prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static _Noreturn void become_program(const keeper *self, char *const *texts, int log)
{
    sigset_t none;
    sigemptyset(&none);
    self->answer->step = HD_ENTERING_FOLDER;
    if (!texts[FOLDER][0] || chdir(texts[FOLDER]) == 0) {
        self->answer->step = HD_STARTING;
        if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == self->id &&
            dup2(self->nothing, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 &&
            dup2(log, STDERR_FILENO) >= 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
            execvp(texts[ARGV], texts + ARGV);
    }
    self->answer->cause = errno;
    _exit(127);
}

/* Negative, with the answer's cause set, where no process was made. */
static pid_t start(const keeper *self, char *const *texts)
{
    *self->answer = (hd_answer){.step = HD_OPENING_LOG};
    const int log = open(texts[LOG], O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOCTTY,
                         DEFFILEMODE);
    if (log < 0) {
        self->answer->cause = errno;
        return -1;
    }
    /* posix_spawn() is slower, and cannot have the child die with its parent. */
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    const pid_t program = vfork();
    if (program == 0)
        become_program(self, texts, log);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (program < 0)
        *self->answer = (hd_answer){.cause = errno, .step = HD_STARTING};
    close(log);
    return program;
}

/* Reaps orphans, but not the program: while it is unreaped, its group's id cannot be reused. */
static bool has_ended(pid_t program)
{
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == program)
            return true;
        if (ended.si_pid == 0)
            return false;
        waitpid(ended.si_pid, NULL, 0);
    }
}

/* Returns when the program has ended, when its time to stop is up, or when the rank is gone. */
static void attend(const keeper *self, pid_t program)
{
    struct pollfd news[] = {{RANK, POLLIN, 0}, {self->child_ended, POLLIN, 0}};
    double deadline_s = 0;
    while (deadline_s == 0 || hd_now() < deadline_s) {
        struct signalfd_siginfo signal;
        char stop = 0;
        if (poll(news, 2, deadline_s > 0 ? 10 : -1) <= 0)
            continue;
        if (news[1].revents && read(self->child_ended, &signal, sizeof signal) > 0 &&
            has_ended(program))
            return;
        if (news[0].revents) {
            if (!hd_keeper_receive(RANK, &stop, 1))
                return;
            kill(-program, SIGTERM);
            deadline_s = hd_now() + GRACE_SECONDS;
        }
    }
}

static pid_t parent_of(pid_t process)
{
    char path[32], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    /* "id (name) state parent ...", where the name may hold anything. */
    const char *name_end = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* False if there was none that could be killed. */
static bool kill_children(const keeper *self)
{
    bool any = false;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(process) == self->id && kill(process, SIGKILL) == 0)
            any |= waitpid(process, NULL, 0) == process;
    }
    if (processes)
        closedir(processes);
    return any;
}

static void end_all(const keeper *self, pid_t program)
{
    kill(-program, SIGKILL);
    kill(program, SIGKILL);
    waitpid(program, &self->answer->status, 0);
    /* Each one that dies hands its own children over. */
    for (pid_t reaped = 0; reaped >= 0;)
        if ((reaped = waitpid(-1, NULL, WNOHANG)) == 0 && !kill_children(self))
            break;
}

/* The order's texts in one allocation. NULL when the rank has no more orders. */
static char **take_order(void)
{
    static cpu_set_t bound_to[sizeof(hd_order){0}.cpus / sizeof(cpu_set_t)];
    hd_order order;
    if (!hd_keeper_receive(RANK, &order, sizeof order) || order.text_count <= ARGV)
        return NULL;
    const size_t list_bytes = (order.text_count + 1) * sizeof(char *);
    char **texts = calloc(1, list_bytes + order.text_bytes);
    if (!texts || !hd_keeper_receive(RANK, (char *)texts + list_bytes, order.text_bytes)) {
        free(texts);
        return NULL;
    }
    char *text = (char *)texts + list_bytes;
    for (size_t i = 0; i < order.text_count; i++, text += strlen(text) + 1)
        texts[i] = text;
    if (memcmp(bound_to, order.cpus, sizeof bound_to) != 0 &&
        sched_setaffinity(0, sizeof bound_to, order.cpus) == 0)
        memcpy(bound_to, order.cpus, sizeof bound_to);
    if (order.ignores_usr1)
        (void)signal(SIGUSR1, SIG_IGN);
    return texts;
}

int main(void)
{
    keeper self;
    bool ok = set_up(&self);
    for (char **texts; ok && (texts = take_order()); free(texts)) {
        const pid_t program = start(&self, texts);
        if (program > 0) {
            attend(&self, program);
            end_all(&self, program);
        }
        ok = hd_keeper_send(RANK, self.answer, sizeof *self.answer);
    }
    return !ok;
}
