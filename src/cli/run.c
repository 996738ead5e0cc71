#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"

static heddle *running;
/* A launcher sends SIGTERM when a rank has died, and an orderly stop would wait for that one. */
static volatile sig_atomic_t may_give_up;

static void interrupt(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): its contract allows this */
    heddle_interrupt(running, number == SIGUSR1 || number == SIGTERM);
    if (number == SIGTERM && may_give_up)
        alarm(PATIENCE_SECONDS);
}

static void handle_signal(int number, void (*handler)(int))
{
    /* Slurm and mpirun can each pass on the same request to save. */
    const unsigned once = number == SIGINT ? SA_RESETHAND : 0;
    const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(once | SA_RESTART)};
    struct sigaction before;
    /* What nohup or the shell has us ignore stays ignored. */
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

/* An orderly stop removes the unfinished outputs. A second Ctrl-C ends the process at once. */
static void handle_signals(void (*handler)(int))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        handle_signal(numbers[i], handler);
}

static sigset_t save_requests;

/* On a cluster's file system, the libraries can take seconds to start. */
static void hold_save_requests(void)
{
    sigaddset(&save_requests, SIGUSR1);
    (void)sigprocmask(SIG_BLOCK, &save_requests, NULL);
}

__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(void) =
    hold_save_requests;

void await_save_requests(heddle *context)
{
    running = context;
    handle_signal(SIGUSR1, interrupt);
    (void)sigprocmask(SIG_UNBLOCK, &save_requests, NULL);
}

static heddle_status run(heddle *context, const arguments *given)
{
    heddle_graph *graph = heddle_graph_create(context);
    for (size_t i = 0; i < given->report_count; i++)
        heddle_report(graph, given->reports[i]);
    if (given->trace)
        heddle_trace(graph, given->trace);
    heddle_load(graph, given->operand, &given->job);
    explain_crashes(context);
    (void)signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error like a full disk */
    const char *checkpoint = getenv("HEDDLE_CHECKPOINT");
    may_give_up =
        heddle_ranks(context) > 1 && !given->has_checkpoint && !(checkpoint && *checkpoint);
    if (may_give_up)
        give_up_on_alarm();
    handle_signals(interrupt);
    heddle_status status = heddle_submit(graph, HEDDLE_NORMAL);
    if (status == HEDDLE_OK && !given->quiet)
        show_progress(graph);
    if (status == HEDDLE_OK)
        status = heddle_wait(graph);
    handle_signals(SIG_IGN); /* the outcome stands */
    alarm(0);
    if (!given->quiet)
        (void)fputs(heddle_summary(graph), stdout);
    if (status != HEDDLE_OK)
        (void)fflush(stdout); /* in a log, the reason comes last */
    heddle_graph_destroy(graph);
    return status;
}

const command run_command = {
    "run", "JOB", "run a job", true, JOB_OPTIONS | RUN_OPTIONS | SETTING_OPTIONS, run};
