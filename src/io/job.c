#include "io/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/loader.h"

enum { FORMAT_VERSION = 1 };
enum { HEDDLE, PARAMS, INPUTS, KERNELS, OUTPUTS, SECTIONS };

static const char *const section_keys[] = {"heddle",  "params",  "inputs",
                                           "kernels", "outputs", NULL};

typedef struct outline {
    const char *sections[SECTIONS]; /* where their values start */
    /* Kept back, since a key of a later version is better explained by the version. */
    const char *unknown_at;
    hd_error unknown;
} outline;

void hd_job_facts_clear(hd_job_facts *facts)
{
    for (size_t i = 0; i < facts->params.count; i++)
        free(facts->params.items[i].name);
    for (size_t i = 0; i < facts->drops.count; i++)
        free(facts->drops.items[i].path);
    free(facts->params.items);
    free(facts->drops.items);
    *facts = (hd_job_facts){0};
}

bool hd_job_id(const cJSON *value, hd_text *digits, const char **id, hd_error *error)
{
    if (cJSON_IsString(value)) {
        *id = value->valuestring;
        return true;
    }
    const double number = value->valuedouble;
    if (!cJSON_IsNumber(value) || number != floor(number) || number < 0 || number > 0x1p53)
        return hd_invalid(error, "an id must be a string, not %s", hd_json_kind(value));
    digits->text[0] = '\0';
    hd_text_add(digits, "%lld", (long long)number);
    *id = digits->text;
    return true;
}

bool hd_job_split(hd_loader *job, const char *assignment, const char **name, const char **value,
                  hd_error *error)
{
    char *copy = hd_arena_text(&job->arena, assignment);
    if (!copy)
        return hd_out_of_memory(error);
    char *equals = strchr(copy, '=');
    if (!equals || equals == copy || !equals[1])
        return hd_invalid(error, "expected a name, \"=\" and a value");
    *equals = '\0';
    *name = copy;
    *value = equals + 1;
    return true;
}

char *hd_job_path(hd_loader *job, const char *folder, size_t length, const char *name)
{
    char *path = hd_arena_alloc(&job->arena, length + 1 + strlen(name) + 1);
    if (!path)
        return NULL;
    char *end = mempcpy(path, folder, length);
    if (length && folder[length - 1] != '/')
        *end++ = '/';
    memcpy(end, name, strlen(name) + 1);
    return path;
}

static bool note_section(void *context, const hd_json_entry *entry, hd_error *error)
{
    outline *found = context;
    int section = 0;
    if (!hd_json_find_key(section_keys, entry->key, &section, error)) {
        if (!found->unknown_at) {
            found->unknown_at = entry->at;
            found->unknown = *error;
        }
        return true;
    }
    if (found->sections[section])
        return hd_invalid(error, "duplicate key \"%s\"", entry->key);
    found->sections[section] = entry->at;
    const bool is_list = *entry->at == '[';
    const bool is_object = *entry->at == '{';
    if (section == KERNELS && !is_list)
        return hd_invalid(error, "\"kernels\" must be a list");
    if (section == OUTPUTS && !is_list && !is_object)
        return hd_invalid(error, "\"outputs\" must be a list of ids, or an object of file names");
    if ((section == PARAMS || section == INPUTS) && !is_object)
        return hd_invalid(error, "\"%s\" must be an object", entry->key);
    return true;
}

static bool check_version(void *context, const hd_json_entry *entry, hd_error *error)
{
    (void)context;
    if (!cJSON_IsNumber(entry->tree))
        return hd_invalid(error, "\"heddle\" must be the number %d, not %s", FORMAT_VERSION,
                          hd_json_kind(entry->tree));
    if (entry->tree->valuedouble != FORMAT_VERSION)
        return hd_invalid(error, "\"heddle\" is %.15g, but only jobs of version %d can be read",
                          entry->tree->valuedouble, FORMAT_VERSION);
    return true;
}

static bool load(hd_loader *job, hd_error *error)
{
    outline found = {.unknown_at = NULL};
    const char *const *at = found.sections;
    if (!hd_json_outline(&job->content, note_section, &found, error) ||
        (at[HEDDLE] && !hd_json_visit_value(&job->content, at[HEDDLE], check_version, NULL, error)))
        return false;
    if (found.unknown_at) {
        *error = found.unknown;
        return hd_content_blame(&job->content, found.unknown_at, error);
    }
    if (!at[KERNELS] && !at[OUTPUTS])
        return hd_invalid(error, "%s: the job has no \"kernels\"", job->content.path);
    return hd_load_params(job, at[PARAMS], error) && hd_load_inputs(job, at[INPUTS], error) &&
           (!at[KERNELS] || hd_load_kernels(job, at[KERNELS], error)) &&
           (!at[OUTPUTS] || hd_load_outputs(job, at[OUTPUTS], error));
}

static bool note_folders(hd_loader *job, const char *path, hd_error *error)
{
    hd_graph *graph = job->graph;
    const char *slash = strrchr(path, '/');
    const char *out_dir = job->options->out_dir;
    char *folder = hd_arena_text(&graph->arena, path);
    graph->folders[HD_OUT_FOLDER] = hd_arena_text(&graph->arena, out_dir ? out_dir : ".");
    if (!folder || !graph->folders[HD_OUT_FOLDER])
        return hd_out_of_memory(error);
    if (slash) {
        folder[HD_MAX(slash - path, 1)] = '\0';
        graph->folders[HD_JOB_FOLDER] = folder;
    }
    return true;
}

bool hd_job_load(const char *path, const hd_job_options *options, hd_graph *graph,
                 hd_job_facts *facts, hd_error *error)
{
    static const hd_job_options defaults = {0};
    hd_loader job = {.options = options ? options : &defaults, .graph = graph, .facts = facts};
    if (!hd_content_read(path, &job.content, error))
        return false;
    const bool ok = note_folders(&job, path, error) && load(&job, error);
    graph->folders[HD_JOB_FOLDER] = graph->folders[HD_OUT_FOLDER] = NULL;
    hd_names_clear(&job.params);
    hd_arena_clear(&job.arena);
    free(job.content.text);
    return ok;
}
