#include <math.h>

#include "ops/blas_library.h"
#include "report/report.h"
#include "report/shares.h"

/* Digits below a nanosecond would only make the file longer. */
static void json_seconds(hd_json *json, const char *key, double seconds)
{
    hd_json_number(json, key, round(seconds * 1e9) / 1e9);
}

static void print_job(hd_json *json, const hd_job_facts *facts)
{
    hd_json_open(json, "params", '{');
    for (size_t i = 0; i < facts->params.count; i++)
        hd_json_number(json, facts->params.items[i].name, facts->params.items[i].value);
    hd_json_close(json, '}');
    hd_json_open(json, "dropped_rows", '{');
    for (size_t i = 0; i < facts->drops.count; i++)
        hd_json_count(json, facts->drops.items[i].path, (uint64_t)facts->drops.items[i].rows);
    hd_json_close(json, '}');
}

static void print_ranks(hd_json *json, const hd_report *report)
{
    const hd_figures *figures = report->figures;
    hd_json_open(json, "ranks", '[');
    for (uint32_t rank = 0; figures->ranks && figures->memory && rank < report->machine->size;
         rank++) {
        hd_json_open(json, NULL, '{');
        hd_json_share(json, rank, &report->machine->shares[rank]);
        hd_json_count(json, "launches", figures->ranks[rank].launches);
        json_seconds(json, "busy_s", figures->ranks[rank].busy_s);
        hd_json_count(json, "peak_bytes", figures->memory[rank].peak_bytes);
        hd_json_count(json, "sent_bytes", figures->memory[rank].sent_bytes);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

static void print_kernels(hd_json *json, const hd_report *report)
{
    hd_json_open(json, "kernels", '[');
    for (size_t i = 0; report->figures->kernels && i < report->graph->kernels.count; i++) {
        const hd_kernel *kernel = &report->graph->kernels.items[report->order[i]];
        const hd_kernel_figures *figures = &report->figures->kernels[report->order[i]];
        if (kernel->signature->unlisted)
            continue;
        hd_json_open(json, NULL, '{');
        hd_json_text(json, "id", kernel->id);
        hd_json_text(json, "op", kernel->signature->name);
        hd_json_count(json, "launches", figures->launches);
        hd_json_count(json, "cpu_launches", figures->launches - figures->gpu_launches);
        hd_json_count(json, "gpu_launches", figures->gpu_launches);
        json_seconds(json, "start_s", figures->launches ? figures->start_s : NAN);
        json_seconds(json, "end_s", figures->launches ? figures->end_s : NAN);
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

bool hd_print_json_report(FILE *file, void *report, hd_error *error)
{
    (void)error;
    const hd_report *run = report;
    const hd_figures *figures = run->figures;
    hd_json json = {.file = file};
    hd_json_open(&json, NULL, '{');
    hd_json_text(&json, "status", run->failure ? "failed" : "ok");
    if (run->failure)
        hd_json_text(&json, "error", run->failure->message);
    hd_json_text(&json, "version", PACKAGE_VERSION);
    hd_json_text(&json, "blas_kernels", hd_blas_kernels());
    hd_json_open(&json, "timing", '{');
    json_seconds(&json, "read_s", run->read_s);
    json_seconds(&json, "run_s", figures->run_s);
    json_seconds(&json, "write_s", figures->write_s);
    json_seconds(&json, "total_s", run->total_s);
    hd_json_close(&json, '}');
    print_job(&json, run->facts);
    hd_json_count(&json, "tile", (uint64_t)figures->tile);
    hd_json_count(&json, "launches", figures->launches);
    hd_json_number(&json, "modelled_flops", round(figures->flops));
    hd_json_number(&json, "prediction_accuracy",
                   figures->accuracy_sum / (double)HD_MAX(figures->launches, 1));
    print_ranks(&json, run);
    print_kernels(&json, run);
    hd_text suggestions[HD_MOST_SUGGESTIONS];
    const size_t count = hd_suggest(run, suggestions);
    hd_json_open(&json, "suggestions", '[');
    for (size_t i = 0; i < count; i++)
        hd_json_text(&json, NULL, suggestions[i].text);
    hd_json_close(&json, ']');
    hd_json_close(&json, '}');
    return true;
}
