/* CUPTI's activity records, where CUDA_DOUBLE_CUPTI is set. Every kernel is said to have 10 × 3
 * groups of 32 × 8 threads with 128 registers. Only a forced flush delivers. */
#include <stdlib.h>

#if __has_include(<cupti.h>)
#pragma GCC visibility push(default)
#include <cupti.h>
#pragma GCC visibility pop
#endif

#include "tests/cuda_double/stream.h"

#if __has_include(<cupti.h>)
enum { MOST_RECORDS = 256 };

typedef union record {
    CUpti_ActivityKernel9 kernel;
    CUpti_ActivityExternalCorrelation link;
} record;

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static bool is_enabled[CUPTI_ACTIVITY_KIND_COUNT];
static record records[MOST_RECORDS];
static size_t count;
static uint32_t correlation;
static _Thread_local CUpti_ActivityExternalCorrelation pushed;

void cd_record_kernel(void)
{
    if (!is_enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL] || count + 2 > MOST_RECORDS)
        return;
    records[count++].kernel = (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                      .correlationId = ++correlation,
                                                      .start = 1,
                                                      .end = 2,
                                                      .gridX = 10,
                                                      .gridY = 3,
                                                      .gridZ = 1,
                                                      .blockX = 32,
                                                      .blockY = 8,
                                                      .blockZ = 1,
                                                      .registersPerThread = 128};
    pushed.correlationId = correlation;
    if (is_enabled[pushed.kind] && is_enabled[CUPTI_ACTIVITY_KIND_DRIVER])
        records[count++].link = pushed;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return getenv("CUDA_DOUBLE_CUPTI") ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    CD_ENTER_OR(CUPTI_ERROR_UNKNOWN);
    is_enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t id)
{
    if (pushed.kind)
        cd_abort("an external correlation id was not popped");
    pushed = (CUpti_ActivityExternalCorrelation){
        .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, .externalKind = kind, .externalId = id};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  uint64_t *lastId)
{
    if (!pushed.kind || pushed.externalKind != kind)
        return CUPTI_ERROR_QUEUE_EMPTY;
    *lastId = pushed.externalId;
    pushed = (CUpti_ActivityExternalCorrelation){0};
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    CD_ENTER_OR(CUPTI_ERROR_UNKNOWN);
    uint8_t *buffer = NULL;
    size_t bytes = 0, most = 0;
    if (!(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
        return CUPTI_SUCCESS;
    request(&buffer, &bytes, &most);
    if (bytes < sizeof records)
        cd_abort("a small activity buffer is not modelled");
    for (size_t i = 0; i < count; i++)
        ((record *)(void *)buffer)[i] = records[i];
    complete(NULL, 0, buffer, bytes, count * sizeof(record));
    count = 0;
    return CUPTI_SUCCESS;
}

static const size_t record_bytes = sizeof(record);

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *at = *record ? (uint8_t *)*record + record_bytes : buffer;
    *record = (void *)at;
    return at < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
#else
void cd_record_kernel(void)
{
}
#endif
