/* From a call of one of elementwise.h's routines to the sweep that either executor runs. */
#ifndef HD_OPS_SWEEP_H
#define HD_OPS_SWEEP_H

#include "ops/elementwise.h"
#include "ops/stage.h"

void hd_sweep_of_binary(const hd_call *call, hd_sweep *sweep);
void hd_sweep_of_map(const hd_call *call, hd_sweep *sweep);
void hd_sweep_of_reduction(const hd_call *call, hd_sweep *sweep);
void hd_sweep_of_epilogue(const hd_call *call, hd_sweep *sweep);

/* The call as its routine sees it: without the inputs of its epilogue. */
static inline hd_call hd_before_epilogue(const hd_call *call)
{
    hd_call own = *call;
    own.in_count -= call->epilogue ? call->epilogue->input_count : 0;
    own.epilogue = NULL;
    return own;
}

/* On the CPU: the call's routine, and then its epilogue if it has one. */
bool hd_perform(const hd_call *call, hd_error *error);

#endif
