/* Telling what a run did. */
#ifndef HD_REPORT_REPORT_H
#define HD_REPORT_REPORT_H

#include <stdio.h>

#include "io/job.h"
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
} hd_report;

/* Each takes an hd_report. */
bool hd_print_json_report(FILE *file, void *report, hd_error *error);
void hd_print_summary(FILE *file, const void *report);

enum { HD_MOST_SUGGESTIONS = 4 };

/* Sentences that each name something to change. Gives how many there are. */
size_t hd_suggest(const hd_report *report, hd_text suggestions[HD_MOST_SUGGESTIONS]);

#endif
