#include "gpu/flight.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/names.h"
#include "gpu/activity.h"

bool hd_flight_open(hd_flight *flight, hd_gpu *gpu, hd_finding *finding, hd_error *error)
{
    flight->gpu = gpu;
    flight->finding = finding;
    return HD_CUDA(error, cudaEventCreateWithFlags, &flight->started, cudaEventDefault) &&
           HD_CUDA(error, cudaEventCreateWithFlags, &flight->ended, cudaEventDefault);
}

void hd_flight_close(hd_flight *flight)
{
    if (flight->started)
        (void)cudaEventDestroy(flight->started);
    if (flight->ended)
        (void)cudaEventDestroy(flight->ended);
    free(flight->held.items);
}

void hd_flight_assign(hd_flight *flight, hd_work *work, const hd_gpu_lane *lane)
{
    const size_t operands = (size_t)work->call.in_count + work->call.out_count + 1;
    flight->work = work;
    flight->routine = hd_gpu_routine_find(work->call.routine);
    flight->on = (hd_gpu_call){.call = &work->call,
                               .lane = lane,
                               .work_groups = work->work_groups,
                               .threads_per_group = work->threads_per_group,
                               .scratch_bytes = work->scratch_bytes};
    flight->gathered = 0;
    flight->held.count = 0;
    flight->donated = NULL;
    flight->has_run = false;
    flight->failed = true;
    if (!flight->routine)
        (void)hd_fail(&flight->error, "there is no GPU code for \"%s\"", work->call.routine->name);
    else if (!hd_vector_reserve(&flight->held, operands))
        (void)hd_out_of_memory(&flight->error);
    else
        flight->failed = false;
}

/* A failure of the runtime itself leaves the streams in an unknown state. */
static void break_unless(hd_flight *flight, bool ok, hd_error *cause)
{
    if (!ok)
        hd_gpu_break(flight->gpu, cause);
}

static hd_progress hold(hd_flight *flight, hd_request request, void **data)
{
    hd_replica *replica = NULL;
    *data = NULL;
    if (request.bytes == 0)
        return HD_READY;
    request.stream = flight->on.lane->stream;
    const hd_progress progress = hd_acquire(flight->gpu, &request, &replica, &flight->error);
    if (progress == HD_READY) {
        flight->held.items[flight->held.count++] = replica;
        *data = replica->data;
    }
    return progress;
}

static hd_progress gather_input(hd_flight *flight, uint32_t i, bool is_alone)
{
    hd_work *work = flight->work;
    hd_request request = {work->in[i], work->in[i]->bytes, HD_NEEDS_VALUE, NULL, is_alone};
    /* Preloading the output from another input would overwrite the donor. */
    const bool donates = i == work->donor && request.bytes > 0 && work->fresh &&
                         (work->preload == HD_NONE || work->preload == i);
    if (donates)
        request.access |= HD_WILL_WRITE;
    const hd_progress progress = hold(flight, request, &work->call.in[i].data);
    if (donates && progress == HD_READY)
        flight->donated = flight->held.items[flight->held.count - 1];
    return progress;
}

static hd_progress gather_output(hd_flight *flight, uint32_t i, bool is_alone)
{
    hd_work *work = flight->work;
    if (i == 0 && flight->donated) {
        work->call.out[0].data = flight->donated->data;
        return HD_READY;
    }
    const unsigned access = work->fresh ? HD_WILL_WRITE : HD_WILL_WRITE | HD_NEEDS_VALUE;
    return hold(flight, (hd_request){work->out[i], work->out[i]->bytes, access, NULL, is_alone},
                &work->call.out[i].data);
}

static hd_progress gather_scratch(hd_flight *flight, bool is_alone)
{
    const hd_gpu_routine *routine = flight->routine;
    if (routine->size_scratch && !routine->size_scratch(&flight->on, &flight->error))
        return flight->on.is_too_large ? HD_NO_ROOM : HD_FAILED;
    return hold(flight, (hd_request){.bytes = flight->on.scratch_bytes, .is_alone = is_alone},
                &flight->work->call.scratch);
}

