/* Advice from a run's own figures. Each rule names what to change, and is silent on a healthy run.
 * docs/reports.md lists their thresholds. */
#include <inttypes.h>
#include <stdarg.h>

#include "report/report.h"

/* A shorter run is not worth tuning, and its figures are mostly noise. */
#define WORTH_TUNING_SECONDS 0.1

typedef struct advisor {
    const hd_report *report;
    const hd_figures *figures;
    hd_totals totals;
    double thread_s;   /* all that the threads had */
    double idle_share; /* of that, with the waits for data */
    bool is_on_gpus;   /* they are kept busy, so idle threads mean nothing */
    void (*take)(void *context, const char *sentence);
    void *context;
} advisor;

/* Gives true, for a rule to return. */
HD_PRINTF(2) static bool say(const advisor *a, const char *format, ...)
{
    char sentence[HD_MESSAGE_SIZE];
    va_list rest;
    va_start(rest, format);
    (void)vsnprintf(sentence, sizeof sentence, format, rest);
    va_end(rest);
    a->take(a->context, sentence);
    return true;
}

static bool launches_too_small(const advisor *a)
{
    const double busy_s = a->totals.time.compute_s + a->totals.gpu_busy_s;
    const double mean_s = busy_s / (double)a->figures->launches;
    return mean_s < 50e-6 && a->totals.time.scheduling_s > 0.25 * busy_s &&
           say(a,
               "Launches are too small: they average %s, and scheduling takes %.0f%% of the "
               "threads' time. Use a --tile above %" PRId64 ", or fewer and larger kernels.",
               hd_seconds_text(mean_s).text, 100 * a->totals.time.scheduling_s / a->thread_s,
               a->figures->tile);
}

static bool launches_too_few(const advisor *a)
{
    return a->figures->launches < 2 * a->totals.threads &&
           say(a,
               "There are too few launches (%" PRIu64 ") for %" PRIu64
               " threads, which are idle %.0f%% of the time. Use a --tile below %" PRId64
               ", or fewer ranks or --threads.",
               a->figures->launches, a->totals.threads, 100 * a->idle_share, a->figures->tile);
}

static bool bound_by_critical_path(const advisor *a)
{
    const double path_s = a->figures->critical_path_s;
    return path_s > 0.7 * a->figures->run_s &&
           say(a,
               "The job is bound by its critical path, %s of %s (%s), which keeps only %.2g of "
               "%" PRIu64 " threads busy. Use a --tile below %" PRId64
               ", split the kernels on that path, or ask for fewer cores.",
               hd_seconds_text(path_s).text, hd_seconds_text(a->figures->run_s).text,
               a->figures->is_path_measured ? "measured" : "modelled",
               a->totals.time.compute_s / a->figures->run_s, a->totals.threads, a->figures->tile);
}

static bool bound_by_transfers(const advisor *a)
{
    double sending_s = 0;
    for (uint32_t rank = 0; rank < a->report->machine->size; rank++)
        sending_s = HD_MAX(sending_s, a->figures->workers[rank].sending_s);
    const double waiting = a->totals.time.data_wait_s / a->thread_s;
    return waiting > 0.25 && sending_s > 0.25 * a->figures->run_s &&
           say(a,
               "The job is bound by transfers: threads wait for data %.0f%% of the time, while %s "
               "travel between ranks. Use fewer ranks with more --threads each, a larger --tile, "
               "or a faster network.",
               100 * waiting, hd_bytes_text(a->totals.sent_bytes).text);
}

static bool bound_by_memory(const advisor *a)
{
    for (uint32_t rank = 0; rank < a->report->machine->size; rank++) {
        const uint64_t peak = a->figures->workers[rank].peak_bytes;
        const uint64_t budget = a->report->machine->shares[rank].memory;
        if ((double)peak > 0.75 * (double)budget)
            return say(a,
                       "The job is bound by memory: rank %u used %s of its %s, and threads are "
                       "idle %.0f%% of the time. Raise --memory, or use more nodes or a smaller "
                       "--tile.",
                       rank, hd_bytes_text(peak).text, hd_bytes_text(budget).text,
                       100 * a->idle_share);
    }
    return false;
}

