#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

static const char *const priority_names[] = {"low", "normal", "high", "critical", NULL};

enum { PRIORITY, DEVICE, ESTIMATED_US, WORK_GROUPS, THREADS_PER_GROUP };

static const hd_attribute common_attributes[] = {
    [PRIORITY] = {"priority", HD_CHOICE, .choices = priority_names},
    [DEVICE] = {"device", HD_CHOICE, .choices = hd_device_names},
    [ESTIMATED_US] = {"estimated_us", HD_NUMBER, .least = 0, .most = 1e15},
    [WORK_GROUPS] = {"work_groups", HD_INTEGER, .least = 1, .most = INT32_MAX},
    [THREADS_PER_GROUP] = {"threads_per_group", HD_INTEGER, .least = 1, .most = INT32_MAX},
};

static const char *const structure[] = {"in", "id", "op", "after"};

void hd_graph_clear(hd_graph *graph)
{
    for (size_t i = 0; i < graph->kernels.count; i++)
        if (graph->kernels.items[i].source)
            graph->kernels.items[i].source->destroy(graph->kernels.items[i].source);
    for (size_t i = 0; i < graph->outputs.count; i++)
        graph->outputs.items[i].sink->destroy(graph->outputs.items[i].sink);
    free(graph->kernels.items);
    free(graph->arrays.items);
    free(graph->outputs.items);
    free(graph->futures.items);
    free(graph->spreads.items);
    hd_names_clear(&graph->ids);
    hd_names_clear(&graph->output_paths);
    hd_arena_clear(&graph->arena);
    *graph = (hd_graph){0};
}

static bool check_new_id(const hd_graph *graph, const char *id, hd_error *error)
{
    const size_t length = strlen(id);
    if (length == 0 || length > HD_MAX_ID_LENGTH)
        return hd_invalid(error, "an id has 1 to %d bytes, not %zu", HD_MAX_ID_LENGTH, length);
    for (const char *c = id; *c; c++)
        if (*c == '.' || *c == '/' || (unsigned char)*c < ' ' || *c == '\x7f')
            return hd_invalid(error, "id \"%s\" cannot hold '.', '/' or a control character", id);
    if (hd_names_find(&graph->ids, id, length) != HD_NONE)
        return hd_invalid(error, "duplicate id \"%s\"", id);
    return true;
}

bool hd_graph_add(hd_graph *graph, const hd_signature *signature, const char *id, uint32_t *kernel,
                  hd_error *error)
{
    if (graph->kernels.count >= HD_MAX_KERNELS)
        return hd_invalid(error, "a job has at most %d kernels", HD_MAX_KERNELS);
    if (id && !check_new_id(graph, id, error))
        return false;
    const uint32_t index = (uint32_t)graph->kernels.count;
    const uint32_t results = hd_result_count(signature);
    const hd_kernel added = {
        .signature = signature,
        .id = id ? hd_arena_text(&graph->arena, id) : NULL,
        .values = hd_arena_alloc(&graph->arena, signature->attribute_count * sizeof(hd_value)),
        .first_result = (uint32_t)graph->arrays.count,
        .priority = HD_NORMAL,
        .estimated_us = -1};
    if (!added.values || !hd_vector_reserve(&graph->kernels, 1) ||
        !hd_vector_reserve(&graph->arrays, results) ||
        (id && !(added.id && hd_names_add(&graph->ids, added.id, index))))
        return hd_out_of_memory(error);
    for (uint32_t i = 0; i < signature->attribute_count; i++)
        added.values[i] = hd_attribute_default(&signature->attributes[i], graph->folders);
    for (uint32_t i = 0; i < results; i++)
        graph->arrays.items[graph->arrays.count++] = (hd_array){.kernel = index};
    graph->kernels.items[graph->kernels.count++] = added;
    *kernel = index;
    return true;
}

