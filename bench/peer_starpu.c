/* Times empty StarPU tasks on two workers, with the best of its schedulers.
 *
 *     peer_starpu independent|chain COUNT [SETTING]
 *
 * SETTING is a scheduler, with ",paused" to keep the workers asleep until all is submitted.
 * Prints the seconds per task, from the first submission to the end of the last task. Each trial
 * goes to standard error. */
#include <math.h>
#include <starpu.h>
#include <stdbool.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "bench/peer.h"

enum { WORKERS = 2, REPEATS = 3 };

static const char *const settings[] = {"lws",   "lws,paused",   "ws",   "ws,paused",
                                       "eager", "eager,paused", "prio", "prio,paused",
                                       "dmda",  "dmda,paused"};

/* How many tasks each worker ran, on cache lines of their own. */
static struct {
    _Alignas(HD_CACHE_LINE) long tasks;
} ran[WORKERS];

static void count_task(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    ran[starpu_worker_get_id()].tasks++;
}

static void advance_chain(void **buffers, void *argument)
{
    (void)argument;
    /* StarPU hands out addresses as integers. NOLINTNEXTLINE(performance-no-int-to-ptr) */
    ++*(long *)STARPU_VARIABLE_GET_PTR(buffers[0]);
}

static struct starpu_codelet independent_task = {.cpu_funcs = {count_task}};
static struct starpu_codelet chain_task = {
    .cpu_funcs = {advance_chain}, .nbuffers = 1, .modes = {STARPU_RW}};

static _Noreturn void stop(const char *reason)
{
    fprintf(stderr, "peer_starpu: %s\n", reason);
    exit(1);
}

static double seconds_per_task(bool chain, int count, bool paused)
{
    long done = 0;
    starpu_data_handle_t link;
    starpu_variable_data_register(&link, STARPU_MAIN_RAM, (uintptr_t)&done, sizeof done);
    memset(ran, 0, sizeof ran);

    const double start = hd_now();
    if (paused)
        starpu_pause();
    for (int i = 0; i < count; i++) {
        /* Cheaper than starpu_task_insert(), which parses its arguments. */
        struct starpu_task *task = starpu_task_create();
        task->cl = chain ? &chain_task : &independent_task;
        if (chain)
            task->handles[0] = link;
        if (starpu_task_submit(task) != 0)
            stop("a task was refused");
    }
    if (paused)
        starpu_resume();
    starpu_task_wait_for_all();
    const double seconds = hd_now() - start;

    starpu_data_unregister(link);
    for (int worker = 0; worker < WORKERS; worker++)
        done += ran[worker].tasks;
    if (done != count)
        stop("not every task ran exactly once");
    return seconds / count;
}

static double time_setting(const char *setting, bool chain, int count)
{
    const char *paused = strstr(setting, ",paused");
    char scheduler[64];
    snprintf(scheduler, sizeof scheduler, "%.*s", paused ? (int)(paused - setting) : -1, setting);

    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.sched_policy_name = scheduler;
    conf.ncpus = WORKERS;
    conf.ncuda = conf.nopencl = 0;
    if (starpu_init(&conf) != 0 || starpu_worker_get_count() != WORKERS)
        stop("StarPU did not start with two workers");
    /* Given a name that it does not know, StarPU takes another scheduler. */
    if (strcmp(starpu_sched_ctx_get_sched_policy(0)->policy_name, scheduler) != 0)
        stop("StarPU has no such scheduler");

    double best = INFINITY;
    for (int trial = 0; trial < REPEATS; trial++)
        best = fmin(best, seconds_per_task(chain, count, paused != NULL));
    starpu_shutdown();
    fprintf(stderr, "starpu %-14s %.3f us\n", setting, best * 1e6);
    return best;
}

int main(int argc, char **argv)
{
    const int count = argc == 3 || argc == 4 ? peer_count(argv[2]) : 0;
    const bool chain = count > 0 && strcmp(argv[1], "chain") == 0;
    if (count == 0 || (!chain && strcmp(argv[1], "independent") != 0))
        stop("usage: peer_starpu independent|chain COUNT [SETTING]");
    setenv("STARPU_SILENT", "1", 0);

    const char *best_setting = argc == 4 ? argv[3] : settings[0];
    double best = time_setting(best_setting, chain, count);
    for (size_t i = 1; argc == 3 && i < HD_COUNT(settings); i++) {
        const double seconds = time_setting(settings[i], chain, count);
        if (seconds < best) {
            best = seconds;
            best_setting = settings[i];
        }
    }
    peer_print(best, best_setting);
    return 0;
}
