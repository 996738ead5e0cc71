/* A routine is what one launch computes: a function from tiles to tiles. Ops share routines.
 * Its CPU code is here; the GPU module finds its own code by the routine's name. */
#ifndef HD_OPS_ROUTINE_H
#define HD_OPS_ROUTINE_H

#include "base/error.h"
#include "base/view.h"

typedef struct hd_call hd_call;

typedef struct hd_routine {
    const char *name;
    /* Threads call it at the same time. The caller adds the kernel's name to a failure. One that
     * gives up because of a failure elsewhere returns false with the status HEDDLE_OK. */
    bool (*cpu)(const hd_call *call, hd_error *error);
    /* Optional: device code of its own, which it puts on a cudaStream_t. */
    bool (*cuda)(const hd_call *call, void *stream, hd_error *error);
    bool ignores_inputs; /* its inputs must be on the node, but it is given no views of them */
    /* It makes one cheap pass over its tiles, so it is best run right after what makes them. */
    bool streams;
    /* It touches only its tiles, and made-up ones take it as long: positive numbers, with a heavy
     * diagonal. */
    bool can_be_timed;
    bool wakes_caller; /* the program's own thread may be waiting for what it does */
    /* Optional: where the one output's values already lie, packed, for the whole run; or NULL. */
    const void *(*lend)(const hd_call *call);
} hd_routine;

struct hd_call {
    const hd_routine *routine;
    const struct hd_epilogue *epilogue; /* for the executor: see sweep.h */
    const void *params;                 /* the stage's: constant during a run, and in host memory */
    uint32_t flags;                     /* this launch's; the routine gives them their meaning */
    uint32_t in_count, out_count;
    /* The last axis has stride 1; take the others from the view. A view may be empty. */
    hd_view *in, *out;
    void *scratch; /* the launch's scratch_bytes, on the executor's device, 64-byte aligned */
    /* For routines that run long: true once the run has failed and the result is not needed. */
    bool (*abandoned)(const hd_call *call);
    const void *owner;          /* for `abandoned` */
    struct hd_channel *channel; /* for a gang: the ranks. NULL with no launcher. */
};

#endif
