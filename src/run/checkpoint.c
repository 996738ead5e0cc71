#include "run/checkpoint.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/pages.h"

/* By default, saving takes at most a twentieth of the run. */
#define LEAST_INTERVAL_SECONDS 60.0
#define INTERVAL_OVER_SAVING 20.0

/* These routines see a tile as bytes. */
static const hd_layout as_bytes = {.tile_count = 1};

static const hd_task *task_of(const hd_call *call)
{
    return call->owner;
}

static hd_checkpoint *checkpoint_of(const hd_call *call)
{
    return *(hd_checkpoint *const *)call->params;
}

/* It is the run's failure and no kernel's, even where the run keeps going. */
static bool settle(const hd_call *call, bool ok, const hd_error *error)
{
    if (!ok)
        hd_worker_fail(checkpoint_of(call)->worker, error);
    return ok;
}

static bool save(const hd_call *call, hd_error *error)
{
    hd_checkpoint *checkpoint = checkpoint_of(call);
    const void *data = call->in_count ? call->in[0].data : call->out[0].data;
    const uint32_t batch = task_of(call)->launch.step;
    return settle(
        call, hd_vault_save(&checkpoint->vault, batch, task_of(call)->launch.chain, data, error),
        error);
}

static bool restore(const hd_call *call, hd_error *error)
{
    return settle(call,
                  hd_vault_restore(&checkpoint_of(call)->vault, task_of(call)->launch.chain,
                                   call->out[0].data, error),
                  error);
}

static bool seal(const hd_call *call, hd_error *error)
{
    hd_vault *vault = &checkpoint_of(call)->vault;
    return settle(call,
                  hd_vault_seal(vault, hd_batch(task_of(call)->launch.step, false), error) &&
                      hd_vault_seal(vault, hd_batch(task_of(call)->launch.step, true), error),
                  error);
}

static void describe_save(const void *params, uint32_t tile, uint32_t batch, hd_launch *launch)
{
    static const hd_routine routine = {.name = "save", .cpu = save};
    (void)params;
    launch->routine = &routine;
    (batch == hd_batch(batch / 2, true) ? hd_launch_write
                                        : hd_launch_read)(launch, (hd_tile){&as_bytes, tile, 0});
}

static void describe_restore(const void *params, uint32_t tile, uint32_t step, hd_launch *launch)
{
    static const hd_routine routine = {.name = "restore", .cpu = restore};
    (void)params;
    (void)step;
    launch->routine = &routine;
    hd_launch_write(launch, (hd_tile){&as_bytes, tile, 0});
}

static void describe_seal(const void *params, uint32_t rank, uint32_t generation, hd_launch *launch)
{
    static const hd_routine routine = {.name = "seal", .cpu = seal};
    (void)params;
    launch->routine = &routine;
    (void)generation;
    launch->rank = rank;
}

bool hd_add_checkpoint_stages(hd_checkpoint *checkpoint, hd_program *program)
{
    hd_rule *const rules[] = {describe_save, describe_restore, describe_seal};
    uint32_t *const numbers[] = {&checkpoint->recovery.save_stage,
                                 &checkpoint->recovery.restore_stage,
                                 &checkpoint->recovery.seal_stage};
    const void *params = hd_arena_copy(&program->arena, &checkpoint, sizeof(void *));
    for (size_t i = 0; params && i < HD_COUNT(rules); i++) {
        *numbers[i] = (uint32_t)program->stages.count;
        const hd_stage stage = {rules[i],
                                params,
                                .guard = HD_NONE,
                                .flags = HD_STAGE_PLUMBING,
                                .priority = HD_NORMAL,
                                .device = HD_DEVICE_CPU};
        if (!hd_vector_push(&program->stages, stage))
            return false;
    }
    return params != NULL;
}

static bool record(hd_checkpoint *checkpoint, hd_error *error)
{
    const hd_recovery *recovery = &checkpoint->recovery;
    const hd_manifest *last = &checkpoint->manifest;
    hd_manifest next = *last;
    next.head.generation = recovery->generation;
    next.head.batch_count = recovery->batches.count;
    next.batches = hd_table(recovery->batches.count, sizeof *next.batches);
    if (!next.batches)
        return hd_out_of_memory(error);
    for (size_t i = 0; i < recovery->batches.count; i++) {
        next.batches[i] = (hd_manifest_batch){recovery->batches.items[i], checkpoint->ranks};
        for (size_t old = 0; old < last->head.batch_count; old++)
            if (last->batches[old].batch == next.batches[i].batch)
                next.batches[i] = last->batches[old];
    }
    const bool ok = hd_manifest_write(checkpoint->folder, &next, error);
    free(ok ? last->batches : next.batches);
    if (ok) {
        checkpoint->manifest = next;
        hd_vault_sweep(&checkpoint->vault, recovery->batches.items, recovery->batches.count,
                       hd_batch(recovery->generation + 1, false));
    }
    return ok;
}

static bool conclude(hd_checkpoint *checkpoint, hd_error *error)
{
    if (!record(checkpoint, error))
        return false;
    checkpoint->recovery.phase = HD_UNCUT;
    checkpoint->saving_s = hd_now() - checkpoint->cut_s;
    checkpoint->cut_s += checkpoint->saving_s;
    if (checkpoint->recovery.is_last)
        hd_error_set(error, HEDDLE_STOPPED,
                     "stopped with a checkpoint in %s; the same command resumes",
                     checkpoint->folder);
    return !checkpoint->recovery.is_last;
}

static bool is_due(const hd_checkpoint *checkpoint)
{
    const double interval_s =
        checkpoint->interval_s > 0
            ? checkpoint->interval_s
            : fmax(LEAST_INTERVAL_SECONDS, INTERVAL_OVER_SAVING * checkpoint->saving_s);
    return hd_now() > checkpoint->cut_s + interval_s;
}

bool hd_checkpoint_tend(hd_checkpoint *checkpoint, hd_planner *planner, bool is_asked_to_stop)
{
    hd_recovery *recovery = &checkpoint->recovery;
    hd_error error;
    bool ok = recovery->phase != HD_SEALED || conclude(checkpoint, &error);
    if (ok && recovery->phase == HD_SPOILED && is_asked_to_stop)
        ok = hd_fail(&error, "interrupted; after a kernel's failure there are no new checkpoints");
    const bool cuts = ok && recovery->phase == HD_UNCUT && !hd_planner_is_through(planner) &&
                      (is_asked_to_stop || is_due(checkpoint));
    if (cuts) {
        checkpoint->cut_s = hd_now();
        ok = hd_planner_cut(planner, is_asked_to_stop, &error);
    }
    /* Whatever is planned from here on, the last checkpoint would have to wait for. */
    recovery->is_paused = is_asked_to_stop;
    if (!ok)
        hd_worker_fail(checkpoint->worker, &error);
    return ok && cuts;
}
