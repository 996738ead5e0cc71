#include <sched.h>

#include "cli/cli.h"

static cpu_set_t original;
static bool narrowed;

/* Setting OPENBLAS_NUM_THREADS here would not last: libc has yet to set up the environment. */
static void narrow_cpus(void)
{
    const int cpu = sched_getcpu();
    if (cpu < 0 || sched_getaffinity(0, sizeof original, &original) != 0)
        return;
    cpu_set_t current;
    CPU_ZERO(&current);
    CPU_SET((size_t)cpu, &current);
    narrowed = sched_setaffinity(0, sizeof current, &current) == 0;
}

__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(void) =
    narrow_cpus;

void restore_cpus(void)
{
    if (narrowed)
        (void)sched_setaffinity(0, sizeof original, &original);
}
