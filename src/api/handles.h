/* What the public handles stand for. */
#ifndef HD_API_HANDLES_H
#define HD_API_HANDLES_H

#include <stdio.h>

#include "io/job.h"
#include "ops/registry.h"
#include "run/usage.h"

struct heddle {
    hd_settings settings;
    hd_error environment; /* a bad HEDDLE_<NAME> variable, held until it can be reported */
    hd_error untold;      /* why a plugin did not load, until the other ranks know */
    hd_registry registry;
    hd_machine machine;
    hd_statistics totals;
    hd_error error;
    char *failures;          /* the error at full length, while that is its first line */
    char *text;              /* the last answer */
    heddle_graph *submitted; /* a list, oldest first */
};

typedef struct hd_report_file {
    const char *path;
    bool (*print)(FILE *file, void *report, hd_error *error);
} hd_report_file;

struct heddle_graph {
    heddle *context;
    hd_graph graph;
    hd_error failure; /* the first, while it was built */
    const char *job_path;
    hd_job_facts facts;
    HD_VECTOR(hd_report_file) reports;

    uint32_t *order;            /* of the kernels; NULL unless it is checked as it stands */
    HD_VECTOR(uint32_t) arrays; /* in that order, once someone has asked */
    HD_VECTOR(heddle_array) dependencies; /* the last answer */
    bool keep_plan;

    hd_run *run; /* NULL until it is first submitted */
    heddle_graph *next_submitted;
    double read_s, submitted_s, total_s;
    bool has_run;     /* its last run succeeded */
    bool has_gone_on; /* or it went on to its end past a kernel that failed */
};

struct heddle_future {
    heddle_graph *graph;
    atomic_bool met;
};

static inline bool hd_is_submitted(const heddle_graph *graph)
{
    return graph && graph->run && graph->run->is_under_way;
}

/* Fills in the graph's shapes and order, unless it has them. */
bool hd_check(heddle_graph *graph, hd_error *error);

/* Both set the context's error when they fail. The second is collective, and may fail on some
 * ranks only. */
bool hd_load_plugin(heddle *context, const char *path);
bool hd_has_same_ops(heddle *context);

/* The endpoints for an array in the program's memory, whose layout they check. */
bool hd_layout_source(const heddle_layout *layout, hd_source **source, hd_error *error);
bool hd_layout_sink(const heddle_layout *layout, hd_sink **sink, hd_error *error);

static inline heddle_status hd_status(const heddle *context, bool ok)
{
    return ok ? HEDDLE_OK : context->error.status;
}

/* Makes what `print` writes the context's answer. NULL, with its error set, on failure. */
const char *hd_answer(heddle *context, void (*print)(FILE *file, const void *subject),
                      const void *subject);

#endif
