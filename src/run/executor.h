/* An executor runs launches on one device. The CPU's is built in; GPUs' come from a module. */
#ifndef HD_RUN_EXECUTOR_H
#define HD_RUN_EXECUTOR_H

#include <stdatomic.h>

#include "base/occupancy.h"
#include "ops/routine.h"

/* One tile's bytes on this node, packed row-major. Launches may read a block at the same time,
 * on any devices; a launch that writes it has it alone. */
typedef struct hd_block {
    size_t bytes; /* may be 0 */
    void *host;   /* NULL until something needs it there */
    /* The value is only on a GPU. The module sets it before it reports the launch that wrote the
     * block, and clears it, with release order, once it has copied the value to `host`. */
    atomic_bool host_stale;
    /* The module's record of its copies. The worker only tests it against NULL. */
    _Atomic(struct hd_resident *) resident;
} hd_block;

/* One launch whose inputs are ready. */
typedef struct hd_work hd_work;
struct hd_work {
    hd_call call;         /* the executor fills in the views' data and the scratch */
    hd_block **in, **out; /* as many as the call has views */
    bool fresh;           /* the outputs hold nothing yet; otherwise the launch updates them */
    uint32_t preload;     /* the input whose values the first output starts with, or HD_NONE */
    /* An input that nothing else will read, as large as the first output, which may take over its
     * memory. Or HD_NONE. */
    uint32_t donor;
    void *destination; /* the program's memory, where the CPU writes a fresh output; or NULL */
    uint64_t scratch_bytes;
    bool is_gang;   /* the routine is called even if its tiles could not be had */
    int priority;   /* an hd_priority: higher goes first */
    uint64_t order; /* across all priorities, lower goes first */
    uint32_t work_groups, threads_per_group; /* the kernel's own, or 0 */

    double start_s, end_s; /* the executor's answer, on hd_now()'s clock */
    uint8_t stream;        /* and on a GPU, which of its streams ran it */
    hd_warps warps;        /* a GPU's, for the launch's main grid */
    bool lacks_room;       /* it failed for want of GPU memory, and has changed no tile */
    /* Optional: its kernel, for a message. It takes no lock. */
    hd_text (*name)(const hd_work *work);
    /* Called once, from any thread, when the outputs are complete or the launch has failed
     * (`error` is then not NULL). The work is no longer the executor's after that. */
    void (*done)(hd_work *work, const hd_error *error);
};

typedef struct hd_executor hd_executor;
struct hd_executor {
    bool (*supports)(const hd_executor *executor, const hd_routine *routine, heddle_dtype dtype);
    /* The CPU's runs the work on the calling thread. A GPU's queues it and returns at once, and
     * may be called from any thread, also from within `done`. */
    void (*submit)(hd_executor *executor, hd_work *work);
};

#endif
