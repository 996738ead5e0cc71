#include "gpu/residency.h"

#include <stdlib.h>

#include "base/text.h"
#include "gpu/saver.h"

/* The static functions need the lock, but for allocate() and create(), which take it. */

static void drop(hd_replica *replica)
{
    hd_gpu *gpu = replica->gpu;
    replica->owner->on[gpu->index] = NULL;
    replica->owner = NULL;
    TAILQ_REMOVE(&gpu->idle, replica, link);
    TAILQ_INSERT_TAIL(&gpu->dropped, replica, link);
}

static void drop_all_but(const hd_gpus *gpus, hd_resident *resident, const hd_replica *kept)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (resident->on[i] && resident->on[i] != kept)
            drop(resident->on[i]);
}

static hd_progress save_first(hd_gpus *gpus, hd_block *block, hd_error *error)
{
    return hd_ask_to_save(gpus, block, error) ? HD_LATER : HD_FAILED;
}

/* Gives the block its record. A block cannot be written while a saver reads it. */
static hd_progress enrol(hd_block *block, bool will_write, hd_error *error)
{
    hd_resident *resident = hd_resident_of(block);
    if (resident)
        return will_write && resident->saving ? HD_LATER : HD_READY;
    resident = calloc(1, sizeof *resident);
    if (!resident) {
        (void)hd_out_of_memory(error);
        return HD_FAILED;
    }
    resident->block = block;
    /* Relaxed: the worker learns of it through the launch's end. */
    atomic_store_explicit(&block->resident, resident, memory_order_relaxed);
    return HD_READY;
}

/* Leaves `found` NULL, and is ready, where the GPU has no replica and can now be given one. */
static hd_progress find(hd_gpu *gpu, const hd_request *request, hd_replica **found, hd_error *error)
{
    const hd_progress progress = enrol(request->block, request->access & HD_WILL_WRITE, error);
    if (progress != HD_READY)
        return progress;
    hd_resident *resident = hd_resident_of(request->block);
    hd_replica *replica = resident->on[gpu->index];
    if (!replica && request->access & HD_NEEDS_VALUE && hd_is_stale(request->block))
        return save_first(gpu->all, request->block, error);
    if (replica && replica->users++ == 0)
        TAILQ_REMOVE(&gpu->idle, replica, link);
    *found = replica;
    return HD_READY;
}

/* Ready once it is worth trying again. */
static hd_progress evict(hd_gpu *gpu, bool is_alone, hd_error *error)
{
    hd_replica *oldest = TAILQ_FIRST(&gpu->idle);
    if (!TAILQ_EMPTY(&gpu->dropped))
        return HD_READY;
    if (!oldest)
        return is_alone ? HD_READY : HD_LATER;
    if (hd_is_stale(oldest->owner->block))
        return save_first(gpu->all, oldest->owner->block, error);
    drop(oldest);
    return HD_READY;
}

void hd_free_dropped(hd_gpu *gpu)
{
    TAILQ_HEAD(, hd_replica) dropped = TAILQ_HEAD_INITIALIZER(dropped);
    hd_gpus_lock(gpu->all);
    TAILQ_CONCAT(&dropped, &gpu->dropped, link);
    hd_gpus_unlock(gpu->all);
    for (hd_replica *replica = TAILQ_FIRST(&dropped), *next = NULL; replica; replica = next) {
        next = TAILQ_NEXT(replica, link);
        hd_gpu_pool_give_back(&gpu->device.pool, replica->data, replica->bytes);
        free(replica);
    }
}

static hd_progress fail_to_fit(const hd_gpu *gpu, size_t bytes, hd_error *error)
{
    const hd_gpu_pool *pool = &gpu->device.pool;
    (void)hd_fail(error,
                  "one launch needs at least %s on GPU %d (%s), which has room for about %s of its "
                  "%s: use a smaller tile, or the CPU",
                  hd_bytes_text(pool->used + bytes).text, gpu->info.ordinal, gpu->info.name,
                  hd_bytes_text(pool->budget).text, hd_bytes_text(gpu->info.memory).text);
    return HD_NO_ROOM;
}

static hd_progress allocate(hd_gpu *gpu, const hd_request *request, cudaStream_t stream,
                            void **data, hd_error *error)
{
    hd_gpu_pool *pool = &gpu->device.pool;
    hd_progress progress = HD_READY;
    while (progress == HD_READY) {
        hd_gpus_lock(gpu->all);
        const bool is_last_try = request->is_alone && TAILQ_EMPTY(&gpu->idle);
        hd_gpus_unlock(gpu->all);
        hd_free_dropped(gpu);
        const bool takes_all = hd_gpus_strategy(gpu->all) == HD_PERFORMANCE;
        if (is_last_try || pool->used + request->bytes <= (takes_all ? pool->brim : pool->budget)) {
            if (!hd_gpu_pool_take(pool, request->bytes, stream, data, error)) {
                hd_gpu_break(gpu, error);
                return HD_FAILED;
            }
            if (*data)
                return HD_READY;
            if (is_last_try)
                return fail_to_fit(gpu, request->bytes, error);
        }
        hd_gpus_lock(gpu->all);
        progress = evict(gpu, request->is_alone, error);
        hd_gpus_unlock(gpu->all);
    }
    return progress;
}

