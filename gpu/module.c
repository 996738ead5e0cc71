/* The module's table, and the opening and closing of a rank's GPUs. */
#include <stdlib.h>

#include "gpu/driver.h"
#include "gpu/listing.h"
#include "gpu/residency.h"
#include "gpu/routines.h"
#include "gpu/saver.h"

static bool supports(const hd_executor *executor, const hd_routine *routine, heddle_dtype dtype)
{
    (void)executor;
    return hd_dtype_is_known(dtype) && hd_gpu_routine_find(routine);
}

static void init_gpu(hd_gpus *gpus, size_t index, const hd_gpu_info *info)
{
    hd_gpu *gpu = &gpus->gpu[index];
    gpu->executor = (hd_executor){supports, hd_driver_submit};
    gpu->all = gpus;
    gpu->index = index;
    gpu->info = *info;
    TAILQ_INIT(&gpu->idle);
    TAILQ_INIT(&gpu->dropped);
    TAILQ_INIT(&gpu->to_save);

    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&gpu->wake_driver, &steady);
    pthread_condattr_destroy(&steady);
    pthread_cond_init(&gpu->wake_saver, NULL);
}

static void close_gpus(hd_gpus *gpus)
{
    if (!gpus)
        return;
    hd_gpus_lock(gpus);
    gpus->closing = true;
    hd_gpus_wake(gpus);
    for (size_t i = 0; i < gpus->count; i++)
        pthread_cond_signal(&gpus->gpu[i].wake_saver);
    hd_gpus_unlock(gpus);

    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->gpu[i].has_driver)
            pthread_join(gpus->gpu[i].driver, NULL);
    for (size_t i = 0; i < gpus->count; i++) {
        pthread_cond_destroy(&gpus->gpu[i].wake_driver);
        pthread_cond_destroy(&gpus->gpu[i].wake_saver);
        free(gpus->gpu[i].queue.items);
    }
    pthread_cond_destroy(&gpus->changed);
    pthread_mutex_destroy(&gpus->lock);
    free(gpus);
}

/* The drivers open their devices side by side, since each takes a good part of a second. */
static bool start_drivers(hd_gpus *gpus, hd_error *error)
{
    for (size_t i = 0; i < gpus->count; i++) {
        hd_gpu *gpu = &gpus->gpu[i];
        gpu->has_driver = pthread_create(&gpu->driver, NULL, hd_driver_main, gpu) == 0;
        if (!gpu->has_driver)
            return hd_fail(error, "cannot start a thread for GPU %d", gpu->info.ordinal);
    }
    hd_gpus_lock(gpus);
    for (size_t i = 0; i < gpus->count; i++)
        while (!gpus->gpu[i].opened)
            pthread_cond_wait(&gpus->changed, &gpus->lock);
    hd_gpus_unlock(gpus);
    return hd_gpus_working(gpus, error);
}

static bool open_gpus(const hd_gpu_info *infos, size_t count, const hd_gpu_host *host,
                      hd_gpus **opened, hd_error *error)
{
    if (count == 0 || count > HD_MAX_GPUS)
        return hd_invalid(error, "a rank drives from 1 to %d GPUs, not %zu", HD_MAX_GPUS, count);
    hd_gpus *gpus = calloc(1, sizeof *gpus + count * sizeof gpus->gpu[0]);
    if (!gpus)
        return hd_out_of_memory(error);
    gpus->host = *host;
    gpus->count = count;
    pthread_mutex_init(&gpus->lock, NULL);
    pthread_cond_init(&gpus->changed, NULL);
    for (size_t i = 0; i < count; i++)
        init_gpu(gpus, i, &infos[i]);
    if (!hd_libraries_load(&gpus->libraries, error) || !start_drivers(gpus, error)) {
        close_gpus(gpus);
        return false;
    }
    *opened = gpus;
    return true;
}

static hd_executor *executor_of(hd_gpus *gpus, size_t index)
{
    return &gpus->gpu[index].executor;
}

static void configure(hd_gpus *gpus, hd_strategy strategy, bool observes)
{
    atomic_store_explicit(&gpus->strategy, strategy, memory_order_relaxed);
    atomic_store_explicit(&gpus->observes, observes, memory_order_relaxed);
}

static uint64_t room_on(hd_gpus *gpus, size_t index)
{
    /* Relaxed: a launch that finds less room than this goes back to the CPU. */
    return atomic_load_explicit(&gpus->broken, memory_order_relaxed) ? 0
                                                                     : gpus->gpu[index].first_room;
}

HEDDLE_API const hd_gpu_module heddle_gpu_module = {.version = PACKAGE_VERSION,
                                                    .list = hd_list_gpus,
                                                    .open = open_gpus,
                                                    .close = close_gpus,
                                                    .executor = executor_of,
                                                    .configure = configure,
                                                    .room = room_on,
                                                    .holders = hd_gpu_holders,
                                                    .fetch = hd_gpu_fetch,
                                                    .forget = hd_gpu_forget};
