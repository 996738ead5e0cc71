#include "gpu/activity.h"

#if __has_include(<cupti.h>)
#include <cupti.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "gpu/libraries.h"

#define FUNCTIONS(X)                                                                               \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityPushExternalCorrelationId) X(cuptiActivityPopExternalCorrelationId)

static struct cupti {
    FUNCTIONS(HD_LIBRARY_FIELD)
} cupti;

#define SYMBOL(function) {#function, offsetof(struct cupti, function)},
static const hd_symbol symbols[] = {FUNCTIONS(SYMBOL)};

enum { BUFFER_BYTES = 1 << 20, RECENT_CALLS = 1 << 14 };

/* One call of the CUDA API. Its mark and its grid come in two records, in either order. */
typedef struct call {
    uint32_t correlation;
    uint64_t mark, nanoseconds;
    hd_grid_needs grid;
} call;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool is_recording;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static call calls[RECENT_CALLS];

static call *call_of(uint32_t correlation)
{
    call *found = &calls[correlation % RECENT_CALLS];
    if (found->correlation != correlation)
        *found = (call){.correlation = correlation};
    return found;
}

static void take_record(const CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) {
        const CUpti_ActivityExternalCorrelation *link = (const void *)record;
        if (link->externalKind == CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2)
            call_of(link->correlationId)->mark = link->externalId;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        /* Later versions of the record only add to it. */
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        call *made = call_of(kernel->correlationId);
        made->nanoseconds = kernel->end > kernel->start ? kernel->end - kernel->start : 0;
        made->grid = (hd_grid_needs){
            (uint64_t)kernel->gridX * (uint64_t)kernel->gridY * (uint64_t)kernel->gridZ,
            (uint32_t)(kernel->blockX * kernel->blockY * kernel->blockZ),
            kernel->registersPerThread,
            (size_t)kernel->staticSharedMemory + (size_t)kernel->dynamicSharedMemory};
    }
}

static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t used)
{
    (void)context, (void)stream, (void)bytes;
    CUpti_Activity *record = NULL;
    pthread_mutex_lock(&lock);
    while (cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        take_record(record);
    pthread_mutex_unlock(&lock);
    free(buffer);
}

/* CUPTI links a mark only to the calls that it records. */
static void start(void)
{
    hd_error absent;
    is_recording = hd_library_load(hd_cupti_file, symbols, HD_COUNT(symbols), &cupti, &absent) &&
                   !cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer) &&
                   !cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) &&
                   !cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) &&
                   !cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER) &&
                   !cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_RUNTIME);
}

uint64_t hd_activity_begin(void)
{
    static _Atomic uint64_t marks;
    pthread_once(&once, start);
    /* Relaxed: it only has to be unique. */
    const uint64_t mark = 1 + atomic_fetch_add_explicit(&marks, 1, memory_order_relaxed);
    return is_recording && !cupti.cuptiActivityPushExternalCorrelationId(
                               CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2, mark)
               ? mark
               : 0;
}

void hd_activity_end(void)
{
    uint64_t mark = 0;
    (void)cupti.cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2,
                                                      &mark);
}

hd_warps hd_activity_warps(uint64_t mark, const struct cudaDeviceProp *device)
{
    call longest = {0};
    /* Without force, one launch that is still running would hold back the whole buffer. */
    (void)cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_lock(&lock);
    for (const call *made = calls; made < calls + RECENT_CALLS; made++)
        if (made->mark == mark && made->grid.groups && made->nanoseconds > longest.nanoseconds)
            longest = *made;
    pthread_mutex_unlock(&lock);
    hd_warps warps;
    hd_error refused;
    if (!longest.mark || !hd_refine_warps(device, &longest.grid, &warps, &refused))
        return (hd_warps){0};
    warps.measured = true;
    return warps;
}
#else
uint64_t hd_activity_begin(void)
{
    return 0;
}

void hd_activity_end(void)
{
}

hd_warps hd_activity_warps(uint64_t mark, const struct cudaDeviceProp *device)
{
    (void)mark, (void)device;
    return (hd_warps){0};
}
#endif
