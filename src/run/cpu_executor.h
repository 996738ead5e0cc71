/* Runs launches on the calling thread. Each compute thread has one. */
#ifndef HD_RUN_CPU_EXECUTOR_H
#define HD_RUN_CPU_EXECUTOR_H

#include "run/machine.h"

typedef struct hd_cpu_executor {
    hd_executor executor;
    hd_machine *machine;
    uint32_t numa;
    void *scratch;
    size_t scratch_bytes;
} hd_cpu_executor;

hd_cpu_executor hd_cpu_executor_make(hd_machine *machine, uint32_t numa);
void hd_cpu_executor_clear(hd_cpu_executor *cpu);

/* Makes a block's value current on the host. */
static inline bool hd_fetch(const hd_machine *machine, hd_block *block, hd_error *error)
{
    /* Acquire: pairs with the module's clearing of the flag once it has written the host copy. */
    return !atomic_load_explicit(&block->host_stale, memory_order_acquire) ||
           machine->gpu_module->fetch(hd_gpus_of(machine), block, error);
}

/* Drops a block's GPU copies. */
static inline void hd_forget(const hd_machine *machine, hd_block *block)
{
    if (hd_gpus_of(machine) && atomic_load_explicit(&block->resident, memory_order_acquire))
        machine->gpu_module->forget(hd_gpus_of(machine), block);
}

#endif