/* It keeps what it has while it waits. Only one flight of a GPU gathers at a time, so no two can
 * wait for each other's memory. */
static hd_progress gather(hd_flight *flight, bool is_alone)
{
    const uint32_t inputs = flight->work->call.in_count;
    const uint32_t tiles = inputs + flight->work->call.out_count;
    for (; flight->gathered <= tiles; flight->gathered++) {
        const uint32_t next = flight->gathered;
        if (!hd_gpus_working(flight->gpu->all, &flight->error))
            return HD_FAILED;
        const hd_progress progress = next < inputs  ? gather_input(flight, next, is_alone)
                                     : next < tiles ? gather_output(flight, next - inputs, is_alone)
                                                    : gather_scratch(flight, is_alone);
        if (progress != HD_READY)
            return progress;
    }
    /* Last, so that a launch that finds no room has its inputs still, and can go to the CPU. */
    return flight->donated ? hd_inherit(flight->donated, flight->work->out[0], &flight->error)
                           : HD_READY;
}

static bool awaits_uploads(const hd_flight *flight)
{
    for (size_t i = 0; i < flight->held.count; i++)
        if (flight->held.items[i]->arriving)
            return true;
    return false;
}

static bool preload(const hd_flight *flight, hd_error *error)
{
    const hd_work *work = flight->work;
    if (work->preload == HD_NONE || flight->donated || work->out[0]->bytes == 0)
        return true;
    return HD_CUDA(error, cudaMemcpyAsync, work->call.out[0].data,
                   work->call.in[work->preload].data, work->out[0]->bytes, cudaMemcpyDeviceToDevice,
                   flight->on.lane->stream);
}

static bool enqueue_routine(hd_flight *flight, hd_error *error)
{
    const hd_gpu_lane *lane = flight->on.lane;
    const size_t bytes = sizeof *flight->finding;
    flight->has_run = true;
    flight->on.again = false;
    if (!flight->routine->judge)
        return hd_gpu_perform(flight->routine, &flight->on, error);
    return HD_CUDA(error, cudaMemsetAsync, lane->finding, 0xff, bytes, lane->stream) &&
           hd_gpu_perform(flight->routine, &flight->on, error) &&
           HD_CUDA(error, cudaMemcpyAsync, flight->finding, lane->finding, bytes,
                   cudaMemcpyDeviceToHost, lane->stream);
}

/* Asking CUPTI is slow, so each kind of call is asked about once. Each driver has its own. */
enum { KINDS_OF_CALL = 256 };
static _Thread_local struct observed {
    uint64_t kind;
    hd_warps warps;
} observed[KINDS_OF_CALL];

static uint64_t kind_of_call(const hd_call *call)
{
    uint64_t kind = hd_hash(call->flags, &(uintptr_t){(uintptr_t)call->routine}, sizeof(uintptr_t));
    for (uint32_t i = 0; i < call->in_count + call->out_count; i++) {
        const hd_view *view = i < call->in_count ? &call->in[i] : &call->out[i - call->in_count];
        kind = hd_hash(kind + view->dtype, view->shape.dim,
                       (size_t)view->shape.ndim * sizeof(int64_t));
    }
    return kind;
}

static void start_tally(hd_flight *flight)
{
    const bool observes = atomic_load_explicit(&flight->gpu->all->observes, memory_order_relaxed);
    flight->kind = observes ? kind_of_call(&flight->work->call) : 0;
    const bool is_new = observes && observed[flight->kind % KINDS_OF_CALL].kind != flight->kind;
    flight->mark = is_new ? hd_activity_begin() : 0;
    hd_thread_tally = (hd_tally){0};
}

static void end_tally(hd_flight *flight)
{
    const struct observed *known = &observed[flight->kind % KINDS_OF_CALL];
    const bool is_own = !hd_thread_tally.used_library && !flight->work->call.routine->cuda;
    if (flight->mark)
        hd_activity_end();
    if (is_own)
        flight->mark = 0;
    flight->work->warps = is_own                        ? hd_thread_tally.largest
                          : known->kind == flight->kind ? known->warps
                                                        : (hd_warps){0};
}

