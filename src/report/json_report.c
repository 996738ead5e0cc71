#include <math.h>

#include "io/calibration_file.h"
#include "report/occupancy.h"
#include "report/report.h"
#include "report/shares.h"

enum { MEMORY_STEPS = 100 };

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

static void print_time(hd_json *json, hd_time_split time)
{
    hd_json_open(json, "time", '{');
    hd_json_seconds(json, "compute_s", time.compute_s);
    hd_json_seconds(json, "data_wait_s", time.data_wait_s);
    hd_json_seconds(json, "idle_s", time.idle_s);
    hd_json_seconds(json, "scheduling_s", time.scheduling_s);
    hd_json_close(json, '}');
}

static size_t step_at(const hd_figures *figures, double time_s)
{
    return (size_t)fmin(fmax(time_s / figures->run_s * MEMORY_STEPS, 0), MEMORY_STEPS - 1);
}

/* The peak within each of the equal steps of the run. */
static void print_memory(hd_json *json, const hd_figures *figures, uint32_t rank)
{
    float peaks[MEMORY_STEPS] = {0};
    size_t first = 0;
    for (size_t i = 0; i < figures->memory.count; i++) {
        const hd_memory_sample *sample = &figures->memory.items[i];
        if (sample->rank != rank)
            continue;
        const size_t last = HD_MAX(first, step_at(figures, sample->until_s));
        for (size_t step = first; step <= last; step++)
            peaks[step] = fmaxf(peaks[step], sample->bytes);
        first = last;
    }
    hd_json_open(json, "memory_over_time", '[');
    for (size_t step = 0; step < MEMORY_STEPS; step++)
        hd_json_count(json, NULL, HD_MIN((uint64_t)peaks[step], figures->workers[rank].peak_bytes));
    hd_json_close(json, ']');
}

