#include "run/crew.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

bool hd_crew_init(hd_crew *crew, hd_machine *machine)
{
    const hd_share *share = hd_own_share(machine);
    const uint32_t threads = (uint32_t)share->thread_count;
    crew->machine = machine;
    hd_bell_init(&crew->caller_bell);
    hd_cores_init(&crew->cores, machine->topology, share);
    crew->lanes = hd_zeroed_lines((threads + 1) * sizeof *crew->lanes);
    if (!hd_ready_init(&crew->ready, threads) || !crew->lanes)
        return false;
    crew->threads = threads;
    for (uint32_t lane = 0; lane <= threads; lane++) {
        const uint32_t thread = lane < threads ? lane : 0;
        crew->lanes[lane].thread = thread;
        crew->lanes[lane].cpu = hd_cpu_executor_make(machine, (uint32_t)share->numa[thread]);
    }
    return true;
}

void hd_dispatch_clear(hd_dispatch *dispatch)
{
    hd_launch_clear(&dispatch->launch);
    free(dispatch->work.call.in);
    free(dispatch->work.in);
    *dispatch = (hd_dispatch){0};
}

bool hd_dispatch_reserve(hd_dispatch *dispatch, uint32_t tiles)
{
    if (tiles < dispatch->launch.capacity)
        return true;
    hd_dispatch_clear(dispatch);
    if (!hd_launch_init(&dispatch->launch, tiles))
        return false;
    const size_t count = 2 * (size_t)dispatch->launch.capacity;
    dispatch->work.call.in = aligned_alloc(HD_CACHE_LINE, count * sizeof(hd_view));
    dispatch->work.in = aligned_alloc(HD_CACHE_LINE, count * sizeof(hd_block *));
    if (dispatch->work.call.in && dispatch->work.in)
        return true;
    hd_dispatch_clear(dispatch);
    return false;
}

void hd_crew_clear(hd_crew *crew)
{
    for (uint32_t thread = 0; thread < crew->threads; thread++) {
        hd_cpu_executor_clear(&crew->lanes[thread].cpu);
        hd_dispatch_clear(&crew->lanes[thread].dispatch);
    }
    for (size_t i = 0; i < crew->task_slabs.count; i++) {
        hd_task *slab = crew->task_slabs.items[i];
        for (hd_task *task = slab; task < slab + HD_RECORDS_PER_SLAB; task++) {
            if (task->offload)
                hd_dispatch_clear(task->offload);
            free(task->offload);
        }
        free(slab);
    }
    for (size_t i = 0; i < crew->buffer_slabs.count; i++)
        free(crew->buffer_slabs.items[i]);
    free(crew->task_slabs.items);
    free(crew->buffer_slabs.items);
    free(crew->lanes);
    hd_ready_clear(&crew->ready);
    hd_cores_clear(&crew->cores);
    hd_bell_clear(&crew->caller_bell);
}

bool hd_stock_buffers(hd_crew *crew)
{
    hd_buffer *slab = hd_zeroed_lines(HD_RECORDS_PER_SLAB * sizeof *slab);
    if (!slab || !hd_vector_push(&crew->buffer_slabs, slab)) {
        free(slab);
        return false;
    }
    for (size_t i = HD_RECORDS_PER_SLAB; i-- > 0;) {
        slab[i].next_free = crew->free_buffers;
        crew->free_buffers = &slab[i];
    }
    return true;
}

/* The queues grow with the records, so that nothing can fail once a task exists. */
bool hd_stock_tasks(hd_crew *crew)
{
    hd_task *slab = hd_zeroed_lines(HD_RECORDS_PER_SLAB * sizeof *slab);
    if (!slab ||
        !hd_ready_reserve(&crew->ready, (crew->task_slabs.count + 1) * HD_RECORDS_PER_SLAB) ||
        !hd_vector_push(&crew->task_slabs, slab)) {
        free(slab);
        return false;
    }
    for (size_t i = HD_RECORDS_PER_SLAB; i-- > 0;) {
        slab[i].next = crew->free_tasks;
        crew->free_tasks = &slab[i];
    }
    return true;
}
