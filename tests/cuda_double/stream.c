/* Streams and events. A stream advances when something waits for it, and otherwise only now and
 * then, so whatever relies on an order that it did not ask for goes wrong. */
#include "tests/cuda_double/stream.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/numbers.h"

enum { STRAY_STEP_ODDS = 4, MOST_STEPS_PER_POLL = 12 };

/* The point at which a stream has done its first `count` tasks. With no stream, it is reached. */
typedef struct point {
    cudaStream_t stream;
    uint64_t count;
} point;

typedef struct task {
    STAILQ_ENTRY(task) link;
    cd_work work;
    point awaited;
    alignas(max_align_t) char args[];
} task;

/* Its memory outlives its destruction, since points may still name it. */
struct CUstream_st {
    int device, urgency;
    uint64_t enqueued, done;
    double busy_s; /* at the device's set speed */
    STAILQ_HEAD(, task) tasks;
    bool is_destroyed;
    LIST_ENTRY(CUstream_st) link;
};

struct CUevent_st {
    int device;
    bool has_timing;
    point recorded;
    double seconds, busy_s;
    int holders; /* its creator, and its records that have not run */
};

static LIST_HEAD(, CUstream_st) streams, destroyed_streams;
static uint64_t stream_count;

int cd_device_of(cudaStream_t stream)
{
    if (!stream || stream->is_destroyed)
        cd_abort("work on the default stream, or on a destroyed one");
    return stream->device;
}

void cd_count_kernel(cudaStream_t stream)
{
    cd_record_kernel();
    cd.counts.kernels_on[stream->device]++;
    cd.counts.kernels_at[stream->urgency]++;
}

bool cd_uses(cd_work *work, const void *address, size_t bytes, int place)
{
    if (work->reference_count == CD_MAX_REFERENCES)
        cd_abort("%s has too many pointers", work->name);
    const bool found = cd_refer(address, bytes, place, &work->references[work->reference_count]);
    work->reference_count += found;
    return found;
}

static task *append(cudaStream_t stream, size_t args_bytes)
{
    task *added = calloc(1, sizeof *added + args_bytes);
    if (!added)
        cd_abort("out of host memory");
    (void)cd_device_of(stream);
    STAILQ_INSERT_TAIL(&stream->tasks, added, link);
    stream->enqueued++;
    return added;
}

void cd_enqueue(cudaStream_t stream, const cd_work *work, const void *args, size_t args_bytes)
{
    task *added = append(stream, args_bytes);
    added->work = *work;
    memcpy(added->args, args, args_bytes);
}

static void expose_all(const cd_work *work, bool exposed)
{
    for (size_t i = 0; i < work->reference_count; i++)
        if (!cd_expose(work->references[i], exposed) && !work->is_guessed)
            cd_abort("%s runs on memory that is freed, or not yet allocated", work->name);
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A slow device really takes its time. A fast one can only say so, through its events. */
static void run_at_speed(cudaStream_t stream, const cd_work *work, const void *args)
{
    const bool is_paced = work->link_bytes ? cd.link_bytes_per_s : work->name && cd.speed_percent;
    const double start_s = is_paced ? thread_seconds() : 0;
    work->run(args);
    if (!is_paced)
        return;
    const double taken_s = thread_seconds() - start_s;
    const double due_s = work->link_bytes ? (double)work->link_bytes / (double)cd.link_bytes_per_s
                                          : taken_s * 100 / (double)cd.speed_percent;
    stream->busy_s += due_s;
    if (due_s > taken_s)
        hd_sleep(due_s - taken_s);
}

static void run(cudaStream_t stream, const cd_work *work, const void *args)
{
    if (work->name && cd_is_fault(work->name))
        cd.sticky = cudaErrorIllegalAddress;
    if (!work->run || (work->name && cd.sticky != cudaSuccess))
        return;
    expose_all(work, true);
    run_at_speed(stream, work, args);
    expose_all(work, false);
}

static bool is_reached(point at)
{
    return !at.stream || at.stream->done >= at.count;
}

/* Runs the stream's next task, or the one that this waits for. */
static void step(cudaStream_t stream)
{
    task *next = STAILQ_FIRST(&stream->tasks);
    while (next && !is_reached(next->awaited)) {
        stream = next->awaited.stream;
        next = STAILQ_FIRST(&stream->tasks);
    }
    if (!next)
        return;
    STAILQ_REMOVE_HEAD(&stream->tasks, link);
    stream->done++;
    run(stream, &next->work, next->args);
    free(next);
}

static void advance(point goal, uint64_t most_steps)
{
    for (uint64_t steps = 0; steps < most_steps && !is_reached(goal); steps++) {
        cudaStream_t stream = goal.stream;
        if (cd_random(STRAY_STEP_ODDS) == 0) {
            stream = LIST_FIRST(&streams);
            for (uint64_t skipped = cd_random(stream_count); skipped > 0; skipped--)
                stream = LIST_NEXT(stream, link);
        }
        step(stream);
    }
}

static point end_of(cudaStream_t stream)
{
    (void)cd_device_of(stream);
    return (point){stream, stream->enqueued};
}

static cudaError_t wait_for(point goal)
{
    advance(goal, UINT64_MAX);
    return cd.sticky;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    CD_ENTER_RUNTIME();
    *leastPriority = 0;
    *greatestPriority = 1 - CUDA_DOUBLE_PRIORITIES;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned int flags, int priority)
{
    CD_ENTER_RUNTIME();
    if (flags != cudaStreamNonBlocking)
        cd_abort("a stream that waits for the default stream is not modelled");
    cudaStream_t stream = cd_new_object(sizeof *stream);
    stream->device = cd_current_device;
    stream->urgency = HD_MIN(HD_MAX(-priority, 0), CUDA_DOUBLE_PRIORITIES - 1);
    STAILQ_INIT(&stream->tasks);
    LIST_INSERT_HEAD(&streams, stream, link);
    stream_count++;
    *pStream = stream;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    return cudaStreamCreateWithPriority(pStream, flags, 0);
}

/* Its work still runs, and running it at once is one of the allowed orders. */
cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    CD_ENTER(status);
    (void)wait_for(end_of(stream));
    stream->is_destroyed = true;
    LIST_REMOVE(stream, link);
    LIST_INSERT_HEAD(&destroyed_streams, stream, link);
    stream_count--;
    cd.counts.live_objects--;
    return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    CD_ENTER(status);
    /* Even an injected failure waits: the real call fails only once the device has stopped. */
    const cudaError_t waited = wait_for(end_of(stream));
    return status != cudaSuccess ? status : waited;
}

