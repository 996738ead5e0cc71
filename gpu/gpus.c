#include "gpu/gpus.h"

#include <stdio.h>
#include <string.h>

void hd_gpu_wake(hd_gpu *gpu)
{
    gpu->woken = true;
    pthread_cond_signal(&gpu->wake_driver);
}

void hd_gpus_wake(hd_gpus *gpus)
{
    for (size_t i = 0; i < gpus->count; i++)
        hd_gpu_wake(&gpus->gpu[i]);
    pthread_cond_broadcast(&gpus->changed);
}

/* CUDA does not say which launch caused a fault, and every GPU of the process reports it. */
static void name_suspects(const hd_gpus *gpus, hd_error *failure)
{
    char *const list = failure->message + strlen(failure->message);
    for (const hd_gpu *gpu = gpus->gpu; gpu < gpus->gpu + gpus->count; gpu++)
        for (size_t i = 0; i < HD_MAX_FLIGHTS; i++) {
            const hd_work *work = gpu->under_way[i];
            const hd_text name = work && work->name ? work->name(work) : (hd_text){""};
            const size_t used = strlen(failure->message);
            if (!strstr(list, name.text))
                (void)snprintf(failure->message + used, sizeof failure->message - used, "%s%s",
                               *list ? ", " : "; under way: ", name.text);
        }
}

void hd_gpu_break(hd_gpu *gpu, hd_error *cause)
{
    hd_gpus *gpus = gpu->all;
    hd_gpus_lock(gpus);
    if (hd_gpus_working(gpus, cause)) {
        hd_error_prefix(cause, "GPU %d (%s) failed", gpu->info.ordinal, gpu->info.name);
        name_suspects(gpus, cause);
        gpus->failure = *cause;
        /* Release: publishes the failure. */
        atomic_store_explicit(&gpus->broken, true, memory_order_release);
        hd_gpus_wake(gpus);
    }
    hd_gpus_unlock(gpus);
}

bool hd_gpus_working(hd_gpus *gpus, hd_error *error)
{
    /* Acquire: pairs with hd_gpu_break(). */
    if (!atomic_load_explicit(&gpus->broken, memory_order_acquire))
        return true;
    *error = gpus->failure;
    return false;
}

bool hd_gpu_adopt_thread(hd_gpu *gpu, hd_error *error)
{
    const hd_gpu_host *host = &gpu->all->host;
    host->bind_near(host->context, &gpu->info);
    return HD_CUDA(error, cudaSetDevice, gpu->info.ordinal);
}
