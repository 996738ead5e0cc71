#include "run/timeline.h"

#include <stdlib.h>

#include "base/pages.h"
#include "run/topology.h"

/* Transfers beyond this many at once share the last lane. */
enum { NETWORK_LANES = 16 };

void hd_timeline_add(hd_timeline *timeline, uint32_t rank, const hd_completion *done,
                     double predicted_s)
{
    const bool is_launch = done->ticket != HD_NONE;
    /* A little short, so that rounding cannot make it overlap the next. */
    const hd_event event = {.start_s = done->start_s,
                            .length_s = (float)((done->end_s - done->start_s) * (1 - 1e-7)),
                            .predicted_s = (float)predicted_s,
                            .subject = done->stage,
                            .chain = done->chain,
                            .rank = rank,
                            .lane = (uint16_t)(done->lane + HD_MAX_GPUS * done->stream),
                            .kind = is_launch ? done->on_gpu : HD_ON_NETWORK,
                            .flags = is_launch && done->outcome == HD_FAILED ? HD_EVENT_FAILED : 0};
    if (timeline->events.count == HD_MOST_EVENTS || !hd_vector_push(&timeline->events, event))
        timeline->dropped++;
}

#define COMPARE(field)                                                                             \
    if (a->field != b->field)                                                                      \
    return a->field < b->field ? -1 : 1

/* A launch reads only from earlier stages and chains, so this order respects dependencies. */
static int compare_in_program(const void *left, const void *right)
{
    const hd_event *a = left;
    const hd_event *b = right;
    COMPARE(subject);
    COMPARE(chain);
    COMPARE(start_s);
    return 0;
}

static int compare_in_lanes(const void *left, const void *right)
{
    const hd_event *a = left;
    const hd_event *b = right;
    COMPARE(rank);
    COMPARE(kind);
    COMPARE(lane);
    COMPARE(start_s);
    return 0;
}

/* The longest chain of launches up to a tile. All zeros is an empty one. */
typedef struct path {
    double seconds;
    uint32_t end; /* 1 + its last event */
} path;

static path longest_before(const hd_launch *launch, uint32_t step, const path *tiles)
{
    path longest = step > 0 && launch->write_count ? tiles[launch->writes[0].id] : (path){0};
    for (uint32_t i = 0; i < launch->read_count; i++)
        if (tiles[launch->reads[i].id].seconds > longest.seconds)
            longest = tiles[launch->reads[i].id];
    return longest;
}

static double mark_longest(hd_timeline *timeline, const hd_program *program, hd_launch *launch,
                           path *tiles, uint32_t *before)
{
    hd_event *events = timeline->events.items;
    const hd_event *last = NULL;
    path longest = {0};
    for (uint32_t i = 0, step = 0; i < timeline->events.count; i++) {
        const hd_event *event = &events[i];
        if (event->kind == HD_ON_NETWORK)
            continue;
        /* A source's one step can run several times. */
        const bool goes_on = last && last->subject == event->subject && last->chain == event->chain;
        step = goes_on ? HD_MIN(step + 1, launch->steps - 1) : 0;
        last = event;
        hd_stage_describe(&program->stages.items[event->subject], event->chain, step, launch);
        const path earlier = longest_before(launch, step, tiles);
        const path own = {earlier.seconds + event->length_s, i + 1};
        before[i] = earlier.end;
        for (uint32_t write = 0; write < launch->write_count; write++)
            tiles[launch->writes[write].id] = own;
        longest = own.seconds > longest.seconds ? own : longest;
    }
    for (uint32_t end = longest.end; end > 0; end = before[end - 1])
        events[end - 1].flags |= HD_EVENT_CRITICAL;
    return longest.seconds;
}

static double mark_critical_path(hd_timeline *timeline, const hd_program *program)
{
    qsort(timeline->events.items, timeline->events.count, sizeof(hd_event), compare_in_program);
    hd_launch launch = {0};
    path *tiles = hd_table(program->tile_bytes.count, sizeof *tiles);
    uint32_t *before = hd_table(timeline->events.count, sizeof *before);
    const double seconds = tiles && before && hd_launch_init(&launch, program->most_tiles)
                               ? mark_longest(timeline, program, &launch, tiles, before)
                               : 0;
    hd_launch_clear(&launch);
    free(before);
    free(tiles);
    return seconds;
}

/* For one rank's transfers, in the order of their starts. */
static void spread_over_lanes(hd_event *transfers, size_t count)
{
    double free_s[NETWORK_LANES] = {0};
    for (hd_event *event = transfers; event < transfers + count; event++) {
        while (event->lane + 1 < NETWORK_LANES && free_s[event->lane] > event->start_s)
            event->lane++;
        free_s[event->lane] = event->start_s + event->length_s;
    }
    qsort(transfers, count, sizeof *transfers, compare_in_lanes);
}

double hd_timeline_settle(hd_timeline *timeline, const hd_program *program)
{
    hd_event *events = timeline->events.items;
    const size_t count = timeline->events.count;
    if (count == 0)
        return 0;
    const double path_s = timeline->dropped ? 0 : mark_critical_path(timeline, program);
    for (hd_event *event = events; event < events + count; event++)
        if (event->kind != HD_ON_NETWORK) {
            const hd_stage *stage = &program->stages.items[event->subject];
            event->subject = stage->kernel;
            event->flags |= stage->flags & HD_STAGE_PLUMBING ? HD_EVENT_PLUMBING : 0;
        }
    qsort(events, count, sizeof *events, compare_in_lanes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = first + hd_lane_length(timeline, first);
        if (events[first].kind == HD_ON_NETWORK)
            spread_over_lanes(events + first, end - first);
    }
    return path_s;
}

size_t hd_lane_length(const hd_timeline *timeline, size_t first)
{
    const hd_event *events = timeline->events.items;
    size_t end = first;
    while (end < timeline->events.count && events[end].rank == events[first].rank &&
           events[end].kind == events[first].kind && events[end].lane == events[first].lane)
        end++;
    return end - first;
}

hd_text hd_lane_text(const hd_event *event)
{
    hd_text text = {""};
    if (event->kind == HD_ON_CPU)
        hd_text_add(&text, "core %u", event->lane);
    else if (event->kind == HD_ON_GPU)
        hd_text_add(&text, "GPU %u stream %u", event->lane % HD_MAX_GPUS,
                    event->lane / HD_MAX_GPUS);
    else
        hd_text_add(&text, "sends %u", event->lane);
    return text;
}
