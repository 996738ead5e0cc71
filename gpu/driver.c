#include "gpu/driver.h"

#include <sched.h>

#include "base/clock.h"
#include "base/heap.h"
#include "gpu/flight.h"
#include "gpu/saver.h"

/* Host callbacks never come after a sticky error, so the driver polls: eagerly just after
 * something has happened, then with naps of a fraction of the time that it has waited. */
#define EAGER_S 100e-6
#define NAP_FRACTION 0.125
#define LONGEST_NAP_S 500e-6

typedef struct driver {
    hd_gpu *gpu;
    pthread_t saver;
    hd_flight flights[HD_MAX_FLIGHTS];
    hd_finding *findings;
    TAILQ_HEAD(, hd_flight) spare;
    TAILQ_HEAD(, hd_flight) running; /* the oldest first */
    hd_flight *gathering;
    size_t lane_load[HD_MAX_LANES];
} driver;

static bool goes_before(hd_queued a, hd_queued b)
{
    return a.priority != b.priority ? a.priority > b.priority : a.order < b.order;
}

HD_DEFINE_HEAP(queue, hd_queued, goes_before)

void hd_driver_submit(hd_executor *executor, hd_work *work)
{
    hd_gpu *gpu = (hd_gpu *)executor;
    hd_gpus_lock(gpu->all);
    const bool has_room = hd_vector_reserve(&gpu->queue, 1);
    if (has_room) {
        queue_push(gpu->queue.items, &gpu->queue.count,
                   (hd_queued){work->priority, work->order, work});
        hd_gpu_wake(gpu);
    }
    hd_gpus_unlock(gpu->all);
    if (!has_room) {
        hd_error error;
        (void)hd_out_of_memory(&error);
        work->start_s = work->end_s = hd_now();
        work->done(work, &error);
    }
}

static size_t emptiest_lane(const driver *self, int priority)
{
    size_t best = (size_t)priority;
    for (size_t lane = best; lane < self->gpu->device.lane_count; lane += HD_PRIORITIES)
        if (self->lane_load[lane] < self->lane_load[best])
            best = lane;
    return best;
}

/* The most urgent queued launch, if a lane has room for it. */
static hd_flight *take_next(driver *self)
{
    hd_gpu *gpu = self->gpu;
    hd_work *work = NULL;
    size_t lane = 0;
    hd_gpus_lock(gpu->all);
    if (gpu->queue.count > 0) {
        lane = emptiest_lane(self, gpu->queue.items[0].priority);
        if (self->lane_load[lane] < HD_FLIGHTS_PER_LANE)
            work = queue_pop(gpu->queue.items, &gpu->queue.count).work;
    }
    hd_flight *flight = TAILQ_FIRST(&self->spare);
    if (work)
        gpu->under_way[flight - self->flights] = work;
    hd_gpus_unlock(gpu->all);
    if (!work)
        return NULL;
    TAILQ_REMOVE(&self->spare, flight, link);
    hd_flight_assign(flight, work, &gpu->device.lanes[lane]);
    work->stream = (uint8_t)lane;
    self->lane_load[lane]++;
    return flight;
}

static bool start_one(driver *self)
{
    if (!self->gathering)
        self->gathering = take_next(self);
    if (!self->gathering || !hd_flight_try_start(self->gathering, TAILQ_EMPTY(&self->running)))
        return false;
    TAILQ_INSERT_TAIL(&self->running, self->gathering, link);
    self->gathering = NULL;
    return true;
}

static void retire(driver *self, hd_flight *flight, size_t lane)
{
    hd_gpu *gpu = self->gpu;
    TAILQ_REMOVE(&self->running, flight, link);
    TAILQ_INSERT_TAIL(&self->spare, flight, link);
    self->lane_load[lane]--;
    hd_gpus_lock(gpu->all);
    gpu->under_way[flight - self->flights] = NULL;
    hd_gpus_unlock(gpu->all);
    hd_flight_report(flight);
}

