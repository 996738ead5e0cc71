/* Every launch and transfer of a run, which rank 0 keeps for a trace or a page. */
#ifndef HD_RUN_TIMELINE_H
#define HD_RUN_TIMELINE_H

#include "ops/program.h"
#include "plan/commands.h"

/* 256 MiB. Later events are only counted. */
enum { HD_MOST_EVENTS = 1 << 23 };

typedef enum hd_event_kind { HD_ON_CPU, HD_ON_GPU, HD_ON_NETWORK } hd_event_kind;

enum { HD_EVENT_FAILED = 1, HD_EVENT_CRITICAL = 2, HD_EVENT_PLUMBING = 4 };

typedef struct hd_event {
    double start_s;
    float length_s, predicted_s;
    uint32_t subject; /* a launch's stage, and once settled its kernel; or the rank sent to */
    union {
        uint32_t chain;
        float bytes;
    };
    uint32_t rank;
    uint16_t lane; /* the thread; or the GPU + HD_MAX_GPUS × its stream */
    uint8_t kind;  /* an hd_event_kind */
    uint8_t flags;
} hd_event;

/* All zeros is empty. */
typedef struct hd_timeline {
    HD_VECTOR(hd_event) events;
    uint64_t dropped;
} hd_timeline;

/* Takes a launch that has run, or a note of a transfer. */
void hd_timeline_add(hd_timeline *timeline, uint32_t rank, const hd_completion *done,
                     double predicted_s);

/* Marks the longest chain of dependent launches, by their measured times, and gives its length;
 * 0 where events or memory are lacking. Then sorts the events by rank, kind, lane and start.
 * Transfers get lanes on which they do not overlap. */
double hd_timeline_settle(hd_timeline *timeline, const hd_program *program);

/* In a settled timeline: how many events from `first` on share its lane. */
size_t hd_lane_length(const hd_timeline *timeline, size_t first);

/* "core 3" */
hd_text hd_lane_text(const hd_event *event);

#endif
