/* The kernels that failed in a run that kept going, each with its reason. */
#ifndef HD_RUN_FAILURES_H
#define HD_RUN_FAILURES_H

#include "base/spin.h"
#include "base/vector.h"
#include "run/machine.h"

typedef struct hd_failure {
    uint32_t kernel;
    hd_error error;
} hd_failure;

/* All zeros is none; free() the list's items to destroy it. */
typedef struct hd_failures {
    hd_spinlock lock;
    HD_VECTOR(hd_failure) list;
} hd_failures;

/* From any thread. Without memory it is left out: the run fails all the same. */
void hd_failures_add(hd_failures *failures, uint32_t kernel, const hd_error *error);

/* Collective. Lines to free(), one for each kernel that failed on any rank, in the graph's order;
 * `first` gets the first. NULL where there are none, or no memory. */
char *hd_failures_gather(hd_failures *failures, hd_machine *machine, hd_error *first);

#endif