static void print_ranks(hd_json *json, const hd_report *report)
{
    const hd_figures *figures = report->figures;
    hd_json_open(json, "ranks", '[');
    for (uint32_t rank = 0; rank < hd_report_ranks(report); rank++) {
        hd_json_open(json, NULL, '{');
        hd_json_share(json, rank, &report->machine->shares[rank]);
        hd_json_count(json, "launches", figures->ranks[rank].launches);
        hd_json_seconds(json, "busy_s", figures->ranks[rank].busy_s);
        hd_json_count(json, "peak_bytes", figures->workers[rank].peak_bytes);
        hd_json_count(json, "sent_bytes", figures->workers[rank].sent_bytes);
        hd_json_seconds(json, "sending_s", figures->workers[rank].sending_s);
        hd_json_seconds(json, "gpu_busy_s", figures->ranks[rank].gpu_busy_s);
        print_time(json, hd_rank_time(report, rank));
        print_memory(json, figures, rank);
        if (report->speeds && report->speeds[rank].is_known) {
            const hd_rank_speeds *speeds = &report->speeds[rank];
            hd_json_open(json, "calibration", '{');
            hd_json_calibration(json, &speeds->cpu, &speeds->gpu, speeds->has_gpu);
            hd_json_close(json, '}');
        }
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

/* By the dtype of each kernel's first result. */
static void print_dtypes(hd_json *json, const hd_report *report, const hd_signature *op,
                         bool on_gpu)
{
    const hd_graph *graph = report->graph;
    uint64_t launches[HEDDLE_F8E4M3 + 1] = {0};
    for (size_t i = 0; report->figures->kernels && i < graph->kernels.count; i++) {
        const hd_kernel *kernel = &graph->kernels.items[i];
        const hd_kernel_figures *figures = &report->figures->kernels[i];
        if (kernel->signature == op)
            launches[graph->arrays.items[kernel->first_result].dtype] +=
                on_gpu ? figures->gpu_launches : figures->launches - figures->gpu_launches;
    }
    hd_json_open(json, "launches_by_dtype", '{');
    for (size_t dtype = 0; dtype < HD_COUNT(launches); dtype++)
        if (launches[dtype])
            hd_json_count(json, hd_dtype_names[dtype], launches[dtype]);
    hd_json_close(json, '}');
}

static void print_op(hd_json *json, const hd_report *report, const hd_op_figures *op,
                     const hd_device_figures *on)
{
    if (on->launches == 0 || op->signature->unlisted)
        return;
    hd_json_open(json, NULL, '{');
    hd_json_text(json, "op", op->signature->name);
    hd_json_text(json, "device", on == &op->gpu ? "gpu" : "cpu");
    hd_json_count(json, "launches", on->launches);
    hd_json_count(json, "failures", on->failed);
    hd_json_count(json, "fallbacks", on == &op->gpu ? 0 : op->fallbacks);
    hd_json_seconds(json, "busy_s", on->busy_s);
    hd_json_seconds(json, "mean_s", on->busy_s / (double)on->launches);
    hd_json_seconds(json, "longest_s", on->longest_s);
    hd_json_seconds(json, "first_s", on->first_s);
    hd_json_seconds(json, "predicted_s", on->predicted_s > 0 ? on->predicted_s : NAN);
    print_dtypes(json, report, op->signature, on == &op->gpu);
    hd_json_close(json, '}');
}

static void print_ops(hd_json *json, const hd_report *report)
{
    const hd_figures *figures = report->figures;
    hd_json_open(json, "ops", '[');
    for (size_t i = 0; i < figures->ops.count; i++) {
        print_op(json, report, &figures->ops.items[i], &figures->ops.items[i].cpu);
        print_op(json, report, &figures->ops.items[i], &figures->ops.items[i].gpu);
    }
    hd_json_close(json, ']');
}

static void print_kernels(hd_json *json, const hd_report *report, size_t most)
{
    hd_json_open(json, "kernels", '[');
    for (size_t i = 0; report->figures->kernels && i < HD_MIN(report->graph->kernels.count, most);
         i++) {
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
        if (figures->host) {
            hd_json_text(json, "fused_into", report->graph->kernels.items[figures->host - 1].id);
            figures = &report->figures->kernels[figures->host - 1];
        }
        if (!hd_kernel_is_whole(figures))
            hd_json_text(json, "outcome", figures->failed ? "failed" : "skipped");
        hd_json_seconds(json, "start_s", figures->launches ? figures->start_s : NAN);
        hd_json_seconds(json, "end_s", figures->launches ? figures->end_s : NAN);
        hd_json_occupancy(json, hd_occupancy_of_kernel(report->figures, report->order[i]));
        hd_json_close(json, '}');
    }
    hd_json_close(json, ']');
}

static void print_whole(hd_json *json, const hd_report *report)
{
    const hd_figures *figures = report->figures;
    hd_json_count(json, "tile", (uint64_t)figures->tile);
    hd_json_count(json, "launches", figures->launches);
    hd_json_number(json, "modelled_flops", round(figures->flops));
    hd_json_number(json, "modelled_gflops_per_s",
                   report->failure ? NAN : figures->flops / figures->run_s * 1e-9);
    hd_json_number(json, "prediction_accuracy",
                   figures->accuracy_sum / (double)HD_MAX(figures->launches, 1));
    print_time(json, hd_report_totals(report).time);
    hd_json_open(json, "critical_path", '{');
    hd_json_text(json, "source", figures->is_path_measured ? "measured" : "modelled");
    hd_json_seconds(json, "length_s", figures->critical_path_s);
    hd_json_close(json, '}');
}

static void print_suggestion(void *json, const char *sentence)
{
    hd_json_text(json, NULL, sentence);
}

void hd_json_report(hd_json *json, const hd_report *report, size_t most_kernels)
{
    hd_json_open(json, NULL, '{');
    hd_json_text(json, "status",
                 !report->failure                            ? "ok"
                 : report->failure->status == HEDDLE_STOPPED ? "stopped"
                                                             : "failed");
    if (report->failure)
        hd_json_text(json, "error", report->failure->message);
    hd_json_text(json, "version", PACKAGE_VERSION);
    hd_json_text(json, "job", report->job_path);
    hd_json_text(json, "blas_kernels", report->blas_kernels);
    hd_json_open(json, "timing", '{');
    hd_json_seconds(json, "read_s", report->read_s);
    hd_json_seconds(json, "run_s", report->figures->run_s);
    hd_json_seconds(json, "write_s", report->figures->write_s);
    hd_json_seconds(json, "total_s", report->total_s);
    hd_json_close(json, '}');
    print_job(json, report->facts);
    print_whole(json, report);
    print_ranks(json, report);
    print_ops(json, report);
    print_kernels(json, report, most_kernels);
    hd_json_open(json, "suggestions", '[');
    hd_suggest(report, print_suggestion, json);
    hd_json_close(json, ']');
    hd_json_close(json, '}');
}

bool hd_print_json_report(FILE *file, void *report, hd_error *error)
{
    (void)error;
    hd_json_report(&(hd_json){.file = file}, report, SIZE_MAX);
    return true;
}
