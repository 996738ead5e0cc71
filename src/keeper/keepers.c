#include "keeper/keepers.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/paths.h"
#include "keeper/protocol.h"

enum { WATCH_MS = 20 };

typedef struct hd_keeper {
    struct hd_keeper *next;
    pid_t id;
    int socket;
    hd_order order; /* its last */
} hd_keeper;

/* With these, a program that uses MPI would take itself for one of our ranks. PWD would be stale.
 */
static const char *const withheld[] = {"OMPI_",
                                       "ORTE_",
                                       "PRTE_",
                                       "PMIX_",
                                       "PMI_",
                                       "HYDRA_",
                                       "OPAL_USER_PARAMS_GIVEN=",
                                       "SLURM_STEP",
                                       "SLURM_PMI",
                                       "SLURM_PROCID=",
                                       "SLURM_LOCALID=",
                                       "SLURM_CPU_BIND",
                                       "PWD="};

/* NULL when out of memory. */
static char **environment_for_programs(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept), **next = kept;
    for (size_t i = 0; kept && i < count; i++) {
        bool keeps = true;
        for (size_t w = 0; w < HD_COUNT(withheld); w++)
            keeps &= strncmp(environ[i], withheld[w], strlen(withheld[w])) != 0;
        if (keeps)
            *next++ = environ[i];
    }
    return kept;
}

/* Gives an errno. A session of its own keeps it out of whatever ends the rank's process group. */
static int spawn(const char *path, int socket, pid_t *id)
{
    sigset_t all;
    memset(&all, 0xff, sizeof all); /* sigfillset() leaves out libc's own */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    char **environment = environment_for_programs();
    int cause =
        environment ? posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) : ENOMEM;
    for (int file = STDOUT_FILENO; cause == 0 && file <= STDERR_FILENO; file++)
        cause = posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_WRONLY, 0);
    if (cause == 0)
        cause = posix_spawn(id, path, &actions, &attributes, (char *[]){HD_KEEPER_NAME, NULL},
                            environment);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static hd_keeper *hire(hd_error *error)
{
    char found[PATH_MAX];
    const char *path = secure_getenv("HEDDLE_EXEC_KEEPER");
    if (!path || !*path) {
        (void)hd_find_own_file("src/keeper", HD_KEEPER_NAME, found);
        path = found;
    }
    int ends[2];
    hd_keeper *keeper = calloc(1, sizeof *keeper);
    int cause = ENOMEM;
    if (keeper && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        cause = errno;
    } else if (keeper) {
        keeper->socket = ends[0];
        cause = spawn(path, ends[1], &keeper->id);
        close(ends[1]);
        if (cause == 0)
            return keeper;
        close(ends[0]);
    }
    free(keeper);
    (void)hd_fail(error, "cannot start %s: %s", path, strerror(cause));
    return NULL;
}

static void dismiss(hd_keeper *keeper)
{
    /* A process that the program has forked may share the socket, so closing it is not enough. */
    shutdown(keeper->socket, SHUT_RDWR);
    close(keeper->socket);
    while (waitpid(keeper->id, NULL, 0) < 0 && errno == EINTR)
        ;
    free(keeper);
}

void hd_keepers_dismiss(hd_keepers *keepers)
{
    hd_lock(&keepers->lock);
    hd_keeper *next = keepers->idle;
    keepers->idle = NULL;
    hd_unlock(&keepers->lock);
    for (hd_keeper *keeper = next; keeper; keeper = next) {
        next = keeper->next;
        dismiss(keeper);
    }
}

/* One that is on the order's CPUs already, if there is one. */
static hd_keeper *take_idle(hd_keepers *keepers, const hd_order *order)
{
    hd_lock(&keepers->lock);
    hd_keeper **link = &keepers->idle;
    while (*link && (*link)->next &&
           memcmp((*link)->order.cpus, order->cpus, sizeof order->cpus) != 0)
        link = &(*link)->next;
    hd_keeper *keeper = *link;
    if (keeper)
        *link = keeper->next;
    hd_unlock(&keepers->lock);
    return keeper;
}

