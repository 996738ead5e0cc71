#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/decimal.h"
#include "io/loader.h"

static uint32_t place_of(const hd_loader *job, const char *name)
{
    return hd_names_find(&job->params, name, strlen(name));
}

static hd_job_param *find_param(const hd_loader *job, const char *name, hd_error *error)
{
    const uint32_t place = place_of(job, name);
    if (place != HD_NONE)
        return &job->facts->params.items[place];
    hd_suggestion nearest = {.word = name};
    for (size_t i = 0; i < job->facts->params.count; i++)
        hd_suggestion_offer(&nearest, job->facts->params.items[i].name);
    hd_error_set(error, HEDDLE_INVALID, "unknown param \"%.100s\"%s", name,
                 nearest.best ? hd_suggestion_text(&nearest).text
                              : ": \"params\" does not declare it");
    return NULL;
}

bool hd_job_is_number(const cJSON *value)
{
    return value->type == cJSON_Number ||
           (value->type == cJSON_String && *value->valuestring == '$');
}

bool hd_job_has_number(const hd_loader *job, const cJSON *value)
{
    return hd_job_is_number(value) &&
           (value->type == cJSON_Number || place_of(job, value->valuestring + 1) != HD_NONE);
}

bool hd_job_number(const hd_loader *job, const cJSON *value, double *number, hd_error *error)
{
    if (!hd_job_is_number(value))
        return hd_invalid(error, "expected a number, not %s", hd_json_kind(value));
    if (value->type == cJSON_Number) {
        *number = value->valuedouble;
        return true;
    }
    const hd_job_param *param = find_param(job, value->valuestring + 1, error);
    if (param)
        *number = param->value;
    return param;
}

static bool declare(void *context, const hd_json_entry *entry, hd_error *error)
{
    hd_loader *job = context;
    if (place_of(job, entry->key) != HD_NONE)
        return hd_invalid(error, "duplicate param \"%.100s\"", entry->key);
    if (!cJSON_IsNumber(entry->tree))
        return hd_invalid(error, "param \"%.100s\" must be a number, not %s", entry->key,
                          hd_json_kind(entry->tree));
    const hd_job_param param = {strdup(entry->key), entry->tree->valuedouble};
    if (!param.name || !hd_vector_push(&job->facts->params, param)) {
        free(param.name);
        return hd_out_of_memory(error);
    }
    return hd_names_add(&job->params, param.name, (uint32_t)job->facts->params.count - 1) ||
           hd_out_of_memory(error);
}

static bool override(hd_loader *job, const char *assignment, hd_error *error)
{
    const char *name = NULL;
    const char *text = NULL;
    if (!hd_job_split(job, assignment, &name, &text, error))
        return false;
    hd_job_param *param = find_param(job, name, error);
    return param && ((hd_decimal_parse(text, '.', &param->value) && isfinite(param->value)) ||
                     hd_invalid(error, "\"%.100s\" is not a finite number", text));
}

bool hd_load_params(hd_loader *job, const char *at, hd_error *error)
{
    if (at && !hd_json_walk(&job->content, at, declare, job, error))
        return false;
    for (size_t i = 0; i < job->options->param_count; i++)
        if (!override(job, job->options->params[i], error))
            return hd_fail_in(error, "%s: --set %s", job->content.path, job->options->params[i]);
    return true;
}