static bool report_ended(driver *self)
{
    bool any = false;
    bool is_held_up[HD_MAX_LANES] = {false};
    for (hd_flight *flight = TAILQ_FIRST(&self->running), *next = NULL; flight; flight = next) {
        const size_t lane = (size_t)(flight->on.lane - self->gpu->device.lanes);
        next = TAILQ_NEXT(flight, link);
        if (!is_held_up[lane] && hd_flight_poll(flight)) {
            retire(self, flight, lane);
            any = true;
        } else if (flight->on.pass == 0) { /* a later pass is behind the lane's other launches */
            is_held_up[lane] = true;
        }
    }
    return any;
}

/* False when it is time to close. */
static bool rest(driver *self, double quiet_s)
{
    hd_gpu *gpu = self->gpu;
    const bool polls = !TAILQ_EMPTY(&self->running);
    if (polls && quiet_s < EAGER_S) {
        sched_yield();
        return true;
    }
    const struct timespec until =
        hd_timespec(hd_now() + HD_MIN(quiet_s * NAP_FRACTION, LONGEST_NAP_S));
    hd_gpus_lock(gpu->all);
    if (!gpu->woken && polls)
        pthread_cond_timedwait(&gpu->wake_driver, &gpu->all->lock, &until);
    else if (!gpu->woken)
        pthread_cond_wait(&gpu->wake_driver, &gpu->all->lock);
    gpu->woken = false;
    const bool goes_on = !gpu->all->closing;
    hd_gpus_unlock(gpu->all);
    return goes_on;
}

static void drive(driver *self)
{
    double last_progress_s = hd_now();
    for (;;) {
        const bool reported = report_ended(self);
        if (start_one(self) || reported)
            last_progress_s = hd_now();
        else if (!rest(self, hd_now() - last_progress_s))
            return;
    }
}

static bool open_driver(driver *self, hd_error *error)
{
    hd_gpu *gpu = self->gpu;
    TAILQ_INIT(&self->spare);
    TAILQ_INIT(&self->running);
    bool ok = hd_gpu_adopt_thread(gpu, error) &&
              hd_device_open(&gpu->device, gpu->info.ordinal, &gpu->all->libraries, error) &&
              HD_CUDA(error, cudaHostAlloc, (void **)&self->findings,
                      HD_MAX_FLIGHTS * sizeof *self->findings, cudaHostAllocDefault);
    for (size_t i = 0; ok && i < HD_MAX_FLIGHTS; i++) {
        ok = hd_flight_open(&self->flights[i], gpu, &self->findings[i], error);
        TAILQ_INSERT_TAIL(&self->spare, &self->flights[i], link);
    }
    return ok && (pthread_create(&self->saver, NULL, hd_saver_main, gpu) == 0 ||
                  hd_fail(error, "cannot start a thread"));
}

static void close_driver(driver *self)
{
    hd_free_dropped(self->gpu);
    for (size_t i = 0; i < HD_MAX_FLIGHTS; i++)
        hd_flight_close(&self->flights[i]);
    if (self->findings)
        (void)cudaFreeHost(self->findings);
    hd_device_close(&self->gpu->device);
}

void *hd_driver_main(void *argument)
{
    hd_gpu *gpu = argument;
    driver self = {.gpu = gpu};
    hd_error error;
    const bool ok = open_driver(&self, &error);
    if (!ok)
        hd_gpu_break(gpu, &error);
    hd_gpus_lock(gpu->all);
    gpu->first_room = gpu->device.pool.reach;
    gpu->opened = true;
    pthread_cond_broadcast(&gpu->all->changed);
    hd_gpus_unlock(gpu->all);

    if (ok) {
        drive(&self);
        pthread_join(self.saver, NULL);
        /* Launches that were failed because the GPUs broke may still be running. */
        if (!hd_gpus_working(gpu->all, &error))
            (void)cudaDeviceSynchronize();
    }
    close_driver(&self);
    return NULL;
}