static void observe(hd_flight *flight)
{
    flight->work->warps = hd_activity_warps(flight->mark, flight->on.lane->device);
    if (flight->work->warps.count)
        observed[flight->kind % KINDS_OF_CALL] =
            (struct observed){flight->kind, flight->work->warps};
    flight->mark = 0;
}

/* A launch that has failed gets its event too: what it did enqueue still uses its tiles. */
static void enqueue_pass(hd_flight *flight)
{
    hd_error cause;
    if (flight->on.pass == 0)
        start_tally(flight);
    flight->failed = flight->failed || !hd_gpus_working(flight->gpu->all, &flight->error) ||
                     (flight->on.pass == 0 && !preload(flight, &flight->error)) ||
                     !enqueue_routine(flight, &flight->error);
    if (flight->on.pass == 0)
        end_tally(flight);
    break_unless(flight, HD_CUDA(&cause, cudaEventRecord, flight->ended, flight->on.lane->stream),
                 &cause);
}

bool hd_flight_try_start(hd_flight *flight, bool is_alone)
{
    const hd_progress progress = flight->failed ? HD_FAILED : gather(flight, is_alone);
    if (progress == HD_LATER)
        return false;
    flight->failed = progress != HD_READY;
    flight->work->lacks_room = progress == HD_NO_ROOM;

    hd_device_state *device = &flight->gpu->device;
    const hd_gpu_lane *lane = flight->on.lane;
    hd_error cause;
    bool ok = !is_alone || hd_device_set_clock(device, &cause);
    flight->issued_s = hd_now();
    ok = ok && (!awaits_uploads(flight) || hd_device_await_uploads(device, lane, &cause)) &&
         HD_CUDA(&cause, cudaEventRecord, flight->started, lane->stream);
    break_unless(flight, ok, &cause);
    enqueue_pass(flight);
    return true;
}

/* The length comes from the two events alone. The clocks drift, so the place is kept within what
 * the host saw. */
static bool measure(const hd_flight *flight, hd_error *error)
{
    hd_work *work = flight->work;
    float milliseconds = 0;
    double end_s = 0;
    if (!HD_CUDA(error, cudaEventElapsedTime, &milliseconds, flight->started, flight->ended) ||
        !hd_device_time_of(&flight->gpu->device, flight->ended, &end_s, error))
        return false;
    const double length_s = 1e-3 * milliseconds, now = hd_now();
    work->end_s = HD_MIN(HD_MAX(end_s, flight->issued_s + length_s), now);
    work->start_s = HD_MAX(work->end_s - length_s, flight->issued_s);
    return true;
}

bool hd_flight_poll(hd_flight *flight)
{
    const hd_call *call = &flight->work->call;
    hd_error cause;
    if (hd_gpus_working(flight->gpu->all, &cause)) {
        const cudaError_t status = cudaEventQuery(flight->ended);
        if (status == cudaErrorNotReady)
            return false;
        break_unless(flight,
                     hd_cuda_ok(status, "cudaEventQuery", &cause) && measure(flight, &cause),
                     &cause);
    }
    if (!hd_gpus_working(flight->gpu->all, &flight->error)) {
        flight->work->start_s = flight->work->end_s = hd_now();
        flight->failed = true;
    }
    flight->failed =
        flight->failed ||
        (flight->routine->judge && !flight->routine->judge(call, flight->finding, &flight->error));
    if (flight->mark && !flight->failed)
        observe(flight);
    if (flight->failed || !flight->on.again || (call->abandoned && call->abandoned(call)))
        return true;
    flight->on.pass++;
    enqueue_pass(flight);
    return false;
}

void hd_flight_report(hd_flight *flight)
{
    hd_work *work = flight->work;
    hd_release(flight->gpu, flight->held.items, flight->held.count, work->out,
               flight->has_run ? work->call.out_count : 0);
    work->done(work, flight->failed ? &flight->error : NULL);
}
