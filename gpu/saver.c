#include "gpu/saver.h"

/* The launch that wrote the replica has ended, so there is no stream to wait for. */
static bool save(hd_gpu *gpu, hd_block *block, const void *data, hd_error *error)
{
    const hd_gpu_host *host = &gpu->all->host;
    if (!hd_gpus_working(gpu->all, error) || !host->provide_host(host->context, block, error))
        return false;
    if (hd_staging_download(&gpu->device.download, block->host, data, block->bytes, error))
        return true;
    hd_gpu_break(gpu, error);
    return false;
}

void *hd_saver_main(void *argument)
{
    hd_gpu *gpu = argument;
    hd_gpus *gpus = gpu->all;
    hd_error error;
    if (!hd_gpu_adopt_thread(gpu, &error))
        hd_gpu_break(gpu, &error);

    hd_gpus_lock(gpus);
    while (!gpus->closing) {
        hd_resident *resident = TAILQ_FIRST(&gpu->to_save);
        if (!resident) {
            pthread_cond_wait(&gpu->wake_saver, &gpus->lock);
            continue;
        }
        TAILQ_REMOVE(&gpu->to_save, resident, link);
        const void *data = resident->on[gpu->index]->data;
        hd_gpus_unlock(gpus);
        const bool saved = save(gpu, resident->block, data, &error);
        hd_gpus_lock(gpus);
        if (saved) /* Release: the worker reads the bytes without the lock. */
            atomic_store_explicit(&resident->block->host_stale, false, memory_order_release);
        else
            gpus->save_failure = error;
        resident->save_failed = !saved;
        resident->saving = false;
        hd_gpus_wake(gpus);
    }
    hd_gpus_unlock(gpus);
    return NULL;
}

bool hd_ask_to_save(hd_gpus *gpus, hd_block *block, hd_error *error)
{
    hd_resident *resident = hd_resident_of(block);
    if (resident && resident->saving)
        return true;
    if (resident && resident->save_failed) {
        resident->save_failed = false;
        *error = gpus->save_failure;
        return false;
    }
    for (size_t i = 0; resident && i < gpus->count; i++)
        if (resident->on[i]) {
            resident->saving = true;
            TAILQ_INSERT_TAIL(&gpus->gpu[i].to_save, resident, link);
            pthread_cond_signal(&gpus->gpu[i].wake_saver);
            return true;
        }
    return hd_fail(error, "a tile's value is neither on the host nor on a GPU");
}

bool hd_gpu_fetch(hd_gpus *gpus, hd_block *block, hd_error *error)
{
    bool ok = true;
    hd_gpus_lock(gpus);
    while (ok && hd_is_stale(block)) {
        ok = hd_ask_to_save(gpus, block, error);
        if (ok)
            pthread_cond_wait(&gpus->changed, &gpus->lock);
    }
    hd_gpus_unlock(gpus);
    return ok;
}
