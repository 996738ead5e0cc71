#include "run/cpu_executor.h"

#include <string.h>

#include "base/clock.h"
#include "ops/blas_library.h"
#include "ops/sweep.h"
#include "run/buffer.h"

static bool supports(const hd_executor *executor, const hd_routine *routine, heddle_dtype dtype)
{
    (void)executor;
    (void)dtype;
    return routine->cpu != NULL;
}

static bool provide_scratch(hd_cpu_executor *cpu, size_t bytes, hd_error *error)
{
    if (bytes <= cpu->scratch_bytes)
        return true;
    hd_cpu_executor_clear(cpu);
    cpu->scratch = hd_pool_take(cpu->machine->pool, bytes, cpu->numa);
    if (!cpu->scratch)
        return hd_out_of_memory(error);
    cpu->scratch_bytes = bytes;
    return true;
}

static void take_over(const hd_machine *machine, hd_buffer *heir, hd_buffer *donor)
{
    if (hd_buffer_is_small(donor) || donor->borrowed)
        return;
    hd_forget(machine, &donor->block);
    heir->block.host = donor->block.host;
    heir->numa = donor->numa;
    donor->block.host = NULL;
}

static void point_at(hd_block *block, const void *borrowed)
{
    block->host = (void *)borrowed;
    hd_buffer_of(block)->borrowed = true;
}

static bool bind_tiles(hd_cpu_executor *cpu, hd_work *work, hd_error *error)
{
    hd_call *call = &work->call;
    for (uint32_t i = 0; i < call->in_count; i++) {
        if (!hd_fetch(cpu->machine, work->in[i], error))
            return false;
        call->in[i].data = work->in[i]->host;
    }
    if (work->destination && !work->out[0]->host)
        point_at(work->out[0], work->destination);
    else if (work->donor != HD_NONE)
        take_over(cpu->machine, hd_buffer_of(work->out[0]), hd_buffer_of(work->in[work->donor]));
    for (uint32_t i = 0; i < call->out_count; i++) {
        if (!hd_fetch(cpu->machine, work->out[i], error))
            return false;
        hd_forget(cpu->machine, work->out[i]);
        if (!hd_buffer_provide(hd_buffer_of(work->out[i]), cpu->machine->pool, cpu->numa, error))
            return false;
        call->out[i].data = work->out[i]->host;
    }
    if (work->preload != HD_NONE && call->in[work->preload].data != call->out[0].data)
        memcpy(call->out[0].data, call->in[work->preload].data, work->out[0]->bytes);
    return true;
}

static bool call_routine(const hd_cpu_executor *cpu, const hd_call *call, hd_error *error)
{
    const bool queues = hd_own_share(cpu->machine)->thread_count > HD_BLAS_CALLERS &&
                        !call->routine->streams && !call->routine->ignores_inputs;
    if (queues)
        hd_blas_enter();
    const bool ok = hd_perform(call, error);
    if (queues)
        hd_blas_leave();
    return ok;
}

static bool borrow(hd_work *work)
{
    const hd_call *call = &work->call;
    const void *lent =
        call->routine->lend && work->out[0]->bytes ? call->routine->lend(call) : NULL;
    if (lent)
        point_at(work->out[0], lent);
    return lent != NULL;
}

static bool perform(hd_cpu_executor *cpu, hd_work *work, hd_error *error)
{
    if (work->is_gang && work->call.abandoned(&work->call))
        return call_routine(cpu, &work->call, error);
    if (provide_scratch(cpu, work->scratch_bytes, error) && bind_tiles(cpu, work, error)) {
        work->call.scratch = cpu->scratch;
        return call_routine(cpu, &work->call, error);
    }
    if (work->is_gang)
        call_routine(cpu, &work->call, &(hd_error){0});
    return false;
}

static void run(hd_executor *executor, hd_work *work)
{
    hd_cpu_executor *cpu = (hd_cpu_executor *)executor;
    hd_error error;
    work->start_s = hd_now();
    const bool ok = borrow(work) || perform(cpu, work, &error);
    work->end_s = hd_now();
    work->done(work, ok ? NULL : &error);
}

hd_cpu_executor hd_cpu_executor_make(hd_machine *machine, uint32_t numa)
{
    return (hd_cpu_executor){{.supports = supports, .submit = run}, machine, .numa = numa};
}

void hd_cpu_executor_clear(hd_cpu_executor *cpu)
{
    if (cpu->scratch)
        hd_pool_give(cpu->machine->pool, cpu->scratch, cpu->scratch_bytes, cpu->numa);
    cpu->scratch = NULL;
    cpu->scratch_bytes = 0;
}
