/* The page is page/'s files around four blocks of data: the JSON report, names, and the packed
 * graph and timeline. page/data.js reads them. */
#include <math.h>
#include <stdlib.h>

#include "report/packing.h"
#include "report/page_source.h"
#include "report/report.h"

/* The packed graph has all kernels, and the JSON report only this many. */
enum { DETAILED_KERNELS = 5000 };

static void print_lines(FILE *file, const char *const *lines)
{
    while (*lines)
        (void)fputs(*lines++, file);
}

static void open_block(FILE *file, const char *id)
{
    (void)fprintf(file, "<script type=\"text/plain\" id=\"%s-data\">", id);
}

static void close_block(FILE *file)
{
    (void)fputs("</script>\n", file);
}

typedef HD_VECTOR(const hd_signature *) op_list;

static size_t place_of(const op_list *ops, const hd_signature *signature)
{
    size_t place = 0;
    while (place < ops->count && ops->items[place] != signature)
        place++;
    return place;
}

static bool list_ops(const hd_graph *graph, op_list *ops)
{
    for (size_t i = 0; i < graph->kernels.count; i++) {
        const hd_signature *signature = graph->kernels.items[i].signature;
        if (place_of(ops, signature) == ops->count && !hd_vector_push(ops, signature))
            return false;
    }
    return true;
}

static void print_lanes(hd_json *json, const hd_timeline *timeline)
{
    static const char *const kinds[] = {"cpu", "gpu", "network"};
    hd_json_open(json, "lanes", '[');
    for (size_t next = 0, count = 0; next < timeline->events.count; next += count) {
        const hd_event *first = &timeline->events.items[next];
        count = hd_lane_length(timeline, next);
        hd_json_open(json, NULL, '{');
        hd_json_count(json, "rank", first->rank);
        hd_json_text(json, "kind", kinds[first->kind]);
        hd_json_text(json, "name", hd_lane_text(first).text);
        hd_json_count(json, "count", count);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

static void print_names(hd_json *json, const hd_report *report, const op_list *ops)
{
    hd_json_open(json, NULL, '{');
    hd_json_count(json, "dropped", report->figures->timeline.dropped);
    print_lanes(json, &report->figures->timeline);
    hd_json_open(json, "ops", '[');
    for (size_t i = 0; i < ops->count; i++)
        hd_json_text(json, NULL, ops->items[i]->name);
    hd_json_close(json, ']');
    hd_json_open(json, "ids", '[');
    for (size_t i = 0; i < report->graph->kernels.count; i++) {
        const char *id = report->graph->kernels.items[i].id;
        hd_json_text(json, NULL, id ? id : "");
    }
    hd_json_close(json, ']');
    hd_json_close(json, '}');
}

/* For each kernel, in dependency order: its number, op, outcome and dependencies. */
static void pack_graph(hd_packer *packer, const hd_report *report, const op_list *ops)
{
    for (size_t i = 0; i < report->graph->kernels.count; i++) {
        const uint32_t number = report->order[i];
        const hd_kernel *kernel = &report->graph->kernels.items[number];
        const hd_kernel_figures *figures = report->figures->kernels;
        hd_pack(packer, number);
        hd_pack(packer, place_of(ops, kernel->signature));
        hd_pack(packer, !figures || hd_kernel_is_whole(&figures[number])
                            ? 0
                            : (figures[number].failed ? 1 : 2));
        hd_pack(packer, hd_dependency_count(kernel));
        for (uint32_t edge = 0; edge < hd_dependency_count(kernel); edge++)
            hd_pack(packer, hd_dependency(report->graph, kernel, edge));
    }
    hd_pack_end(packer);
}

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)(fmax(seconds, 0) * 1e9 + 0.5);
}

/* For each event, lane by lane: its start after the one before, its length, its subject and flags,
 * and its predicted length or its bytes. */
static void pack_timeline(hd_packer *packer, const hd_timeline *timeline)
{
    for (size_t next = 0; next < timeline->events.count;) {
        uint64_t last_ns = 0;
        for (const size_t end = next + hd_lane_length(timeline, next); next < end; next++) {
            const hd_event *event = &timeline->events.items[next];
            const uint64_t start_ns = nanoseconds(event->start_s);
            hd_pack(packer, start_ns - last_ns);
            hd_pack(packer, nanoseconds(event->length_s));
            hd_pack(packer, (uint64_t)event->subject << 3 | event->flags);
            hd_pack(packer, event->kind == HD_ON_NETWORK ? (uint64_t)event->bytes
                                                         : nanoseconds(event->predicted_s));
            last_ns = start_ns;
        }
    }
    hd_pack_end(packer);
}

bool hd_print_page(FILE *file, void *report, hd_error *error)
{
    const hd_report *run = report;
    op_list ops = {0};
    if (!list_ops(run->graph, &ops)) {
        free(ops.items);
        return hd_out_of_memory(error);
    }
    print_lines(file, hd_page_head);
    open_block(file, "report");
    hd_json_report(&(hd_json){.file = file}, run, DETAILED_KERNELS);
    close_block(file);
    open_block(file, "names");
    print_names(&(hd_json){.file = file, .is_dense = true}, run, &ops);
    close_block(file);
    open_block(file, "graph");
    pack_graph(&(hd_packer){.file = file}, run, &ops);
    close_block(file);
    open_block(file, "timeline");
    pack_timeline(&(hd_packer){.file = file}, &run->figures->timeline);
    close_block(file);
    print_lines(file, hd_page_tail);
    free(ops.items);
    return true;
}
