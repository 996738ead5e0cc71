/* Taking a checkpoint's folder into use, and leaving it. Nothing in it changes until all that is
 * there has passed its checks. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/pages.h"
#include "base/paths.h"
#include "graph/check.h"
#include "run/checkpoint.h"
#include "run/fingerprint.h"

static bool claim_folder(hd_checkpoint *checkpoint, hd_error *error)
{
    char inside[PATH_MAX + 2];
    (void)snprintf(inside, sizeof inside, "%s/.", checkpoint->folder);
    if (!hd_make_folders_above(inside) ||
        (checkpoint->claim = open(checkpoint->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return hd_invalid(error, "cannot keep checkpoints in %s: %s", checkpoint->folder,
                          strerror(errno));
    /* Some shared file systems have no locks. */
    if (flock(checkpoint->claim, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return hd_invalid(error, "another run is keeping its checkpoints in %s",
                          checkpoint->folder);
    return true;
}

static bool refuse(const hd_checkpoint *checkpoint, const char *reason, hd_error *error)
{
    return hd_invalid(error,
                      "the checkpoint in %s %s; to start afresh, use another folder or empty it",
                      checkpoint->folder, reason);
}

static bool read_manifest(hd_checkpoint *checkpoint, const hd_settings *settings, uint64_t inputs,
                          hd_error *error)
{
    hd_manifest_head *head = &checkpoint->manifest.head;
    if (access(checkpoint->folder, W_OK | X_OK) != 0)
        return hd_invalid(error,
                          "cannot keep checkpoints in %s: %s; all nodes must share the folder",
                          checkpoint->folder, strerror(errno));
    if (!hd_manifest_read(checkpoint->folder, &checkpoint->manifest, error))
        return false;
    if (head->generation == 0)
        *head = (hd_manifest_head){.job = checkpoint->vault.job, .inputs = inputs};
    if (head->job != checkpoint->vault.job)
        return refuse(checkpoint, "is from another job, or from other params", error);
    if (head->inputs != inputs)
        return refuse(checkpoint, "was made before the job's inputs changed", error);
    if (head->tile && settings->tile && head->tile != settings->tile)
        return refuse(checkpoint, "was made with another tile size", error);
    return true;
}

bool hd_checkpoint_open(hd_machine *machine, const hd_settings *settings, const hd_graph *graph,
                        hd_checkpoint **checkpoint, int64_t *tile, hd_error *error)
{
    hd_checkpoint *made = *checkpoint = calloc(1, sizeof *made);
    uint64_t inputs = 0;
    if (made) {
        (void)snprintf(made->folder, sizeof made->folder, "%s", settings->checkpoint);
        made->claim = -1;
        made->ranks = machine->size;
        made->interval_s = settings->checkpoint_interval;
        made->vault = (hd_vault){made->folder, hd_graph_hash(graph), machine->rank,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
    }
    const bool claimed =
        made ? machine->rank > 0 || claim_folder(made, error) : hd_out_of_memory(error);
    if (!hd_machine_agree(machine, claimed, error) || !claimed ||
        !hd_hash_inputs(machine, graph, &inputs, error) ||
        !hd_machine_agree(machine, read_manifest(made, settings, inputs, error), error))
        return false;
    uint64_t generation = made->manifest.head.generation;
    hd_machine_broadcast(machine, &generation, sizeof generation);
    if (generation > 0)
        *tile = (int64_t)made->manifest.head.tile;
    return hd_machine_agree(
        machine,
        generation == made->manifest.head.generation ||
            hd_invalid(error,
                       "it does not see the checkpoint that rank 0 sees in %s; all "
                       "nodes must share the folder",
                       made->folder),
        error);
}

static bool match_program(hd_checkpoint *checkpoint, const hd_program *program, hd_error *error)
{
    hd_manifest *manifest = &checkpoint->manifest;
    uint64_t launches = manifest->head.launches;
    if (checkpoint->vault.rank == 0 && !hd_hash_launches(program, &launches, error))
        return false;
    if (manifest->head.generation > 0)
        return (launches == manifest->head.launches &&
                manifest->head.chain_count == program->own_chains) ||
               refuse(checkpoint,
                      "was made with settings or a version of heddle that cut the job into other "
                      "launches",
                      error);
    manifest->head.launches = launches;
    manifest->head.tile = (uint64_t)program->tile;
    manifest->head.chain_count = program->own_chains;
    manifest->steps = hd_table(program->own_chains, sizeof *manifest->steps);
    manifest->verdicts = hd_table(program->own_chains, sizeof *manifest->verdicts);
    return (manifest->steps && manifest->verdicts) || hd_out_of_memory(error);
}

static bool list_tiles(hd_checkpoint *checkpoint, const hd_program *program, hd_error *error)
{
    const hd_manifest *manifest = &checkpoint->manifest;
    hd_vault *vault = &checkpoint->vault;
    hd_recovery *recovery = &checkpoint->recovery;
    vault->tile_bytes = program->tile_bytes.items;
    vault->tile_count = program->tile_bytes.count;
    vault->saved = hd_table(vault->tile_count, sizeof *vault->saved);
    recovery->batch_of = hd_table(vault->tile_count, sizeof *recovery->batch_of);
    if (!vault->saved || !recovery->batch_of ||
        !hd_vector_reserve(&recovery->batches, manifest->head.batch_count))
        return hd_out_of_memory(error);
    for (size_t i = 0; i < manifest->head.batch_count; i++) {
        recovery->batches.items[recovery->batches.count++] = manifest->batches[i].batch;
        for (uint32_t rank = 0; rank < manifest->batches[i].ranks; rank++)
            if (!hd_vault_list(vault, manifest->batches[i].batch, rank, error))
                return false;
    }
    for (size_t tile = 0; manifest->head.batch_count && tile < vault->tile_count; tile++)
        recovery->batch_of[tile] = vault->saved[tile].batch;
    recovery->generation = (uint32_t)manifest->head.generation;
    recovery->steps = manifest->steps;
    recovery->verdicts = manifest->verdicts;
    return true;
}

/* The ranks share the reading. */
static bool verify_tiles(const hd_checkpoint *checkpoint, hd_error *error)
{
    const hd_vault *vault = &checkpoint->vault;
    HD_VECTOR(char) buffer = {0};
    bool ok = true;
    for (uint32_t tile = vault->rank; ok && tile < vault->tile_count; tile += checkpoint->ranks)
        if (vault->saved[tile].batch)
            ok = hd_vector_reserve(&buffer, vault->tile_bytes[tile] + 1)
                     ? hd_vault_restore(vault, tile, buffer.items, error)
                     : hd_out_of_memory(error);
    free(buffer.items);
    return ok;
}

static void sweep(const hd_checkpoint *checkpoint, size_t kept_count)
{
    uint32_t *kept = hd_table(kept_count, sizeof *kept);
    for (size_t i = 0; kept && i < kept_count; i++)
        kept[i] = checkpoint->manifest.batches[i].batch;
    if (kept)
        hd_vault_sweep(&checkpoint->vault, kept, kept_count, HD_NONE);
    free(kept);
}

/* In a folder such as /tmp, checkpoints would seem to work until the first was needed. */
static bool is_shared(const hd_checkpoint *checkpoint, hd_machine *machine, hd_error *error)
{
    if (machine->size == 1)
        return true;
    const double now = hd_now();
    uint32_t token = (uint32_t)hd_hash(0, &now, sizeof now);
    hd_machine_broadcast(machine, &token, sizeof token);
    const bool is_root = machine->rank == 0;
    return hd_machine_agree(machine, !is_root || hd_vault_probe(&checkpoint->vault, token, error),
                            error) &&
           hd_machine_agree(machine, is_root || hd_vault_probe(&checkpoint->vault, token, error),
                            error);
}

bool hd_checkpoint_join(hd_checkpoint *checkpoint, hd_worker *worker, hd_program *program,
                        hd_error *error)
{
    hd_machine *machine = worker->crew->machine;
    checkpoint->worker = worker;
    program->keepers.ignores_usr1 = true;
    if (!hd_machine_agree(machine, match_program(checkpoint, program, error), error))
        return false;
    const bool ok = list_tiles(checkpoint, program, error) && verify_tiles(checkpoint, error) &&
                    (hd_add_checkpoint_stages(checkpoint, program) || hd_out_of_memory(error));
    checkpoint->is_ours = hd_machine_agree(machine, ok, error);
    const bool is_usable = checkpoint->is_ours && is_shared(checkpoint, machine, error);
    /* A killed run leaves files of the checkpoint that it was making. */
    if (checkpoint->is_ours && machine->rank == 0)
        sweep(checkpoint, checkpoint->manifest.head.batch_count);
    checkpoint->cut_s = hd_now();
    return is_usable;
}

void hd_checkpoint_close(hd_checkpoint *checkpoint, bool has_finished)
{
    if (!checkpoint)
        return;
    if (checkpoint->is_ours && checkpoint->vault.rank == 0) {
        if (has_finished)
            hd_manifest_remove(checkpoint->folder, &checkpoint->manifest);
        sweep(checkpoint, has_finished ? 0 : checkpoint->manifest.head.batch_count);
    }
    if (checkpoint->claim >= 0)
        close(checkpoint->claim);
    hd_vault_clear(&checkpoint->vault);
    hd_manifest_clear(&checkpoint->manifest);
    free(checkpoint->recovery.batches.items);
    free(checkpoint->recovery.batch_of);
    free(checkpoint);
}
