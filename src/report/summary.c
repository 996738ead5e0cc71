/* The few lines that a person reads after a run. */
#include <inttypes.h>

#include "report/report.h"

enum { FILES_NAMED = 10 };

/* A shorter run is not worth tuning. */
#define WORTH_TUNING_SECONDS 0.1

static uint64_t count_threads(const hd_machine *machine)
{
    uint64_t threads = 0;
    for (uint32_t rank = 0; rank < machine->size; rank++)
        threads += machine->shares[rank].thread_count;
    return threads;
}

size_t hd_suggest(const hd_report *report, hd_text suggestions[HD_MOST_SUGGESTIONS])
{
    const hd_figures *figures = report->figures;
    if (report->failure || figures->run_s < WORTH_TUNING_SECONDS || figures->launches == 0)
        return 0;
    const uint64_t threads = count_threads(report->machine);
    double busy_s = 0;
    for (uint32_t rank = 0; rank < report->machine->size; rank++)
        busy_s += figures->ranks[rank].busy_s;
    const double mean_us = busy_s / (double)figures->launches * 1e6;
    if (busy_s > figures->run_s * (double)threads / 2)
        return 0;
    suggestions[0] = (hd_text){""};
    if (mean_us < 5)
        hd_text_add(suggestions,
                    "Launches average %.2g us, so scheduling takes most of the time: use a larger "
                    "--tile, or fewer and larger kernels.",
                    mean_us);
    else if (figures->launches < threads)
        hd_text_add(suggestions,
                    "There are fewer launches (%" PRIu64 ") than threads (%" PRIu64
                    "): use a smaller --tile, or fewer ranks or threads.",
                    figures->launches, threads);
    return suggestions[0].text[0] != '\0';
}

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void print_files(FILE *file, const hd_graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const hd_output *output = &graph->outputs.items[i];
        const hd_array *array = &graph->arrays.items[output->array];
        if (output->sink->path && ++count <= FILES_NAMED)
            (void)fprintf(file, "wrote %s: %s %s\n", output->sink->path,
                          hd_shape_text(&array->shape).text, hd_dtype_names[array->dtype]);
    }
    if (count > FILES_NAMED)
        (void)fprintf(file, "wrote %zu more\n", count - FILES_NAMED);
}

void hd_print_summary(FILE *file, const void *report)
{
    const hd_report *run = report;
    const hd_figures *figures = run->figures;
    const uint64_t threads = count_threads(run->machine);
    for (size_t i = 0; i < run->facts->drops.count; i++) {
        const hd_job_drop *drop = &run->facts->drops.items[i];
        (void)fprintf(file, "%s: dropped %" PRId64 " row%s with missing values\n", drop->path,
                      drop->rows, plural((uint64_t)drop->rows, "s"));
    }
    (void)fprintf(file, "ran %" PRIu64 " launch%s on %u rank%s and %" PRIu64 " thread%s in %.3g s",
                  figures->launches, plural(figures->launches, "es"), run->machine->size,
                  plural(run->machine->size, "s"), threads, plural(threads, "s"), figures->run_s);
    if (figures->flops >= 1e8)
        (void)fprintf(file, " (%.1f GFLOP/s)", figures->flops / figures->run_s * 1e-9);
    (void)fputc('\n', file);
    print_files(file, run->graph);
    hd_text suggestions[HD_MOST_SUGGESTIONS];
    for (size_t i = 0, count = hd_suggest(run, suggestions); i < count; i++)
        (void)fprintf(file, "%s\n", suggestions[i].text);
}
