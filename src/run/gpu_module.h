/* What the GPU module, which is loaded at run time, offers to the worker. */
#ifndef HD_RUN_GPU_MODULE_H
#define HD_RUN_GPU_MODULE_H

#include "base/settings.h"
#include "run/executor.h"
#include "run/topology.h"

/* The module's one exported symbol, an hd_gpu_module. */
#define HD_GPU_MODULE_SYMBOL "heddle_gpu_module"

/* What the module may ask of the worker, from any thread. */
typedef struct hd_gpu_host {
    void *context;
    /* Gives `block` host memory if it has none. One thread at a time for each block. */
    bool (*provide_host)(void *context, hd_block *block, hd_error *error);
    /* Moves the calling thread to the cores near this GPU. */
    void (*bind_near)(void *context, const hd_gpu_info *gpu);
} hd_gpu_host;

/* The GPUs that one rank drives. */
typedef struct hd_gpus hd_gpus;

typedef struct hd_gpu_module {
    const char *version; /* PACKAGE_VERSION: a module from another version is refused */

    /* Lists up to HD_MAX_GPUS. With no driver or no device it fails, and says which. */
    bool (*list)(hd_gpu_info *gpus, size_t *count, hd_error *error);
    bool (*open)(const hd_gpu_info *gpus, size_t count, const hd_gpu_host *host, hd_gpus **opened,
                 hd_error *error);
    /* All work is done and all blocks are forgotten by then. Accepts NULL. */
    void (*close)(hd_gpus *gpus);

    hd_executor *(*executor)(hd_gpus *gpus, size_t index);
    /* With `observes`, libraries' launches get their warps from CUPTI, where that is present. */
    void (*configure)(hd_gpus *gpus, hd_strategy strategy, bool observes);
    /* The bytes that one launch's tiles may take on a GPU: none once it has failed. */
    uint64_t (*room)(hd_gpus *gpus, size_t index);
    /* A bit for each GPU that has a copy. */
    uint32_t (*holders)(hd_gpus *gpus, hd_block *block);

    /* Brings a host_stale block's value to the host, and waits for it. Threads may call it at the
     * same time for one block. */
    bool (*fetch)(hd_gpus *gpus, hd_block *block, hd_error *error);
    /* Drops every GPU copy and sets `resident` to NULL: the block is about to be freed, or to be
     * written on the host. No launch is using it. From here on the module leaves it alone. */
    void (*forget)(hd_gpus *gpus, hd_block *block);
} hd_gpu_module;

#endif
