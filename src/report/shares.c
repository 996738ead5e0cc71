#include "report/shares.h"

#include "base/text.h"
#include "ops/blas_library.h"
#include "run/machine.h"

typedef struct index_set {
    bool has[HD_MAX_CPUS + 1];
} index_set;

static index_set set_of(const int32_t *indices, size_t count)
{
    index_set set = {{false}};
    for (size_t i = 0; i < count; i++)
        set.has[indices[i]] = true;
    return set;
}

static void json_set(hd_json *json, const char *key, const int32_t *indices, size_t count)
{
    const index_set set = set_of(indices, count);
    hd_json_open(json, key, '[');
    for (size_t i = 0; i < HD_MAX_CPUS; i++)
        if (set.has[i])
            hd_json_count(json, NULL, i);
    hd_json_close(json, ']');
}

/* "0-3,8" */
static void print_set(FILE *file, const int32_t *indices, size_t count)
{
    const index_set set = set_of(indices, count);
    const char *separator = "";
    for (size_t i = 0; i < HD_MAX_CPUS; i++) {
        if (!set.has[i])
            continue;
        const size_t first = i;
        while (set.has[i + 1])
            i++;
        (void)fprintf(file, "%s%zu", separator, first);
        if (i > first)
            (void)fprintf(file, "-%zu", i);
        separator = ",";
    }
}

void hd_json_share(hd_json *json, uint32_t rank, const hd_share *share)
{
    hd_json_count(json, "rank", rank);
    hd_json_text(json, "host", share->host);
    hd_json_count(json, "threads", share->thread_count);
    json_set(json, "cpus", share->cpus, share->thread_count);
    json_set(json, "numa_nodes", share->numa, share->thread_count);
    hd_json_count(json, "memory_bytes", share->memory);
    hd_json_open(json, "gpus", '[');
    for (const hd_gpu_info *gpu = share->gpus; gpu < share->gpus + share->gpu_count; gpu++) {
        hd_json_open(json, NULL, '{');
        hd_json_count(json, "index", (uint64_t)gpu->ordinal);
        hd_json_text(json, "name", gpu->name);
        hd_json_text(json, "uuid", gpu->uuid);
        hd_json_text(json, "pci", gpu->pci);
        hd_json_count(json, "memory_bytes", gpu->memory);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

void hd_print_shares_json(FILE *file, const void *machine)
{
    const hd_machine *shared = machine;
    hd_json json = {.file = file};
    hd_json_open(&json, NULL, '{');
    hd_json_text(&json, "blas_kernels", hd_blas_kernels());
    hd_json_open(&json, "ranks", '[');
    for (uint32_t rank = 0; rank < shared->size; rank++) {
        hd_json_open(&json, NULL, '{');
        hd_json_share(&json, rank, &shared->shares[rank]);
        hd_json_close(&json, '}');
    }
    hd_json_close(&json, ']');
    hd_json_close(&json, '}');
}

void hd_print_shares(FILE *file, const void *machine)
{
    const hd_machine *shared = machine;
    for (uint32_t rank = 0; rank < shared->size; rank++) {
        const hd_share *share = &shared->shares[rank];
        (void)fprintf(file, "rank %u on %s: %zu thread%s, CPUs ", rank, share->host,
                      share->thread_count, share->thread_count == 1 ? "" : "s");
        print_set(file, share->cpus, share->thread_count);
        (void)fprintf(file, "%s, NUMA nodes ", share->crowded ? " (shared)" : "");
        print_set(file, share->numa, share->thread_count);
        (void)fprintf(file, ", %s for tiles\n", hd_bytes_text(share->memory).text);
        for (const hd_gpu_info *gpu = share->gpus; gpu < share->gpus + share->gpu_count; gpu++)
            (void)fprintf(file, "  GPU %d: %s, %s, %s\n", gpu->ordinal, gpu->name,
                          hd_bytes_text(gpu->memory).text, gpu->pci);
    }
    if (shared->no_gpus.status != HEDDLE_OK)
        (void)fprintf(file, "no GPU on rank %u: %s\n", shared->rank, shared->no_gpus.message);
    (void)fprintf(file, "OpenBLAS kernels: %s\n", hd_blas_kernels());
}
