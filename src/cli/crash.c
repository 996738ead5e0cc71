/* The last words of a process that cannot end in the orderly way. */
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

static const struct {
    int number;
    const char *cause;
} crashes[] = {{SIGSEGV, "crashed: segmentation fault\n"},
               {SIGBUS, "crashed: bus error\n"},
               {SIGFPE, "crashed: arithmetic exception\n"},
               {SIGILL, "crashed: illegal instruction\n"},
               {SIGABRT, "crashed: aborted\n"}};

static char speaker[32] = "heddle: ";

/* In one write, so that the lines of ranks do not mix. Only the first thread returns. */
static void say(const char *kernel, const char *cause)
{
    static atomic_flag is_said = ATOMIC_FLAG_INIT; /* it orders nothing */
    while (atomic_flag_test_and_set_explicit(&is_said, memory_order_relaxed))
        pause();
    char line[PIPE_BUF];
    char *end = stpcpy(line, speaker);
    if (kernel) {
        end = stpcpy(end, "kernel \"");
        end = stpcpy(stpncpy(end, kernel, sizeof line / 2), "\" ");
    }
    end = stpcpy(end, cause);
    (void)!write(STDERR_FILENO, line, (size_t)(end - line));
}

static void on_crash(int number)
{
    for (size_t i = 0; i < sizeof crashes / sizeof crashes[0]; i++)
        if (crashes[i].number == number)
            say(heddle_current_kernel(), crashes[i].cause);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* Its status might be 0, with no output written. */
static void on_exit_call(void)
{
    if (!heddle_current_kernel())
        return;
    say(heddle_current_kernel(), "called exit()\n");
    (void)fflush(stdout);
    _Exit(HEDDLE_FAILED);
}

static void introduce(const heddle *context)
{
    if (heddle_ranks(context) > 1)
        (void)snprintf(speaker, sizeof speaker, "heddle: rank %d: ", heddle_rank(context));
}

static char untold[PIPE_BUF / 2];

static void on_alarm(int number)
{
    (void)number;
    if (untold[0])
        say(NULL, untold);
    _Exit(HEDDLE_INVALID);
}

void complain_if_left_waiting(const heddle *context, const char *complaint)
{
    if (heddle_ranks(context) == 1)
        return;
    introduce(context);
    if (heddle_rank(context) > 0)
        (void)snprintf(untold, sizeof untold, "%s\n", complaint);
    (void)signal(SIGALRM, on_alarm);
    alarm(PATIENCE_SECONDS);
}

static void give_up(int number)
{
    (void)number;
    say(NULL, "terminated, and not all ranks have stopped in time\n");
    _Exit(HEDDLE_FAILED);
}

void give_up_on_alarm(void)
{
    (void)signal(SIGALRM, give_up);
}

void explain_crashes(const heddle *context)
{
    introduce(context);
    const struct sigaction action = {.sa_handler = on_crash};
    for (size_t i = 0; i < sizeof crashes / sizeof crashes[0]; i++) {
        struct sigaction before;
        /* A sanitizer's handler, or a plugin's, has more to say. */
        if (sigaction(crashes[i].number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(crashes[i].number, &action, NULL);
    }
    (void)atexit(on_exit_call);
}
