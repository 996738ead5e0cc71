/* A plugin whose op has a CUDA function: it gives its second input. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

#include "heddle.h"

static bool on_cpu(heddle_call *call)
{
    memcpy(call->out->data, call->in[1].data, (size_t)call->out->size * sizeof(double));
    return true;
}

static bool on_gpu(heddle_call *call)
{
    snprintf(call->reason, sizeof call->reason, "the device code was told to fail");
    return call->params[0] == 0 &&
           cudaMemcpyAsync(call->out->data, call->in[1].data,
                           (size_t)call->out->size * sizeof(double), cudaMemcpyDeviceToDevice,
                           call->stream) == cudaSuccess;
}

/* The second has the name of a built-in routine that has GPU code. */
static const heddle_op ops[] = {
    {"second", NULL, 2, {{"fails", 0, NULL}}, .mapped = true, .cpu = on_cpu, .cuda = on_gpu},
    {"product", NULL, 2, .mapped = true, .cpu = on_cpu},
};

HEDDLE_PLUGIN(ops);
