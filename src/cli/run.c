#include <signal.h>

#include "cli/cli.h"

static heddle *running;

static void interrupt(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): its contract allows this */
    heddle_interrupt(running, number == SIGUSR1 || number == SIGTERM);
}

/* An orderly stop removes the unfinished outputs. A second Ctrl-C ends the process at once. */
static void handle_signals(void (*handler)(int))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        /* Slurm and mpirun can each pass on the same request to save. */
        const unsigned once = numbers[i] == SIGINT ? SA_RESETHAND : 0;
        const struct sigaction action = {.sa_handler = handler,
                                         .sa_flags = (int)(once | SA_RESTART)};
        struct sigaction before;
        /* What nohup or the shell has us ignore stays ignored. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

static heddle_status run(heddle *context, const arguments *given)
{
    heddle_graph *graph = heddle_graph_create(context);
    for (size_t i = 0; i < given->report_count; i++)
        heddle_report(graph, given->reports[i]);
    if (given->trace)
        heddle_trace(graph, given->trace);
    heddle_load(graph, given->operand, &given->job);
    running = context;
    (void)signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error like a full disk */
    handle_signals(interrupt);
    heddle_status status = heddle_submit(graph, HEDDLE_NORMAL);
    if (status == HEDDLE_OK && !given->quiet)
        show_progress(graph);
    if (status == HEDDLE_OK)
        status = heddle_wait(graph);
    handle_signals(SIG_IGN); /* the outcome stands */
    if (!given->quiet)
        (void)fputs(heddle_summary(graph), stdout);
    if (status != HEDDLE_OK)
        (void)fflush(stdout); /* in a log, the reason comes last */
    heddle_graph_destroy(graph);
    return status;
}

const command run_command = {
    "run", "JOB", "run a job", true, JOB_OPTIONS | RUN_OPTIONS | SETTING_OPTIONS, run};
