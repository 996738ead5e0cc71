/* The stream of commands that the coordinator gives each node, and what comes back.
 *
 * Commands name a node's tiles by slot. The coordinator hands out slots, so a worker finds a tile
 * by indexing. A command depends only on commands that were issued before it, on any node; so a
 * worker that reserves memory in stream order cannot deadlock. */
#ifndef HD_PLAN_COMMANDS_H
#define HD_PLAN_COMMANDS_H

#include <stdint.h>

#include "base/vector.h"

typedef enum hd_command_kind {
    HD_RESERVE, /* gives a slot room for a tile */
    HD_KEEP,    /* the same for a kept tile, in a slot that no other has had */
    HD_FREE,    /* ends a slot, once the earlier commands that use it are done */
    HD_LAUNCH,
    HD_SEND,
    HD_SIGNAL, /* a send that only tells that the tile is written */
    HD_RECEIVE /* the n-th from a peer matches that peer's n-th send or signal to this node */
} hd_command_kind;

/* On a launch's slot: an HD_FREE that takes effect with the launch, which may so reuse it. */
#define HD_LAST_USE (1U << 31)

/* Every command but a launch. */
typedef struct hd_slot_command {
    uint32_t kind, slot;
    uint32_t subject; /* the peer; or the tile to reserve room for, HD_NONE for a signal */
} hd_slot_command;

typedef struct hd_launch_command {
    uint32_t kind;
    uint32_t ticket; /* comes back in the completion */
    uint32_t priority;
    uint32_t stage, chain, step;
    uint32_t read_count, write_count;
    uint32_t slots[]; /* the reads', then the writes' */
} hd_launch_command;

/* Commands one after another, as words. */
typedef HD_VECTOR(uint32_t) hd_stream;

#define HD_WORDS(type) (sizeof(type) / sizeof(uint32_t))

static inline size_t hd_command_words(const uint32_t *command)
{
    const hd_launch_command *launch = (const hd_launch_command *)command;
    return *command == HD_LAUNCH
               ? HD_WORDS(hd_launch_command) + launch->read_count + launch->write_count
               : HD_WORDS(hd_slot_command);
}

/* A busy thread pumps this often, and a worker reports this often, so both go in batches. */
#define HD_BATCH_SECONDS 20e-6
/* An idle thread counts as starving, and sleeps, after this long. */
#define HD_PATIENCE_SECONDS 200e-6

typedef enum hd_outcome {
    HD_RAN,
    HD_RAN_AND_SAID_NO, /* see HD_STAGE_DECIDES */
    HD_FAILED,
    HD_SKIPPED, /* something that it needs has failed, or the run has */
    HD_REUSED   /* an earlier run has left its result */
} hd_outcome;

typedef struct hd_completion {
    uint32_t ticket, stage; /* the ticket is HD_NONE in a note: see run/notes.h */
    union {
        uint32_t chain;
        float bytes;
    };
    uint16_t lane; /* the thread or the GPU */
    uint8_t on_gpu : 1, stream : 7;
    uint8_t outcome;       /* an hd_outcome */
    double start_s, end_s; /* since the run began */
} hd_completion;

#endif
