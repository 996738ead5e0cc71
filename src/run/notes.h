/* What a worker tells rank 0 besides its launches. Notes travel among the completions. */
#ifndef HD_RUN_NOTES_H
#define HD_RUN_NOTES_H

#include "plan/commands.h"
#include "run/figures.h"

/* A note is an hd_completion whose ticket is HD_NONE and whose outcome is one of these. */
typedef enum hd_note_kind {
    HD_NOTE_MEMORY, /* `bytes` were in use at most, between the last such note and `end_s` */
    HD_NOTE_SENT,   /* `bytes` went to the rank in `stage` */
    /* A launch of `stage` on the GPU in `lane` had `chain` warps, of which an SM holds `stream`.
     * `on_gpu` says that they were measured. */
    HD_NOTE_WARPS,
    /* A roll call lists the rank's unfinished launches. In the notes that follow it, `lane` of
     * the launches of `stage` are in that state. */
    HD_NOTE_ROLL_CALL,
    HD_NOTE_ON_CPU,
    HD_NOTE_ON_GPU,
    HD_NOTE_AWAITS_STAGE, /* the one in `chain` */
    HD_NOTE_AWAITS_RANK,  /* a tile from the one in `chain` */
    HD_NOTE_AWAITS_TURN
} hd_note_kind;

enum { HD_ROLL_LENGTH = 24 };

/* A rank on which nothing ends calls its roll this often. */
#define HD_ROLL_CALL_SECONDS 0.5

typedef struct hd_roll {
    double called_s; /* on the run's clock */
    uint32_t count;
    hd_completion notes[HD_ROLL_LENGTH];
} hd_roll;

/* A worker's own measurements in one run. Only the pump touches them. */
typedef struct hd_notes {
    bool traces; /* rank 0 keeps a timeline */
    hd_worker_figures figures;
    double clock_offset_s;
    double memory_due_s, roll_due_s;
    uint32_t sends_under_way, receives_under_way;
    double sending_since_s;
} hd_notes;

struct hd_worker;
struct hd_task;

/* Both are collective. The first sets the worker's epoch to rank 0's `epoch_s`, and takes `traces`
 * from there too. The second completes the notes' figures. */
void hd_notes_begin(struct hd_worker *worker, double epoch_s, bool traces);
void hd_notes_end(struct hd_worker *worker, double finished_s);

/* The rest needs the pump's lock. */

/* Adds the notes that are due to the completions. */
void hd_notes_take(struct hd_worker *worker);

/* For a launch that was given to a GPU, before its completion. */
void hd_note_warps(const struct hd_task *task);
void hd_note_send_started(struct hd_task *task);
void hd_note_send_ended(const struct hd_task *task);

void hd_call_roll(const struct hd_worker *worker, hd_roll *roll);

#endif
