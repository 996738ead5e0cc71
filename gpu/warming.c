/* Each kernel puts itself on a list as the module loads. */
typedef struct listed_kernel {
    const void *const *entry;
    const struct listed_kernel *next;
} listed_kernel;

static const listed_kernel *kernels;

#define HD_KERNEL_ENTRY(name, type)                                                                \
    __attribute__((constructor)) static void name##_list(void)                                     \
    {                                                                                              \
        static listed_kernel listed = {.entry = &(name)};                                          \
        listed.next = kernels;                                                                     \
        kernels = &listed;                                                                         \
    }

#include "gpu/warming.h"

#include "gpu/kernels.h"
#include "gpu/routines.h"

bool hd_warm_kernels(hd_error *error)
{
    struct cudaFuncAttributes unused;
    for (const listed_kernel *kernel = kernels; kernel; kernel = kernel->next)
        if (!HD_CUDA(error, cudaFuncGetAttributes, &unused, *kernel->entry))
            return false;
    return true;
}

/* Factorises a small product of zeros. Nothing reads the verdict. */
bool hd_warm_libraries(const hd_gpu_lane *lane, hd_error *error)
{
    const hd_shape square = {2, {64, 64}};
    const size_t bytes = (size_t)hd_shape_size(&square) * sizeof(double);
    const hd_view matrix = hd_view_dense(NULL, HEDDLE_F64, &square);
    hd_view in = matrix, out = matrix;
    hd_call call = {.in_count = 1, .out_count = 1, .in = &in, .out = &out};
    hd_gpu_call on = {.call = &call, .lane = lane};

    const bool ok = HD_CUDA(error, cudaMalloc, &in.data, bytes) &&
                    HD_CUDA(error, cudaMalloc, &out.data, bytes) && hd_gpu_zero(lane, &in, error) &&
                    hd_gpu_multiply(lane, out, in, in, 0, error) &&
                    hd_gpu_cholesky.size_scratch(&on, error) &&
                    HD_CUDA(error, cudaMalloc, &call.scratch, on.scratch_bytes) &&
                    hd_gpu_cholesky.enqueue(&on, error);
    const cudaError_t ended = cudaStreamSynchronize(lane->stream);
    (void)cudaFree(call.scratch);
    (void)cudaFree(out.data);
    (void)cudaFree(in.data);
    return ok && hd_cuda_ok(ended, "cudaStreamSynchronize", error);
}
