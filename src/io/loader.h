/* What the parts of hd_job_load() share. */
#ifndef HD_IO_LOADER_H
#define HD_IO_LOADER_H

#include "io/job.h"
#include "io/json.h"

typedef struct hd_loader {
    hd_content content;
    const hd_job_options *options;
    hd_graph *graph;
    hd_job_facts *facts;
    hd_names params; /* places in facts->params */
    hd_arena arena;
} hd_loader;

/* Each loads the section whose value starts at `at`. Where params or inputs are absent, that is
 * NULL: the options are still checked. */
bool hd_load_params(hd_loader *job, const char *at, hd_error *error);
bool hd_load_inputs(hd_loader *job, const char *at, hd_error *error);
bool hd_load_kernels(hd_loader *job, const char *at, hd_error *error);
bool hd_load_outputs(hd_loader *job, const char *at, hd_error *error);

/* Whether `value` is a number, or a string that starts with '$'. */
bool hd_job_is_number(const cJSON *value);

/* Whether `value` is a number, or "$name" for a param that exists. */
bool hd_job_has_number(const hd_loader *job, const cJSON *value);

/* The value of a number or of "$name". */
bool hd_job_number(const hd_loader *job, const cJSON *value, double *number, hd_error *error);

/* A string, or the digits of a whole number, which are put in `digits`. */
bool hd_job_id(const cJSON *value, hd_text *digits, const char **id, hd_error *error);

/* Cuts an option's "NAME=VALUE" in two. */
bool hd_job_split(hd_loader *job, const char *assignment, const char **name, const char **value,
                  hd_error *error);

/* The first `length` characters of `folder`, then `name`. NULL when out of memory. */
char *hd_job_path(hd_loader *job, const char *folder, size_t length, const char *name);

#endif