static void note_dependency(hd_graph *graph, uint32_t kernel, uint32_t earlier)
{
    graph->kernels.items[earlier].has_dependents = true;
    if (earlier >= kernel && !graph->kernels.items[earlier].signature->unlisted)
        graph->reads_ahead = true;
}

bool hd_graph_connect(hd_graph *graph, uint32_t kernel, const uint32_t *arrays, size_t count,
                      hd_error *error)
{
    if (count > HD_MAX_KERNELS)
        return hd_invalid(error, "a kernel has at most %d inputs", HD_MAX_KERNELS);
    uint32_t *inputs = hd_arena_copy(&graph->arena, arrays, count * sizeof *arrays);
    if (!inputs)
        return hd_out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        note_dependency(graph, kernel, graph->arrays.items[arrays[i]].kernel);
    graph->kernels.items[kernel].inputs = inputs;
    graph->kernels.items[kernel].input_count = (uint32_t)count;
    return true;
}

bool hd_graph_add_after(hd_graph *graph, uint32_t kernel, uint32_t earlier, hd_error *error)
{
    hd_kernel *later = &graph->kernels.items[kernel];
    const size_t count = later->after_count;
    if (count >= HD_MAX_KERNELS)
        return hd_invalid(error, "a kernel waits for at most %d others", HD_MAX_KERNELS);
    /* The list is full whenever its length is a power of two. */
    if ((count & (count - 1)) == 0) {
        uint32_t *longer = hd_arena_alloc(&graph->arena, HD_MAX(2 * count, 1) * sizeof *longer);
        if (!longer)
            return hd_out_of_memory(error);
        if (count)
            memcpy(longer, later->after, count * sizeof *longer);
        later->after = longer;
    }
    later->after[later->after_count++] = earlier;
    note_dependency(graph, kernel, earlier);
    return true;
}

static uint32_t find_attribute(const hd_attribute *attributes, size_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(attributes[i].name, name) == 0)
            return i;
    return HD_NONE;
}

bool hd_is_common_key(const char *name)
{
    for (size_t i = 0; i < HD_COUNT(structure); i++)
        if (strcmp(structure[i], name) == 0)
            return true;
    return find_attribute(common_attributes, HD_COUNT(common_attributes), name) != HD_NONE;
}

const hd_attribute *hd_own_attribute(const hd_signature *signature, const char *name)
{
    const uint32_t own = find_attribute(signature->attributes, signature->attribute_count, name);
    return own == HD_NONE ? NULL : &signature->attributes[own];
}

static bool refuse_key(const hd_signature *signature, const char *name, hd_error *error)
{
    hd_suggestion nearest = {.word = name};
    for (uint32_t i = 0; i < signature->attribute_count; i++)
        hd_suggestion_offer(&nearest, signature->attributes[i].name);
    for (size_t i = 0; i < HD_COUNT(common_attributes); i++)
        hd_suggestion_offer(&nearest, common_attributes[i].name);
    for (size_t i = 0; i < HD_COUNT(structure); i++)
        hd_suggestion_offer(&nearest, structure[i]);
    return hd_invalid(error, "unknown key \"%.100s\"%s", name, hd_suggestion_text(&nearest).text);
}

static void set_common(hd_kernel *kernel, uint32_t attribute, hd_value value)
{
    if (attribute == PRIORITY)
        kernel->priority = (hd_priority)value.integer;
    else if (attribute == DEVICE)
        kernel->device = (hd_device)value.integer;
    else if (attribute == ESTIMATED_US)
        kernel->estimated_us = (float)value.number;
    else if (attribute == WORK_GROUPS)
        kernel->work_groups = (uint32_t)value.integer;
    else
        kernel->threads_per_group = (uint32_t)value.integer;
}