/* Only ranks with a fair amount of work, all on their CPUs, can be compared. */
static bool is_comparable(const advisor *a, const hd_rank_figures *rank)
{
    return rank->launches >= 8 && rank->gpu_busy_s == 0 && rank->work_share > 0 &&
           rank->busy_s > 0.2 * a->figures->run_s;
}

static bool slow_node(const advisor *a)
{
    const hd_rank_figures *ranks = a->figures->ranks;
    const hd_rank_figures *slowest = NULL;
    double work = 0;
    double busy_s = 0;
    for (const hd_rank_figures *rank = ranks; rank < ranks + a->report->machine->size; rank++) {
        if (!is_comparable(a, rank))
            continue;
        work += rank->work_share;
        busy_s += rank->busy_s;
        if (!slowest || rank->work_share / rank->busy_s < slowest->work_share / slowest->busy_s)
            slowest = rank;
    }
    if (!slowest || busy_s == slowest->busy_s)
        return false;
    const double others = (work - slowest->work_share) / (busy_s - slowest->busy_s);
    const double speed = slowest->work_share / slowest->busy_s / others;
    const hd_share *share = &a->report->machine->shares[slowest - ranks];
    return speed < 0.65 &&
           say(a, "Rank %td on %s is slow: it works at %.0f%% of the others' speed. %s",
               slowest - ranks, share->host, 100 * speed,
               share->crowded ? "It shares its cores: use fewer ranks or --threads there."
                              : "Look for other processes there, or leave that node out (sbatch "
                                "--exclude).");
}

static void old_blas_kernels(const advisor *a)
{
    const hd_report *report = a->report;
    /* At a lower rate, the time does not go into matrix products. */
    if (report->better_blas_kernels && !a->is_on_gpus &&
        a->figures->flops > 4e9 * a->totals.time.compute_s && a->figures->flops > 0)
        say(a,
            "OpenBLAS uses its %s kernels, which are older than this CPU. Set "
            "OPENBLAS_CORETYPE=%s, or install a newer OpenBLAS.",
            report->blas_kernels, report->better_blas_kernels);
}

static void keeps_failing(const advisor *a, const hd_op_figures *op, const hd_device_figures *on)
{
    if (on->failed >= 3 && on->failed * 10 >= on->launches)
        say(a, "%s keeps failing on the %s: %" PRIu64 " of %" PRIu64 " launches. %s",
            op->signature->name, on == &op->gpu ? "GPU" : "CPU", on->failed, on->launches,
            on == &op->gpu ? "Give its kernels \"device\": \"cpu\", or check the GPU."
                           : "Check the inputs and attributes of the kernels that failed.");
}

static void slow_first_launch(const advisor *a, const hd_op_figures *op,
                              const hd_device_figures *on)
{
    if (on->launches < 4)
        return;
    const double later_s = (on->busy_s - on->first_s) / (double)(on->launches - 1);
    if (on->first_s > 10 * later_s && on->first_s > 5 * on->first_predicted_s &&
        on->first_s - later_s > 0.1 * a->figures->run_s)
        say(a,
            "The first launch of %s on the %s took %s, and later ones %s. Warm it up: run a small "
            "graph with that op first in the same context, or put more work into one job.",
            op->signature->name, on == &op->gpu ? "GPU" : "CPU", hd_seconds_text(on->first_s).text,
            hd_seconds_text(later_s).text);
}

