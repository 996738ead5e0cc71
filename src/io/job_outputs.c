#include <stdio.h>
#include <string.h>

#include "io/files.h"
#include "io/loader.h"

typedef struct output_loader {
    hd_loader *job;
    hd_names keys;
} output_loader;

/* Keeps a name within the output folder, and spells it one way, so that clashes show. */
static bool tidy_name(char *name, hd_error *error)
{
    char *end = name;
    bool escapes = *name == '/';
    for (const char *part = name; *part && !escapes; part += strspn(part, "/")) {
        const size_t length = strcspn(part, "/");
        escapes = length == 2 && strncmp(part, "..", length) == 0;
        const size_t kept = length == 1 && *part == '.' ? 0 : length + (part[length] == '/');
        memmove(end, part, kept);
        end += kept;
        part += length;
    }
    *end = '\0';
    return !escapes || hd_invalid(error, "a file name must stay within the output folder (--out), "
                                         "so it cannot start with \"/\" or hold \"..\"");
}

static bool add_output(hd_loader *job, const char *id, const char *file_name, hd_error *error)
{
    uint32_t array = 0;
    if (!hd_graph_find_array(job->graph, id, &array, error))
        return false;
    char *name = hd_arena_text(&job->arena, file_name);
    if (!name)
        return hd_out_of_memory(error);
    if (!tidy_name(name, error))
        return hd_fail_in(error, "%s", file_name);
    const char *folder = job->options->out_dir ? job->options->out_dir : "";
    const char *path = hd_job_path(job, folder, strlen(folder), name);
    hd_sink *sink = NULL;
    return (path || hd_out_of_memory(error)) && hd_file_sink(path, &sink, error) &&
           hd_graph_add_output(job->graph, array, sink, error);
}

static bool add_listed(void *context, const hd_json_entry *entry, hd_error *error)
{
    const output_loader *in = context;
    hd_text digits;
    const char *id = NULL;
    if (!hd_job_id(entry->tree, &digits, &id, error))
        return hd_fail_in(error, "\"outputs\"");
    char name[2 * HD_MAX_ID_LENGTH];
    (void)snprintf(name, sizeof name, "%s.npy", id);
    return add_output(in->job, id, name, error) || hd_fail_in(error, "\"outputs\"");
}

static bool add_named(void *context, const hd_json_entry *entry, hd_error *error)
{
    output_loader *in = context;
    if (hd_names_find(&in->keys, entry->key, strlen(entry->key)) != HD_NONE)
        return hd_invalid(error, "\"outputs\": duplicate key \"%.200s\"", entry->key);
    const char *id = hd_arena_text(&in->job->arena, entry->key);
    if (!id || !hd_names_add(&in->keys, id, 0))
        return hd_out_of_memory(error);
    if (!cJSON_IsString(entry->tree))
        return hd_invalid(error, "output \"%.200s\": expected a file name, not %s", id,
                          hd_json_kind(entry->tree));
    return add_output(in->job, id, entry->tree->valuestring, error) ||
           hd_fail_in(error, "output \"%.200s\"", id);
}

bool hd_load_outputs(hd_loader *job, const char *at, hd_error *error)
{
    output_loader in = {.job = job};
    const bool ok =
        hd_json_walk(&job->content, at, *at == '[' ? add_listed : add_named, &in, error);
    hd_names_clear(&in.keys);
    return ok;
}
