#include "gpu/device.h"

#include "base/clock.h"
#include "gpu/warming.h"

/* A lane's handles take tens of megabytes. With less than this free, tiles need them more. */
#define ROOM_FOR_ALL_LANES ((size_t)4 << 30)
#define ANCHOR_LIFE_S 1.0

static bool open_lanes(hd_device_state *device, int ordinal, const hd_libraries *libraries,
                       hd_error *error)
{
    int laziest = 0, most_urgent = 0;
    size_t available = 0, total = 0;
    bool ok = HD_CUDA(error, cudaDeviceGetStreamPriorityRange, &laziest, &most_urgent) &&
              HD_CUDA(error, cudaGetDeviceProperties, &device->properties, ordinal) &&
              HD_CUDA(error, cudaMemGetInfo, &available, &total);
    device->lane_count = available >= ROOM_FOR_ALL_LANES ? HD_MAX_LANES : HD_PRIORITIES;
    for (size_t i = 0; ok && i < device->lane_count; i++) {
        /* A lower number is more urgent. */
        const int priority = HD_MAX(laziest - (int)(i % HD_PRIORITIES), most_urgent);
        ok = hd_gpu_lane_open(&device->lanes[i], libraries, priority, &device->properties, error) &&
             hd_warm_libraries(&device->lanes[i], error);
    }
    return ok && hd_warm_kernels(error);
}

/* The pool comes last, to see what the others have left. */
bool hd_device_open(hd_device_state *device, int ordinal, const hd_libraries *libraries,
                    hd_error *error)
{
    device->anchor_s = -ANCHOR_LIFE_S;
    return open_lanes(device, ordinal, libraries, error) &&
           hd_staging_open(&device->upload, error) && hd_staging_open(&device->download, error) &&
           HD_CUDA(error, cudaEventCreateWithFlags, &device->uploaded, cudaEventDisableTiming) &&
           HD_CUDA(error, cudaEventCreateWithFlags, &device->anchor, cudaEventDefault) &&
           hd_gpu_pool_open(&device->pool, ordinal, error);
}

void hd_device_close(hd_device_state *device)
{
    hd_gpu_pool_close(&device->pool);
    if (device->anchor)
        (void)cudaEventDestroy(device->anchor);
    if (device->uploaded)
        (void)cudaEventDestroy(device->uploaded);
    hd_staging_close(&device->download);
    hd_staging_close(&device->upload);
    for (size_t i = 0; i < device->lane_count; i++)
        hd_gpu_lane_close(&device->lanes[i]);
}

bool hd_device_await_uploads(hd_device_state *device, const hd_gpu_lane *lane, hd_error *error)
{
    return HD_CUDA(error, cudaEventRecord, device->uploaded, device->upload.stream) &&
           HD_CUDA(error, cudaStreamWaitEvent, lane->stream, device->uploaded, 0);
}

bool hd_device_set_clock(hd_device_state *device, hd_error *error)
{
    if (hd_now() - device->anchor_s < ANCHOR_LIFE_S)
        return true;
    const bool ok = HD_CUDA(error, cudaEventRecord, device->anchor, device->pool.stream) &&
                    HD_CUDA(error, cudaEventSynchronize, device->anchor);
    device->anchor_s = hd_now();
    return ok;
}

bool hd_device_time_of(const hd_device_state *device, cudaEvent_t event, double *seconds,
                       hd_error *error)
{
    float milliseconds = 0;
    if (!HD_CUDA(error, cudaEventElapsedTime, &milliseconds, device->anchor, event))
        return false;
    *seconds = device->anchor_s + 1e-3 * milliseconds;
    return true;
}
