#include "gpu/choice.h"

#include "gpu/saver.h"

/* Costs are in bytes over the link. A launch ahead in the queue is taken to be like this one, and
 * to last as long as moving this share of its tiles. */
#define QUEUED_SHARE 0.125

static double bytes_to_move(hd_block *block, size_t index)
{
    const hd_resident *resident = hd_resident_of(block);
    if (resident && resident->on[index])
        return 0;
    /* From another GPU it goes through the host. */
    return (double)block->bytes * (hd_is_stale(block) ? 2 : 1);
}

static double cost_on(const hd_gpu *gpu, const hd_work *work)
{
    double moved = 0, touched = 1;
    for (uint32_t i = 0; i < work->call.in_count; i++) {
        moved += bytes_to_move(work->in[i], gpu->index);
        touched += (double)work->in[i]->bytes;
    }
    for (uint32_t i = 0; i < work->call.out_count; i++) {
        moved += work->fresh ? 0 : bytes_to_move(work->out[i], gpu->index);
        touched += (double)work->out[i]->bytes;
    }
    return moved + (double)gpu->unfinished * touched * QUEUED_SHARE;
}

size_t hd_choose_gpu(hd_gpus *gpus, const hd_work *work)
{
    size_t best = 0;
    if (gpus->count == 1)
        return best;
    hd_gpus_lock(gpus);
    double least = cost_on(&gpus->gpu[0], work);
    for (size_t i = 1; i < gpus->count; i++) {
        const double cost = cost_on(&gpus->gpu[i], work);
        if (cost < least) {
            least = cost;
            best = i;
        }
    }
    hd_gpus_unlock(gpus);
    return best;
}
