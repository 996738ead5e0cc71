/* A checkpoint's files of tiles: one for each batch and rank. docs/clusters.md has the format. */
#ifndef HD_RUN_VAULT_H
#define HD_RUN_VAULT_H

#include <limits.h>
#include <pthread.h>

#include "base/error.h"
#include "base/vector.h"

enum { HD_CHECKPOINT_VERSION = 1 };

typedef struct hd_vault_entry {
    uint64_t tile, offset, bytes, hash;
} hd_vault_entry;

typedef struct hd_vault_file {
    uint32_t batch;
    int descriptor;
    uint64_t end;
    HD_VECTOR(hd_vault_entry) entries;
} hd_vault_file;

typedef struct hd_saved_tile {
    uint32_t batch, rank; /* the batch is 0 where it is not saved */
    uint64_t offset, hash;
} hd_saved_tile;

typedef struct hd_vault {
    const char *folder;
    uint64_t job; /* part of each file's name */
    uint32_t rank;
    const uint64_t *tile_bytes;
    size_t tile_count;

    pthread_mutex_t lock;
    HD_VECTOR(hd_vault_file) unsealed;
    hd_saved_tile *saved; /* by earlier runs, for each tile */
} hd_vault;

void hd_vault_clear(hd_vault *vault);

/* Threads may call these three at the same time. */
bool hd_vault_save(hd_vault *vault, uint32_t batch, uint32_t tile, const void *data,
                   hd_error *error);
/* Ends this rank's file of the batch, and has it reach the disk. */
bool hd_vault_seal(hd_vault *vault, uint32_t batch, hd_error *error);
bool hd_vault_restore(const hd_vault *vault, uint32_t tile, void *data, hd_error *error);

/* Notes the tiles of a sealed file in `saved`, over those of earlier batches. */
bool hd_vault_list(hd_vault *vault, uint32_t batch, uint32_t rank, hd_error *error);

/* Rank 0 makes an empty file that a sweep removes, and the other ranks look for it. */
bool hd_vault_probe(const hd_vault *vault, uint32_t token, hd_error *error);

/* Removes this job's files, but for those of `kept` batches and of batches from `first_kept` on. */
void hd_vault_sweep(const hd_vault *vault, const uint32_t *kept, size_t count, uint32_t first_kept);

#endif