static void put_idle(hd_keepers *keepers, hd_keeper *keeper)
{
    hd_lock(&keepers->lock);
    keeper->next = keepers->idle;
    keepers->idle = keeper;
    hd_unlock(&keepers->lock);
}

static const char *text_at(const hd_errand *errand, size_t index)
{
    const char *folder = errand->folder ? errand->folder : "";
    return index == 0 ? errand->log : index == 1 ? folder : errand->argv[index - 2];
}

/* With its texts behind it. NULL when out of memory. */
static hd_order *write_order(const hd_errand *errand)
{
    size_t count = 0, bytes = 0;
    for (; text_at(errand, count); count++)
        bytes += strlen(text_at(errand, count)) + 1;
    hd_order *order = calloc(1, sizeof *order + bytes);
    if (!order)
        return NULL;
    (void)sched_getaffinity(0, sizeof order->cpus, order->cpus);
    order->text_bytes = bytes;
    for (char *end = (char *)(order + 1); order->text_count < count; order->text_count++)
        end = stpcpy(end, text_at(errand, order->text_count)) + 1;
    return order;
}

typedef enum ending { ANSWERED, STOPPED, LOST } ending;

static ending carry_out(hd_keeper *keeper, const hd_order *order, const hd_errand *errand,
                        hd_answer *answer)
{
    keeper->order = *order;
    if (!hd_keeper_send(keeper->socket, order, sizeof *order + order->text_bytes))
        return LOST;
    struct pollfd news = {keeper->socket, POLLIN, 0};
    while (poll(&news, 1, WATCH_MS) <= 0)
        if (errand->abandoned(errand->context)) {
            (void)(hd_keeper_send(keeper->socket, "", 1) &&
                   hd_keeper_receive(keeper->socket, answer, sizeof *answer));
            return STOPPED;
        }
    return hd_keeper_receive(keeper->socket, answer, sizeof *answer) ? ANSWERED : LOST;
}

static bool judge(const hd_errand *errand, const hd_answer *answer, hd_error *error)
{
    const char *program = errand->argv[0];
    if (answer->cause && answer->step == HD_OPENING_LOG)
        return hd_fail(error, "cannot write %s: %s", errand->log, strerror(answer->cause));
    if (answer->cause && answer->step == HD_ENTERING_FOLDER)
        return hd_fail(error, "cannot enter %s: %s", errand->folder, strerror(answer->cause));
    if (answer->cause)
        return hd_fail(error, "cannot run \"%.300s\": %s", program, strerror(answer->cause));
    if (WIFSIGNALED(answer->status))
        return hd_fail(error, "\"%.300s\" was ended by signal %d (%s); see %s", program,
                       WTERMSIG(answer->status), strsignal(WTERMSIG(answer->status)), errand->log);
    return WEXITSTATUS(answer->status) == 0 ||
           hd_fail(error, "\"%.300s\" exited with status %d; see %s", program,
                   WEXITSTATUS(answer->status), errand->log);
}

static bool run_order(hd_keepers *keepers, const hd_order *order, const hd_errand *errand,
                      hd_error *error)
{
    hd_keeper *keeper = take_idle(keepers, order);
    if (!keeper && !(keeper = hire(error)))
        return false;
    hd_answer answer = {0};
    ending end = carry_out(keeper, order, errand, &answer);
    if (end == ANSWERED && answer.step == HD_OPENING_LOG && answer.cause == ENOENT &&
        hd_make_folders_above(errand->log))
        end = carry_out(keeper, order, errand, &answer);
    if (end == ANSWERED) {
        put_idle(keepers, keeper);
        return judge(errand, &answer, error);
    }
    dismiss(keeper);
    error->status = HEDDLE_OK;
    return end == LOST &&
           hd_fail(error, "the process that kept \"%.300s\" has died", errand->argv[0]);
}

bool hd_keepers_run(hd_keepers *keepers, const hd_errand *errand, hd_error *error)
{
    hd_order *order = write_order(errand);
    if (order)
        order->ignores_usr1 = keepers->ignores_usr1;
    const bool ok = order ? run_order(keepers, order, errand, error) : hd_out_of_memory(error);
    free(order);
    return ok;
}