static hd_progress create(hd_gpu *gpu, const hd_request *request, hd_replica **created,
                          hd_error *error)
{
    hd_staging *staging = &gpu->device.upload;
    const bool has_value = request->block && request->access & HD_NEEDS_VALUE;
    hd_replica *replica = malloc(sizeof *replica);
    if (!replica) {
        (void)hd_out_of_memory(error);
        return HD_FAILED;
    }
    *replica = (hd_replica){.gpu = gpu, .bytes = request->bytes, .users = 1, .arriving = has_value};
    const hd_progress progress = allocate(
        gpu, request, has_value ? staging->stream : request->stream, &replica->data, error);
    if (progress != HD_READY) {
        free(replica);
        return progress;
    }
    /* The launch fails with all the others, and releases the replica as usual. */
    if (has_value &&
        !hd_staging_upload(staging, replica->data, request->block->host, request->bytes, error))
        hd_gpu_break(gpu, error);
    *created = replica;
    return HD_READY;
}

static void attach(hd_replica *replica, hd_block *block, bool is_only)
{
    hd_resident *resident = hd_resident_of(block);
    if (is_only)
        drop_all_but(replica->gpu->all, resident, replica);
    resident->on[replica->gpu->index] = replica;
    replica->owner = resident;
}

/* Whatever the block held is about to be overwritten, so no saver may start on it. */
static void give_up_value(hd_block *block)
{
    /* Relaxed: nothing reads a block that a launch has alone. */
    atomic_store_explicit(&block->host_stale, false, memory_order_relaxed);
}

hd_progress hd_acquire(hd_gpu *gpu, const hd_request *request, hd_replica **replica,
                       hd_error *error)
{
    if (!request->block)
        return create(gpu, request, replica, error);

    hd_replica *found = NULL;
    hd_gpus_lock(gpu->all);
    hd_progress progress = find(gpu, request, &found, error);
    if (progress == HD_READY && !(request->access & HD_NEEDS_VALUE))
        give_up_value(request->block);
    hd_gpus_unlock(gpu->all);
    if (progress == HD_READY && !found)
        progress = create(gpu, request, &found, error);
    if (progress != HD_READY)
        return progress;

    hd_gpus_lock(gpu->all);
    attach(found, request->block, request->access & HD_WILL_WRITE);
    hd_gpus_unlock(gpu->all);
    *replica = found;
    return HD_READY;
}

hd_progress hd_inherit(hd_replica *replica, hd_block *heir, hd_error *error)
{
    hd_gpu *gpu = replica->gpu;
    hd_gpus_lock(gpu->all);
    const hd_progress progress = enrol(heir, true, error);
    if (progress == HD_READY) {
        give_up_value(replica->owner->block);
        replica->owner->on[gpu->index] = NULL;
        attach(replica, heir, true);
    }
    hd_gpus_unlock(gpu->all);
    return progress;
}

void hd_release(hd_gpu *gpu, hd_replica *const *replicas, size_t count, hd_block *const *written,
                size_t written_count)
{
    hd_gpus_lock(gpu->all);
    for (size_t i = 0; i < written_count; i++)
        if (written[i]->bytes > 0) /* Relaxed: the report of the launch's end publishes it. */
            atomic_store_explicit(&written[i]->host_stale, true, memory_order_relaxed);
    for (size_t i = 0; i < count; i++) {
        hd_replica *replica = replicas[i];
        replica->arriving = false;
        if (--replica->users > 0)
            continue;
        if (replica->owner)
            TAILQ_INSERT_TAIL(&gpu->idle, replica, link);
        else
            TAILQ_INSERT_TAIL(&gpu->dropped, replica, link);
        if (replica->owner && !hd_is_stale(replica->owner->block) &&
            hd_gpus_strategy(gpu->all) == HD_LEAST_MEMORY)
            drop(replica);
    }
    hd_gpus_unlock(gpu->all);
}

uint32_t hd_gpu_holders(hd_gpus *gpus, hd_block *block)
{
    uint32_t holders = 0;
    hd_gpus_lock(gpus);
    const hd_resident *resident = hd_resident_of(block);
    for (size_t i = 0; resident && i < gpus->count; i++)
        holders |= resident->on[i] ? 1U << i : 0;
    hd_gpus_unlock(gpus);
    return holders;
}

void hd_gpu_forget(hd_gpus *gpus, hd_block *block)
{
    hd_gpus_lock(gpus);
    hd_resident *resident = hd_resident_of(block);
    while (resident && resident->saving)
        pthread_cond_wait(&gpus->changed, &gpus->lock);
    if (resident)
        drop_all_but(gpus, resident, NULL);
    give_up_value(block);
    /* Relaxed: the caller has the block alone. */
    atomic_store_explicit(&block->resident, NULL, memory_order_relaxed);
    hd_gpus_unlock(gpus);
    free(resident);
}
