/* The few lines that a person reads after a run. */
#include <inttypes.h>

#include "report/report.h"

enum { MOST_NAMED = 10, MOST_RANKS = 16 };

static void print_run(FILE *file, const hd_report *report)
{
    const hd_figures *figures = report->figures;
    const uint64_t threads = hd_report_totals(report).threads;
    const uint32_t ranks = report->machine->size;
    (void)fprintf(file, "ran %" PRIu64 " launch%s on %u rank%s and %" PRIu64 " thread%s in %s",
                  figures->launches, hd_plural(figures->launches, "es"), ranks,
                  hd_plural(ranks, "s"), threads, hd_plural(threads, "s"),
                  hd_seconds_text(figures->run_s).text);
    if (figures->flops >= 5e7 * figures->run_s && !report->failure)
        (void)fprintf(file, " (%.1f GFLOP/s)", figures->flops / figures->run_s * 1e-9);
    (void)fputc('\n', file);
}

static double idle_share(const hd_report *report, uint32_t rank)
{
    const hd_time_split time = hd_rank_time(report, rank);
    return (time.idle_s + time.data_wait_s) / report->figures->run_s /
           (double)report->machine->shares[rank].thread_count;
}

static void print_rank(FILE *file, const hd_report *report, uint32_t rank, double all_busy_s)
{
    const hd_figures *figures = report->figures;
    const double idle = idle_share(report, rank);
    (void)fprintf(file, "  rank %u on %s: %.3g%% of the work, idle for %s (%.0f%%), peak %s\n",
                  rank, report->machine->shares[rank].host,
                  100 * figures->ranks[rank].busy_s / all_busy_s,
                  hd_seconds_text(idle * figures->run_s).text, 100 * idle,
                  hd_bytes_text(figures->workers[rank].peak_bytes).text);
}

static void print_ranks(FILE *file, const hd_report *report)
{
    const hd_totals totals = hd_report_totals(report);
    const double busy_s = totals.time.compute_s + totals.gpu_busy_s;
    const uint32_t ranks = hd_report_ranks(report);
    uint32_t idlest = 0;
    uint32_t busiest = 0;
    for (uint32_t rank = 0; busy_s > 0 && rank < ranks; rank++) {
        idlest = idle_share(report, rank) > idle_share(report, idlest) ? rank : idlest;
        busiest = idle_share(report, rank) < idle_share(report, busiest) ? rank : busiest;
        if (ranks <= MOST_RANKS)
            print_rank(file, report, rank, busy_s);
    }
    if (busy_s > 0 && ranks > MOST_RANKS) {
        (void)fputs("  the least and the most idle rank (--report has all):\n", file);
        print_rank(file, report, busiest, busy_s);
        print_rank(file, report, idlest, busy_s);
    }
}

static bool has_failed(const hd_kernel_figures *kernel)
{
    return kernel->failed > 0;
}

static bool was_skipped(const hd_kernel_figures *kernel)
{
    return kernel->failed == 0 && kernel->skipped > 0;
}

static void print_kernels(FILE *file, const hd_report *report, const char *heading,
                          bool (*is_chosen)(const hd_kernel_figures *))
{
    size_t count = 0;
    for (size_t i = 0; i < report->graph->kernels.count; i++) {
        const uint32_t kernel = report->order[i];
        const hd_kernel *named = &report->graph->kernels.items[kernel];
        if ((named->id || !named->signature->unlisted) &&
            is_chosen(&report->figures->kernels[kernel]) && ++count <= MOST_NAMED)
            (void)fprintf(file, "%s: %s\n", heading, hd_kernel_text(report->graph, kernel).text);
    }
    if (count > MOST_NAMED)
        (void)fprintf(file, "%s: %zu more (--report has all)\n", heading, count - MOST_NAMED);
}

/* As NumPy nests them: [[1, 2], [3, 4]]. */
static void print_values(FILE *file, const hd_shape *shape, const double *values)
{
    int64_t index[HEDDLE_MAX_DIMS] = {0};
    (void)fputs(" = ", file);
    for (int64_t i = 0, count = hd_shape_size(shape); i < count; i++) {
        (void)fputs(i > 0 ? ", " : "", file);
        for (int axis = shape->ndim; axis-- > 0 && index[axis] == 0;)
            (void)fputc('[', file);
        (void)fprintf(file, "%.7g", values[i]);
        for (int axis = shape->ndim; axis-- > 0 && index[axis] == shape->dim[axis] - 1;)
            (void)fputc(']', file);
        hd_index_next(index, shape, shape->ndim);
    }
}

static void print_files(FILE *file, const hd_report *report)
{
    const hd_graph *graph = report->graph;
    size_t count = 0;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const hd_sink *sink = graph->outputs.items[i].sink;
        const hd_array *array = &graph->arrays.items[graph->outputs.items[i].array];
        if (!sink->path || !sink->is_published || ++count > MOST_NAMED)
            continue;
        (void)fputs("wrote ", file);
        hd_print_plainly(file, sink->path);
        (void)fprintf(file, ": %s %s", hd_shape_text(&array->shape).text,
                      hd_dtype_names[array->dtype]);
        if (hd_is_shown(&array->shape))
            print_values(file, &array->shape, sink->shown);
        (void)fputc('\n', file);
    }
    if (count > MOST_NAMED)
        (void)fprintf(file, "wrote %zu more\n", count - MOST_NAMED);
}

static void print_suggestion(void *file, const char *sentence)
{
    (void)fprintf(file, "hint: %s\n", sentence);
}

void hd_print_summary(FILE *file, const void *report)
{
    const hd_report *run = report;
    for (size_t i = 0; i < run->facts->drops.count; i++) {
        const hd_job_drop *drop = &run->facts->drops.items[i];
        hd_print_plainly(file, drop->path);
        (void)fprintf(file, ": dropped %" PRId64 " row%s with missing values\n", drop->rows,
                      hd_plural((uint64_t)drop->rows, "s"));
    }
    print_run(file, run);
    print_ranks(file, run);
    print_files(file, run);
    if (run->failure) {
        print_kernels(file, run, "failed", has_failed);
        print_kernels(file, run, "skipped", was_skipped);
    }
    hd_suggest(run, print_suggestion, file);
}
