/* The one file that makes a checkpoint count: whose it is, how far it got, and which files of tiles
 * belong to it. It is replaced atomically, after those have reached the disk. */
#ifndef HD_RUN_MANIFEST_H
#define HD_RUN_MANIFEST_H

#include "base/error.h"

#define HD_MANIFEST_NAME "heddle.checkpoint"

typedef struct hd_manifest_batch {
    uint32_t batch, ranks;
} hd_manifest_batch;

typedef struct hd_manifest_head {
    char magic[8];
    uint64_t version;
    uint64_t job, inputs, launches; /* hashes */
    uint64_t tile, generation, batch_count, chain_count;
} hd_manifest_head;

typedef struct hd_manifest {
    hd_manifest_head head; /* its generation is 0 where there is no checkpoint */
    hd_manifest_batch *batches;
    uint32_t *steps;
    uint8_t *verdicts;
} hd_manifest;

/* `manifest` starts as zeros, and must be cleared even if this fails. */
bool hd_manifest_read(const char *folder, hd_manifest *manifest, hd_error *error);
bool hd_manifest_write(const char *folder, hd_manifest *manifest, hd_error *error);
void hd_manifest_remove(const char *folder, const hd_manifest *manifest);
void hd_manifest_clear(hd_manifest *manifest);

#endif
