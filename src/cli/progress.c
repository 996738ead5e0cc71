/* A line that rewrites itself on a terminal; in a log, ever rarer plain lines. Both go to standard
 * error: mpirun gives standard output a terminal even where it leads to a file. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/cli.h"

#define TICK_SECONDS 0.2
#define FIRST_LOG_SECONDS 5.0
#define LONGEST_LOG_GAP_SECONDS 300.0

enum { BAR_WIDTH = 20, LINE_SIZE = 160 };

typedef struct display {
    bool is_terminal, has_line;
    double log_due_s;
    double stall_due_s, stall_gap_s;
} display;

typedef struct words {
    char text[40];
} words;

static words clock_words(double seconds)
{
    const unsigned whole = (unsigned)fmin(round(seconds), 1e9);
    words time;
    if (whole < 3600)
        (void)snprintf(time.text, sizeof time.text, "%u:%02u", whole / 60, whole % 60);
    else
        (void)snprintf(time.text, sizeof time.text, "%u:%02u:%02u", whole / 3600, whole / 60 % 60,
                       whole % 60);
    return time;
}

static void describe(const heddle_metrics *now, char line[LINE_SIZE])
{
    const bool computes = now->gflops >= 0.1;
    const double rate = computes ? now->gflops : (double)now->launches / now->elapsed_s;
    (void)snprintf(line, LINE_SIZE, "%3.0f%% done in %s, %.*f %s/s, %s left, %" PRIu64 " launches",
                   floor(100 * now->done), clock_words(now->elapsed_s).text, rate < 100, rate,
                   computes ? "GFLOP" : "launches",
                   isnan(now->left_s) ? "?" : clock_words(now->left_s).text, now->launches);
}

/* A line that wraps cannot be rewritten. */
static void draw(display *shown, const heddle_metrics *now, const char *line)
{
    struct winsize size = {0};
    const int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    char bar[BAR_WIDTH + 4] = "";
    if ((int)(strlen(line) + sizeof bar) <= columns) {
        (void)snprintf(bar, sizeof bar, "[%*s] ", BAR_WIDTH, "");
        memset(bar + 1, '=', (size_t)(now->done * BAR_WIDTH));
    }
    (void)fprintf(stderr, "\r%s%.*s\033[K", bar, columns - 1, line);
    shown->has_line = true;
}

static void erase(display *shown)
{
    if (shown->has_line)
        (void)fputs("\r\033[K", stderr);
    shown->has_line = false;
}

static void show_stall(display *shown, const heddle_metrics *now)
{
    if (!now->stall) {
        shown->stall_due_s = 0;
        shown->stall_gap_s = 0;
    } else if (now->elapsed_s >= shown->stall_due_s) {
        erase(shown);
        (void)fprintf(stderr, "heddle: %s", now->stall);
        shown->stall_gap_s = fmax(2 * shown->stall_gap_s, 60);
        shown->stall_due_s = now->elapsed_s + shown->stall_gap_s;
    }
}

void show_progress(heddle_graph *graph)
{
    const char *terminal = getenv("TERM");
    display shown = {isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0,
                     .log_due_s = FIRST_LOG_SECONDS};
    heddle_metrics now;
    while (!heddle_ended(graph, TICK_SECONDS) && heddle_measure(graph, &now)) {
        char line[LINE_SIZE];
        describe(&now, line);
        show_stall(&shown, &now);
        if (shown.is_terminal) {
            draw(&shown, &now, line);
        } else if (now.elapsed_s >= shown.log_due_s) {
            (void)fprintf(stderr, "%s\n", line);
            shown.log_due_s = now.elapsed_s + fmin(now.elapsed_s, LONGEST_LOG_GAP_SECONDS);
        }
    }
    erase(&shown);
}
