/* Times empty launches through heddle.h, with heddle's defaults.
 *
 *     launches independent|chain COUNT
 *
 * Prints the seconds per launch. Building, checking, planning and running the graph all count. */
#include <string.h>

#include "bench/timed.h"

typedef struct launches {
    bool chain;
    int count;
} launches;

static void add_launches(heddle_graph *graph, const void *subject)
{
    const launches wanted = *(const launches *)subject;
    heddle_array last = -1;
    for (int i = 0; i < wanted.count; i++)
        last = heddle_kernel(graph, NULL, "spin", wanted.chain && i > 0, &last);
}

int main(int argc, char **argv)
{
    const int count = argc == 3 ? peer_count(argv[2]) : 0;
    const bool chain = count > 0 && strcmp(argv[1], "chain") == 0;
    if (count == 0 || (!chain && strcmp(argv[1], "independent") != 0)) {
        (void)fputs("usage: launches independent|chain COUNT\n", stderr);
        return 2;
    }
    return time_graph("launches", add_launches, &(launches){chain, count}, count);
}