bool hd_graph_set(hd_graph *graph, uint32_t kernel, const char *name, const hd_given *given,
                  hd_error *error)
{
    hd_kernel *target = &graph->kernels.items[kernel];
    const hd_signature *signature = target->signature;
    const uint32_t own = find_attribute(signature->attributes, signature->attribute_count, name);
    const uint32_t common =
        own != HD_NONE ? HD_NONE
                       : find_attribute(common_attributes, HD_COUNT(common_attributes), name);
    if (own == HD_NONE && common == HD_NONE)
        return refuse_key(signature, name, error);
    const hd_attribute *attribute =
        own != HD_NONE ? &signature->attributes[own] : &common_attributes[common];
    hd_value value = {0};
    if (!hd_attribute_parse(attribute, given, &graph->arena, &value, error))
        return hd_fail_in(error, "\"%s\"", name);
    if (own == HD_NONE) {
        set_common(target, common, value);
    } else {
        target->values[own] = value;
        target->given |= 1U << own;
    }
    return true;
}

static bool list_output(hd_graph *graph, uint32_t array, hd_sink *sink, hd_error *error)
{
    const char *path = sink->path;
    if (path && hd_names_find(&graph->output_paths, path, strlen(path)) != HD_NONE)
        return hd_invalid(error, "two outputs would be written to %s", path);
    if (!hd_vector_reserve(&graph->outputs, 1) ||
        (path && !hd_names_add(&graph->output_paths, path, array)) ||
        (sink->spread && !hd_vector_push(&graph->spreads, sink->spread)))
        return hd_out_of_memory(error);
    graph->outputs.items[graph->outputs.count++] = (hd_output){array, sink};
    return true;
}

bool hd_graph_add_output(hd_graph *graph, uint32_t array, hd_sink *sink, hd_error *error)
{
    if (list_output(graph, array, sink, error))
        return true;
    sink->destroy(sink);
    return false;
}

static bool find_id(const hd_graph *graph, const char *id, size_t length, uint32_t *kernel,
                    hd_error *error)
{
    const uint32_t found = hd_names_find(&graph->ids, id, length);
    if (found != HD_NONE) {
        *kernel = found;
        return true;
    }
    hd_suggestion nearest = {.word = id};
    for (size_t i = 0; i < graph->kernels.count; i++)
        if (graph->kernels.items[i].id)
            hd_suggestion_offer(&nearest, graph->kernels.items[i].id);
    return hd_invalid(error, "unknown id \"%.200s\"%s", id, hd_suggestion_text(&nearest).text);
}

bool hd_graph_find_kernel(const hd_graph *graph, const char *id, uint32_t *kernel, hd_error *error)
{
    return find_id(graph, id, strlen(id), kernel, error);
}

bool hd_graph_find_array(const hd_graph *graph, const char *name, uint32_t *array, hd_error *error)
{
    const char *dot = strchrnul(name, '.');
    uint32_t index = 0;
    if (!find_id(graph, name, (size_t)(dot - name), &index, error))
        return false;
    const hd_kernel *kernel = &graph->kernels.items[index];
    const char *const *results = kernel->signature->result_names;
    int result = 0;
    if (!results && *dot)
        return hd_invalid(error, "\"%.200s\": %s has one result, which is read as \"%s\"", name,
                          hd_kernel_text(graph, index).text, kernel->id);
    if (results && !hd_parse_choice(results, *dot ? dot + 1 : "", &result, error))
        return hd_fail_in(error, "%s has several results, read as \"%s.NAME\"; the name",
                          hd_kernel_text(graph, index).text, kernel->id);
    *array = kernel->first_result + (uint32_t)result;
    return true;
}

hd_text hd_kernel_text(const hd_graph *graph, uint32_t kernel)
{
    const hd_kernel *named = &graph->kernels.items[kernel];
    hd_text text = {""};
    hd_text_add(&text, "%s ", named->source ? "input" : "kernel");
    if (named->id)
        hd_text_add(&text, "\"%.120s\"", named->id);
    else
        hd_text_add(&text, "#%u", named->first_result);
    if (!named->source)
        hd_text_add(&text, " (%s)", named->signature->name);
    return text;
}
