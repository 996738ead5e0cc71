/* What the doubles of cuBLAS and cuSOLVER share. */
#ifndef HD_TESTS_CUDA_DOUBLE_OPERAND_H
#define HD_TESTS_CUDA_DOUBLE_OPERAND_H

#include "tests/cuda_double/stream.h"

typedef struct cd_handle {
    int device;
    cudaStream_t stream;
} cd_handle;

/* `count` column-major matrices, `stride` elements apart. */
typedef struct cd_operand {
    const void *data;
    int64_t rows, columns, leading;
    int64_t stride;
} cd_operand;

static inline void *cd_new_handle(void)
{
    cd_handle *handle = cd_new_object(sizeof *handle);
    handle->device = cd_current_device;
    return handle;
}

static inline bool cd_is_well_formed(const cd_operand *operand)
{
    return operand->rows >= 0 && operand->columns >= 0 && operand->leading >= 1 &&
           operand->leading >= operand->rows;
}

/* In bytes. */
static inline size_t cd_span(const cd_operand *operand, int64_t count, bool single)
{
    if (operand->rows == 0 || operand->columns == 0 || count == 0)
        return 0;
    return (size_t)((count - 1) * operand->stride + (operand->columns - 1) * operand->leading +
                    operand->rows) *
           (single ? sizeof(float) : sizeof(double));
}

/* The real libraries check none of this, and fault or compute rubbish. */
static inline void cd_require(cd_work *work, const cd_handle *handle, const void *data,
                              size_t bytes)
{
    if (handle->device != cd_current_device || handle->device != cd_device_of(handle->stream))
        cd_abort("%s: the handle, its stream and the current device differ", work->name);
    if (bytes > 0 && !cd_uses(work, data, bytes, handle->device))
        cd_abort("%s: an operand is not within an allocation on the handle's device", work->name);
}

#endif
