/* All inputs are declared before any is read, since those of one table are read together. */
#include <stdlib.h>
#include <string.h>

#include "io/format.h"
#include "io/input_spec.h"
#include "ops/registry.h"

typedef struct input {
    const char *id;
    const char *at;
    hd_input_spec spec;
    const hd_format *format; /* NULL for inline values */
    struct input *next;      /* another that reads the same table */
    hd_source *source;       /* until the graph takes it */
} input;

typedef struct input_loader {
    hd_loader *job;
    HD_VECTOR(input) inputs;
    hd_names ids;
    hd_names tables; /* from a real path to the first input that reads it */
    hd_error *error;
} input_loader;

static bool blame(const input_loader *in, const input *culprit)
{
    hd_error_prefix(in->error, "input \"%.200s\"", culprit->id);
    return hd_content_blame(&in->job->content, culprit->at, in->error);
}

static bool declare(void *context, const hd_json_entry *entry, hd_error *error)
{
    input_loader *in = context;
    if (hd_names_find(&in->ids, entry->key, strlen(entry->key)) != HD_NONE)
        return hd_invalid(error, "duplicate id \"%.200s\"", entry->key);
    const char *id = hd_arena_text(&in->job->arena, entry->key);
    if (!id || !hd_names_add(&in->ids, id, (uint32_t)in->inputs.count) ||
        !hd_vector_push(&in->inputs, (input){.id = id, .at = entry->at}))
        return hd_out_of_memory(error);
    hd_input_spec *spec = &in->inputs.items[in->inputs.count - 1].spec;
    return hd_input_spec_parse(in->job, entry->tree, spec, error) ||
           hd_fail_in(error, "input \"%.200s\"", id);
}

static bool override(input_loader *in, const char *assignment)
{
    const char *id = NULL;
    const char *path = NULL;
    if (!hd_job_split(in->job, assignment, &id, &path, in->error))
        return false;
    const uint32_t found = hd_names_find(&in->ids, id, strlen(id));
    if (found < in->inputs.count) {
        in->inputs.items[found].spec.path = path;
        return true;
    }
    hd_suggestion nearest = {.word = id};
    for (size_t i = 0; i < in->inputs.count; i++)
        hd_suggestion_offer(&nearest, in->inputs.items[i].id);
    return hd_invalid(in->error, "unknown input \"%.200s\"%s", id,
                      hd_suggestion_text(&nearest).text);
}

/* By its real path, so that "a.csv" and "./a.csv" lose the same rows. */
static bool join_table(input_loader *in, input *reader)
{
    char *real = realpath(reader->spec.path, NULL);
    const char *key = hd_arena_text(&in->job->arena, real ? real : reader->spec.path);
    free(real);
    if (!key)
        return hd_out_of_memory(in->error);
    const uint32_t first = hd_names_find(&in->tables, key, strlen(key));
    if (first == HD_NONE)
        return hd_names_add(&in->tables, key, (uint32_t)(reader - in->inputs.items)) ||
               hd_out_of_memory(in->error);
    reader->next = in->inputs.items[first].next;
    in->inputs.items[first].next = reader;
    return true;
}

static bool classify(input_loader *in, input *reader)
{
    if (reader->spec.path && !hd_format_of(reader->spec.path, &reader->format, in->error))
        return false;
    if (reader->format && reader->format->is_table)
        return join_table(in, reader);
    return !reader->spec.table_key ||
           hd_invalid(in->error, "\"%s\" applies only to a .csv or .tsv file",
                      reader->spec.table_key);
}

static bool merge_dialect(hd_dialect *all, const hd_dialect *one, hd_error *error)
{
    const char *clash = NULL;
#define MERGE(field)                                                                               \
    if (!all->field)                                                                               \
        all->field = one->field;                                                                   \
    else if (one->field && one->field != all->field)                                               \
        clash = #field;
    MERGE(delimiter)
    MERGE(decimal)
    MERGE(header)
    MERGE(skip)
#undef MERGE
    return !clash ||
           hd_invalid(error, "\"%s\" differs from that of another input of this file", clash);
}

static bool note_drops(hd_job_facts *facts, const hd_csv_request *request)
{
    if (request->dropped_rows == 0)
        return true;
    const hd_job_drop drop = {strdup(request->path), request->dropped_rows};
    if (drop.path && hd_vector_push(&facts->drops, drop))
        return true;
    free(drop.path);
    return false;
}

static bool read_table(input_loader *in, input *first)
{
    hd_csv_request request = {.path = first->spec.path};
    for (const input *reader = first; reader; reader = reader->next) {
        if (!merge_dialect(&request.dialect, &reader->spec.dialect, in->error))
            return blame(in, reader);
        request.input_count++;
    }
    request.inputs = hd_arena_alloc(&in->job->arena, request.input_count * sizeof *request.inputs);
    if (!request.inputs)
        return hd_out_of_memory(in->error);
    size_t place = 0;
    for (const input *reader = first; reader; reader = reader->next)
        request.inputs[place++] = reader->spec.table;
    const bool ok = hd_csv_read(&request, in->error);
    place = 0;
    for (input *reader = first; reader; reader = reader->next, place++) {
        if (!ok && place == request.culprit)
            return blame(in, reader);
        reader->source = request.inputs[place].source;
    }
    return ok && (note_drops(in->job->facts, &request) || hd_out_of_memory(in->error));
}

static bool read_input(input_loader *in, input *reader)
{
    hd_input_spec *spec = &reader->spec;
    if (reader->format && reader->format->is_table)
        return reader->source || read_table(in, reader);
    if (reader->format)
        return reader->format->read(spec->path, spec->dtype, &reader->source, in->error) ||
               blame(in, reader);
    double *values = spec->values;
    spec->values = NULL;
    return hd_values_source(values, &spec->shape, spec->dtype, &reader->source, in->error);
}

static bool load(input_loader *in, const char *at)
{
    const hd_loader *job = in->job;
    if (at && !hd_json_walk(&job->content, at, declare, in, in->error))
        return false;
    for (size_t i = 0; i < job->options->input_count; i++)
        if (!override(in, job->options->inputs[i]))
            return hd_fail_in(in->error, "%s: --input %s", job->content.path,
                              job->options->inputs[i]);
    for (size_t i = 0; i < in->inputs.count; i++)
        if (!classify(in, &in->inputs.items[i]))
            return blame(in, &in->inputs.items[i]);
    for (size_t i = 0; i < in->inputs.count; i++) {
        input *reader = &in->inputs.items[i];
        if (!read_input(in, reader))
            return false;
        hd_source *source = reader->source;
        reader->source = NULL;
        uint32_t array = 0;
        if (!hd_graph_add_input(job->graph, reader->id, source, &array, in->error))
            return hd_content_blame(&job->content, reader->at, in->error);
    }
    return true;
}

bool hd_load_inputs(hd_loader *job, const char *at, hd_error *error)
{
    input_loader in = {.job = job, .error = error};
    const bool ok = load(&in, at);
    for (size_t i = 0; i < in.inputs.count; i++) {
        hd_source *source = in.inputs.items[i].source;
        if (source)
            source->destroy(source);
        free(in.inputs.items[i].spec.values);
    }
    free(in.inputs.items);
    hd_names_clear(&in.ids);
    hd_names_clear(&in.tables);
    return ok;
}
