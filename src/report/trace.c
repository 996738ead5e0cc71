/* The timeline in Chrome's trace format: a process for each rank, and a thread for each lane. */
#include <math.h>

#include "report/report.h"

static void json_microseconds(hd_json *json, const char *key, double nanoseconds)
{
    if (nanoseconds >= 0 && nanoseconds < 0x1p63)
        hd_json_fixed(json, key, (uint64_t)nanoseconds, 3);
    else
        hd_json_number(json, key, nanoseconds / 1e3);
}

static void open_event(hd_json *json, const char *phase, const char *name, uint32_t rank,
                       uint32_t thread)
{
    hd_json_open(json, NULL, '{');
    hd_json_text(json, "ph", phase);
    hd_json_text(json, "name", name);
    hd_json_count(json, "pid", rank);
    hd_json_count(json, "tid", thread);
}

static void close_args_and_event(hd_json *json)
{
    hd_json_close(json, '}');
    hd_json_close(json, '}');
}

static void print_name(hd_json *json, const char *what, uint32_t rank, uint32_t thread,
                       const char *name)
{
    open_event(json, "M", what, rank, thread);
    hd_json_open(json, "args", '{');
    hd_json_text(json, "name", name);
    close_args_and_event(json);
}

static void open_slice(hd_json *json, const hd_event *event, uint32_t thread, const char *name,
                       const char *category)
{
    const double start_ns = round(event->start_s * 1e9);
    open_event(json, "X", name, event->rank, thread);
    hd_json_text(json, "cat", category);
    json_microseconds(json, "ts", start_ns);
    json_microseconds(json, "dur", round((event->start_s + event->length_s) * 1e9) - start_ns);
    hd_json_open(json, "args", '{');
}

static void print_transfer(hd_json *json, const hd_event *event, uint32_t thread)
{
    open_slice(json, event, thread, "send", "transfer");
    hd_json_count(json, "to_rank", event->subject);
    hd_json_count(json, "bytes", (uint64_t)event->bytes);
    close_args_and_event(json);
}

static void print_launch(hd_json *json, const hd_graph *graph, const hd_event *event,
                         uint32_t thread)
{
    const hd_kernel *kernel = &graph->kernels.items[event->subject];
    open_slice(json, event, thread, kernel->id ? kernel->id : kernel->signature->name,
               event->flags & HD_EVENT_PLUMBING ? "data" : "launch");
    hd_json_text(json, "op", kernel->signature->name);
    if (event->predicted_s > 0)
        json_microseconds(json, "predicted_us", round(event->predicted_s * 1e9));
    if (event->flags & HD_EVENT_CRITICAL)
        hd_json_count(json, "critical", 1);
    if (event->flags & HD_EVENT_FAILED)
        hd_json_count(json, "failed", 1);
    close_args_and_event(json);
}

static void print_lanes(hd_json *json, const hd_report *report)
{
    const hd_timeline *timeline = &report->figures->timeline;
    uint32_t thread = 0;
    for (size_t next = 0; next < timeline->events.count;) {
        const hd_event *first = &timeline->events.items[next];
        const size_t count = hd_lane_length(timeline, next);
        print_name(json, "thread_name", first->rank, ++thread, hd_lane_text(first).text);
        for (const hd_event *event = first; event < first + count; event++)
            if (event->kind == HD_ON_NETWORK)
                print_transfer(json, event, thread);
            else
                print_launch(json, report->graph, event, thread);
        next += count;
    }
}

bool hd_print_trace(FILE *file, void *report, hd_error *error)
{
    (void)error;
    const hd_report *run = report;
    hd_json json = {.file = file};
    hd_json_open(&json, NULL, '{');
    hd_json_open(&json, "traceEvents", '[');
    for (uint32_t rank = 0; rank < hd_report_ranks(run); rank++) {
        hd_text name = {""};
        hd_text_add(&name, "rank %u on %s", rank, run->machine->shares[rank].host);
        print_name(&json, "process_name", rank, 0, name.text);
    }
    print_lanes(&json, run);
    for (size_t i = 0; i < run->figures->memory.count; i++) {
        const hd_memory_sample *sample = &run->figures->memory.items[i];
        open_event(&json, "C", "memory", sample->rank, 0);
        json_microseconds(&json, "ts", round(sample->until_s * 1e9));
        hd_json_open(&json, "args", '{');
        hd_json_count(&json, "bytes", (uint64_t)sample->bytes);
        close_args_and_event(&json);
    }
    hd_json_close(&json, ']');
    hd_json_open(&json, "otherData", '{');
    hd_json_text(&json, "version", "heddle " PACKAGE_VERSION);
    hd_json_count(&json, "dropped_events", run->figures->timeline.dropped);
    close_args_and_event(&json);
    return true;
}
