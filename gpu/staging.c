#include "gpu/staging.h"

#include <string.h>

#include "base/numbers.h"

static const size_t BUFFER_BYTES = HD_STAGING_BUFFER_BYTES;

bool hd_staging_open(hd_staging *staging, hd_error *error)
{
    bool ok = HD_CUDA(error, cudaStreamCreateWithFlags, &staging->stream, cudaStreamNonBlocking) &&
              HD_CUDA(error, cudaHostAlloc, (void **)&staging->pinned,
                      HD_STAGING_BUFFERS * BUFFER_BYTES, cudaHostAllocDefault);
    for (size_t i = 0; ok && i < HD_STAGING_BUFFERS; i++)
        ok = HD_CUDA(error, cudaEventCreateWithFlags, &staging->moved[i], cudaEventDisableTiming);
    return ok;
}

void hd_staging_close(hd_staging *staging)
{
    for (size_t i = 0; i < HD_STAGING_BUFFERS && staging->moved[i]; i++)
        (void)cudaEventDestroy(staging->moved[i]);
    if (staging->pinned)
        (void)cudaFreeHost(staging->pinned);
    if (staging->stream)
        (void)cudaStreamDestroy(staging->stream);
}

static char *buffer(const hd_staging *staging, size_t turn)
{
    return staging->pinned + turn % HD_STAGING_BUFFERS * BUFFER_BYTES;
}

/* An event that was never recorded counts as reached. */
static bool await_buffer(const hd_staging *staging, size_t turn, hd_error *error)
{
    return HD_CUDA(error, cudaEventSynchronize, staging->moved[turn % HD_STAGING_BUFFERS]);
}

static bool move_buffer(const hd_staging *staging, size_t turn, void *to, const void *from,
                        size_t bytes, enum cudaMemcpyKind direction, hd_error *error)
{
    cudaEvent_t moved = staging->moved[turn % HD_STAGING_BUFFERS];
    return HD_CUDA(error, cudaMemcpyAsync, to, from, bytes, direction, staging->stream) &&
           HD_CUDA(error, cudaEventRecord, moved, staging->stream);
}

bool hd_staging_upload(hd_staging *staging, void *device, const void *host, size_t bytes,
                       hd_error *error)
{
    for (size_t at = 0; at < bytes; at += BUFFER_BYTES) {
        const size_t turn = staging->uploaded++, length = HD_MIN(BUFFER_BYTES, bytes - at);
        if (!await_buffer(staging, turn, error))
            return false;
        memcpy(buffer(staging, turn), (const char *)host + at, length);
        if (!move_buffer(staging, turn, (char *)device + at, buffer(staging, turn), length,
                         cudaMemcpyHostToDevice, error))
            return false;
    }
    return true;
}

bool hd_staging_download(hd_staging *staging, void *host, const void *device, size_t bytes,
                         hd_error *error)
{
    size_t asked = 0;
    for (size_t turn = 0; turn * BUFFER_BYTES < bytes; turn++) {
        for (; asked < turn + HD_STAGING_BUFFERS && asked * BUFFER_BYTES < bytes; asked++) {
            const size_t ahead = asked * BUFFER_BYTES;
            if (!move_buffer(staging, asked, buffer(staging, asked), (const char *)device + ahead,
                             HD_MIN(BUFFER_BYTES, bytes - ahead), cudaMemcpyDeviceToHost, error))
                return false;
        }
        if (!await_buffer(staging, turn, error))
            return false;
        const size_t at = turn * BUFFER_BYTES;
        memcpy((char *)host + at, buffer(staging, turn), HD_MIN(BUFFER_BYTES, bytes - at));
    }
    return true;
}