static void belongs_on_gpu(const advisor *a, const hd_op_figures *op)
{
    const double mean_s = op->cpu.busy_s / (double)HD_MAX(op->cpu.launches, 1);
    const double gpu_s = a->figures->run_s * (double)a->totals.gpus;
    if (op->fallbacks > 0)
        say(a, "%s fell back to the CPU in %" PRIu64 " launch%s. %s", op->signature->name,
            op->fallbacks, hd_plural(op->fallbacks, "es"),
            a->totals.gpus
                ? "Use a dtype that has GPU code (heddle ops lists them), or give its "
                  "kernels \"device\": \"cpu\"."
                : "No rank has a GPU: ask for one (sbatch --gpus), or use --device cpu.");
    else if (mean_s > 0.1 && a->totals.gpu_busy_s < 0.1 * gpu_s && !op->signature->unlisted)
        say(a,
            "%s averages %s a launch on the CPU, beside a GPU that is idle %.0f%% of the time. "
            "Give its kernels \"device\": \"gpu\", or use --device gpu.",
            op->signature->name, hd_seconds_text(mean_s).text,
            100 - 100 * a->totals.gpu_busy_s / gpu_s);
}

/* Only the worst is named: the kernel that left the most of a GPU's time unused. */
static void low_occupancy(const advisor *a)
{
    uint32_t worst = HD_NONE;
    double most_unused_s = 0;
    for (uint32_t k = 0; a->figures->occupancy && k < a->report->graph->kernels.count; k++) {
        const hd_occupancy *known = hd_occupancy_of_kernel(a->figures, k);
        if (!known || known->occupancy >= 0.25)
            continue;
        const double seconds =
            a->figures->occupancy[k].seconds * a->figures->kernels[k].gpu_launches;
        if (seconds > 0.1 * a->figures->run_s && seconds * (1 - known->occupancy) > most_unused_s) {
            most_unused_s = seconds * (1 - known->occupancy);
            worst = k;
        }
    }
    if (worst == HD_NONE)
        return;
    const hd_occupancy *low = hd_occupancy_of_kernel(a->figures, worst);
    say(a, "The occupancy of %s is low: %.2g%% (%s), with %" PRIu64 " active warps. %s",
        hd_kernel_text(a->report->graph, worst).text, 100 * low->occupancy,
        low->measured ? "measured" : "modelled", low->active_warps,
        low->stalled_warps ? "Use fewer registers or shared_bytes, or another threads_per_group."
                           : "Raise its work_groups or threads_per_group, or use a larger --tile.");
}

/* Idle threads get one explanation, the most specific first. */
static void explain_pace(const advisor *a)
{
    if (!launches_too_small(a) && a->idle_share > 0.3 && !a->is_on_gpus)
        (void)(launches_too_few(a) || bound_by_transfers(a) || bound_by_critical_path(a) ||
               bound_by_memory(a));
    slow_node(a);
    old_blas_kernels(a);
    low_occupancy(a);
}

void hd_suggest(const hd_report *report, void (*take)(void *context, const char *sentence),
                void *context)
{
    const hd_figures *figures = report->figures;
    if (figures->launches == 0)
        return;
    advisor a = {report, figures, hd_report_totals(report), .take = take, .context = context};
    a.thread_s = figures->run_s * (double)a.totals.threads;
    a.idle_share = (a.totals.time.idle_s + a.totals.time.data_wait_s) / a.thread_s;
    a.is_on_gpus = a.totals.gpu_busy_s > 0.5 * figures->run_s * (double)a.totals.gpus;
    const bool is_worth_tuning = !report->failure && figures->run_s >= WORTH_TUNING_SECONDS;
    if (report->machine->gpu_trouble.status != HEDDLE_OK)
        say(&a, "Check the GPUs with heddle calibrate: %s.", report->machine->gpu_trouble.message);
    if (is_worth_tuning)
        explain_pace(&a);
    for (size_t i = 0; i < figures->ops.count; i++) {
        const hd_op_figures *op = &figures->ops.items[i];
        keeps_failing(&a, op, &op->cpu);
        keeps_failing(&a, op, &op->gpu);
        belongs_on_gpu(&a, op);
        if (is_worth_tuning) {
            slow_first_launch(&a, op, &op->cpu);
            slow_first_launch(&a, op, &op->gpu);
        }
    }
}
