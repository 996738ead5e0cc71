/* Copies and fills. The host's side must be pinned: a real copy from other memory may block. */
#include <string.h>

#include "tests/cuda_double/stream.h"

typedef struct copy {
    void *to;
    const void *from; /* NULL for a fill */
    int value;
    size_t bytes;
} copy;

static void run_copy(const void *args)
{
    const copy *c = args;
    if (c->from)
        memcpy(c->to, c->from, c->bytes);
    else
        memset(c->to, c->value, c->bytes);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    CD_ENTER_RUNTIME();
    const int device = cd_device_of(stream);
    const bool is_up = kind == cudaMemcpyHostToDevice, is_down = kind == cudaMemcpyDeviceToHost;
    cd_work work = {.name = __func__, .run = run_copy, .link_bytes = is_up || is_down ? count : 0};
    if (device != cd_current_device)
        return cudaErrorInvalidResourceHandle;
    if (!cd_uses(&work, dst, count, is_down ? CD_PINNED : device) ||
        !cd_uses(&work, src, count, is_up ? CD_PINNED : device))
        return cudaErrorInvalidValue;
    if ((uintptr_t)dst < (uintptr_t)src + count && (uintptr_t)src < (uintptr_t)dst + count)
        cd_abort("a copy between ranges that overlap");
    *(is_up     ? &cd.counts.uploaded_bytes
      : is_down ? &cd.counts.downloaded_bytes
                : &cd.counts.copied_bytes) += count;
    cd_enqueue(stream, &work, &(copy){dst, src, 0, count}, sizeof(copy));
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    CD_ENTER_RUNTIME();
    cd_work work = {.name = __func__, .run = run_copy};
    if (!cd_uses(&work, devPtr, count, cd_device_of(stream)))
        return cudaErrorInvalidValue;
    cd_enqueue(stream, &work, &(copy){devPtr, NULL, value, count}, sizeof(copy));
    return cudaSuccess;
}