cudaError_t cudaDeviceSynchronize(void)
{
    CD_ENTER(status);
    for (cudaStream_t stream = LIST_FIRST(&streams); stream; stream = LIST_NEXT(stream, link))
        if (stream->device == cd_current_device)
            (void)wait_for(end_of(stream));
    return status != cudaSuccess ? status : cd.sticky;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags)
{
    CD_ENTER_RUNTIME();
    if (flags != 0)
        return cudaErrorInvalidValue;
    append(stream, 0)->awaited = event->recorded;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags)
{
    CD_ENTER_RUNTIME();
    *event = cd_new_object(sizeof **event);
    **event = (struct CUevent_st){
        .device = cd_current_device, .has_timing = !(flags & cudaEventDisableTiming), .holders = 1};
    return cudaSuccess;
}

static void let_go(cudaEvent_t event)
{
    if (--event->holders == 0)
        cd_delete_object(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    CD_ENTER(status);
    let_go(event);
    return status;
}

typedef struct record {
    cudaEvent_t event;
    point at;
} record;

static void stamp(const void *args)
{
    const record *made = args;
    const point latest = made->event->recorded;
    if (latest.stream == made->at.stream && latest.count == made->at.count) {
        made->event->seconds = hd_now();
        made->event->busy_s = latest.stream->busy_s;
    }
    let_go(made->event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    CD_ENTER_RUNTIME();
    if (event->device != cd_device_of(stream))
        return cudaErrorInvalidResourceHandle;
    const record made = {event, {stream, stream->enqueued + 1}};
    event->recorded = made.at;
    event->holders++;
    cd_enqueue(stream, &(cd_work){.run = stamp}, &made, sizeof made);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    CD_ENTER_RUNTIME();
    if (!cd.paused && cd_random(2) == 0)
        advance(event->recorded, 1 + cd_random(MOST_STEPS_PER_POLL));
    return cd.sticky != cudaSuccess || is_reached(event->recorded) ? cd.sticky : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    CD_ENTER_RUNTIME();
    return wait_for(event->recorded);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    CD_ENTER_RUNTIME();
    if (!start->has_timing || !end->has_timing || !start->recorded.stream ||
        !end->recorded.stream || start->device != end->device)
        return cudaErrorInvalidResourceHandle;
    if (!is_reached(start->recorded) || !is_reached(end->recorded))
        return cudaErrorNotReady;
    const bool is_paced = cd.speed_percent && start->recorded.stream == end->recorded.stream;
    *ms = (float)((is_paced ? end->busy_s - start->busy_s : end->seconds - start->seconds) * 1e3);
    return cudaSuccess;
}
