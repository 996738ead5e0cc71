/* Telling what a run did. */
#ifndef HD_REPORT_REPORT_H
#define HD_REPORT_REPORT_H

#include <stdio.h>

#include "io/job.h"
#include "report/json.h"
#include "report/speeds.h"
#include "run/figures.h"
#include "run/machine.h"

typedef struct hd_report {
    const hd_graph *graph;
    const uint32_t *order;
    const hd_job_facts *facts;
    const hd_machine *machine;
    const hd_figures *figures; /* its tables are NULL where the run failed before it had them */
    double read_s, total_s;
    const hd_error *failure; /* NULL for a run that succeeded */
    const char *job_path;    /* or NULL */
    const char *blas_kernels;
    const char *better_blas_kernels; /* that this CPU could run, or NULL */
    const hd_rank_speeds *speeds;    /* for each rank, or NULL */
} hd_report;

/* Each takes an hd_report. */
bool hd_print_json_report(FILE *file, void *report, hd_error *error);
bool hd_print_page(FILE *file, void *report, hd_error *error);
bool hd_print_trace(FILE *file, void *report, hd_error *error);
void hd_print_summary(FILE *file, const void *report);

/* The JSON report, with its list of kernels cut short. */
void hd_json_report(hd_json *json, const hd_report *report, size_t most_kernels);

/* Gives `take` each sentence that names something to change. */
void hd_suggest(const hd_report *report, void (*take)(void *context, const char *sentence),
                void *context);

/* Takes an hd_coordinator, and needs the pump's lock: what runs where, and what the rest await. */
void hd_print_stall(FILE *file, const void *coordinator);

/* How many ranks have figures. */
static inline uint32_t hd_report_ranks(const hd_report *report)
{
    return report->figures->ranks && report->machine->is_shared ? report->machine->size : 0;
}

static inline hd_time_split hd_rank_time(const hd_report *report, uint32_t rank)
{
    return hd_split_time(report->figures, rank, report->machine->shares[rank].thread_count);
}

typedef struct hd_totals {
    uint64_t threads, gpus, sent_bytes;
    double gpu_busy_s;
    hd_time_split time;
} hd_totals;

/* Over all ranks. */
hd_totals hd_report_totals(const hd_report *report);

static inline const char *hd_plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

#endif
