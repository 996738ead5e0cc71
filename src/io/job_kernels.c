/* Kernels are added as they come. One that names a later kernel is parsed again at the end. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/loader.h"
#include "ops/registry.h"

typedef struct postponed {
    const char *at;
    uint32_t kernel;
} postponed;

typedef struct kernel_loader {
    hd_loader *job;
    uint32_t kernel;   /* the one at hand */
    const hd_op *op;   /* the last one's, which the next one often shares */
    bool all_declared; /* so that an unknown id is an error */
    HD_VECTOR(postponed) postponed;
    HD_VECTOR(uint32_t) arrays;
    HD_VECTOR(double) numbers;
    HD_VECTOR(const char *) texts;
} kernel_loader;

/* The keys that are not attributes. */
typedef struct structure {
    const cJSON *id, *op, *in, *after;
} structure;

static const cJSON **slot_for(structure *parts, const char *key)
{
    if (strcmp(key, "id") == 0)
        return &parts->id;
    if (strcmp(key, "op") == 0)
        return &parts->op;
    if (strcmp(key, "in") == 0)
        return &parts->in;
    return strcmp(key, "after") == 0 ? &parts->after : NULL;
}

static structure structure_of(const cJSON *kernel)
{
    structure parts = {0};
    for (const cJSON *member = kernel->child; member; member = member->next) {
        const cJSON **slot = slot_for(&parts, member->string);
        if (slot)
            *slot = member;
    }
    return parts;
}

static bool refuse_absence(const cJSON *kernel, const char *key, hd_error *error)
{
    hd_suggestion nearest = {.word = key};
    for (const cJSON *member = kernel->child; member; member = member->next)
        if (!slot_for(&(structure){0}, member->string))
            hd_suggestion_offer(&nearest, member->string);
    if (nearest.best)
        return hd_invalid(error, "unknown key \"%.100s\"; did you mean \"%s\"?", nearest.best, key);
    return hd_invalid(error, "a kernel needs an \"%s\"", key);
}

static bool read_given(kernel_loader *in, const cJSON *value, hd_given *given, hd_error *error)
{
    if (hd_job_is_number(value)) {
        given->kind = HD_GIVEN_NUMBER;
        return hd_job_number(in->job, value, &given->number, error);
    }
    if (cJSON_IsBool(value)) {
        *given = (hd_given){.kind = HD_GIVEN_FLAG, .number = cJSON_IsTrue(value)};
        return true;
    }
    if (cJSON_IsString(value)) {
        *given = (hd_given){.kind = HD_GIVEN_TEXT, .text = value->valuestring};
        return true;
    }
    /* The graph refuses any other value, and knows better what it should have been. */
    given->kind = HD_GIVEN_OTHER;
    if (!cJSON_IsArray(value))
        return true;
    in->numbers.count = 0;
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!hd_job_is_number(item) && !cJSON_IsNull(item))
            return true;
        double number = NAN;
        if (!cJSON_IsNull(item) && !hd_job_number(in->job, item, &number, error))
            return false;
        if (!hd_vector_push(&in->numbers, number))
            return hd_out_of_memory(error);
    }
    *given =
        (hd_given){.kind = HD_GIVEN_LIST, .items = in->numbers.items, .count = in->numbers.count};
    return true;
}

static bool read_text(kernel_loader *in, const cJSON *value, hd_given *given, hd_error *error)
{
    given->folder = in->job->graph->folders[HD_JOB_FOLDER];
    given->text = cJSON_GetStringValue(value);
    given->kind = given->text ? HD_GIVEN_TEXT : HD_GIVEN_OTHER;
    if (!cJSON_IsArray(value))
        return true;
    in->texts.count = 0;
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!cJSON_IsString(item))
            return true;
        if (!hd_vector_push(&in->texts, item->valuestring))
            return hd_out_of_memory(error);
    }
    *given = (hd_given){.kind = HD_GIVEN_LIST, .texts = in->texts.items, .count = in->texts.count};
    return true;
}

static bool read_typed(kernel_loader *in, const cJSON *value, hd_given *given, hd_error *error)
{
    if (!cJSON_IsArray(value))
        return hd_invalid(error, "must be a list, such as [{\"i64\": 5}]");
    in->texts.count = 0;
    for (const cJSON *item = value->child; item; item = item->next) {
        const cJSON *member = cJSON_IsObject(item) ? item->child : NULL;
        double number = 0;
        hd_text text = {""};
        if (cJSON_IsString(item))
            hd_text_add(&text, "%s", item->valuestring);
        else if (!member || member->next || !hd_job_is_number(member))
            return hd_invalid(error, "each must be one type and a number, such as {\"i64\": 5}");
        else if (hd_job_number(in->job, member, &number, error))
            hd_text_add(&text, "%.50s=%.17g", member->string, number);
        else
            return false;
        const char *kept = hd_arena_text(&in->job->graph->arena, text.text);
        if (!kept || !hd_vector_push(&in->texts, kept))
            return hd_out_of_memory(error);
    }
    *given = (hd_given){.kind = HD_GIVEN_LIST, .texts = in->texts.items, .count = in->texts.count};
    return true;
}

static bool set_attribute(kernel_loader *in, const cJSON *member, hd_error *error)
{
    hd_given given = {0};
    const hd_attribute *own = hd_own_attribute(&in->op->signature, member->string);
    if (own && own->is_typed && cJSON_IsArray(member) && !member->child)
        return true;
    if (!(own && own->is_typed               ? read_typed
          : own && hd_attribute_is_text(own) ? read_text
                                             : read_given)(in, member, &given, error))
        return hd_fail_in(error, "\"%.100s\"", member->string);
    return hd_graph_set(in->job->graph, in->kernel, member->string, &given, error);
}

static bool is_declared(const hd_graph *graph, const char *name)
{
    return hd_names_find(&graph->ids, name, (size_t)(strchrnul(name, '.') - name)) != HD_NONE;
}

/* Anything that is no id counts as declared: linking will say what is wrong with it. */
static bool all_declared(const hd_loader *job, const cJSON *list, bool has_constants)
{
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        hd_text digits;
        hd_error ignored;
        const char *id = NULL;
        if (!(has_constants && hd_job_has_number(job, item)) &&
            hd_job_id(item, &digits, &id, &ignored) && !is_declared(job->graph, id))
            return false;
    }
    return true;
}

static bool find_operand(const hd_loader *job, const cJSON *item, uint32_t *array, hd_error *error)
{
    double constant = 0;
    if (hd_job_has_number(job, item) ||
        (hd_job_is_number(item) && !is_declared(job->graph, item->valuestring)))
        return hd_job_number(job, item, &constant, error) &&
               hd_graph_add_constant(job->graph, constant, array, error);
    if (!cJSON_IsString(item))
        return hd_invalid(error, "expected an id or a number, not %s", hd_json_kind(item));
    return hd_graph_find_array(job->graph, item->valuestring, array, error);
}

static bool link_inputs(kernel_loader *in, const cJSON *list, hd_error *error)
{
    in->arrays.count = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        uint32_t array = 0;
        if (!find_operand(in->job, item, &array, error))
            return false;
        if (!hd_vector_push(&in->arrays, array))
            return hd_out_of_memory(error);
    }
    return hd_graph_connect(in->job->graph, in->kernel, in->arrays.items, in->arrays.count, error);
}

static bool link_after(kernel_loader *in, const cJSON *list, hd_error *error)
{
    for (const cJSON *item = list->child; item; item = item->next) {
        hd_text digits;
        const char *id = NULL;
        uint32_t earlier = 0;
        if (!hd_job_id(item, &digits, &id, error) ||
            !hd_graph_find_kernel(in->job->graph, id, &earlier, error) ||
            !hd_graph_add_after(in->job->graph, in->kernel, earlier, error))
            return false;
    }
    return true;
}

static bool check_list(const cJSON *list, hd_error *error)
{
    return !list || cJSON_IsArray(list) ||
           hd_invalid(error, "\"%s\" must be a list, not %s", list->string, hd_json_kind(list));
}

static bool link_kernel(kernel_loader *in, const structure *parts, const char *at, hd_error *error)
{
    if (!check_list(parts->in, error) || !check_list(parts->after, error))
        return false;
    if (!in->all_declared &&
        !(all_declared(in->job, parts->in, true) && all_declared(in->job, parts->after, false)))
        return hd_vector_push(&in->postponed, (postponed){at, in->kernel}) ||
               hd_out_of_memory(error);
    if (parts->in && !link_inputs(in, parts->in, error))
        return hd_fail_in(error, "\"in\"");
    return !parts->after || link_after(in, parts->after, error) || hd_fail_in(error, "\"after\"");
}

static bool blame_kernel(const kernel_loader *in, hd_error *error)
{
    return hd_fail_in(error, "%s", hd_kernel_text(in->job->graph, in->kernel).text);
}

static bool find_op(kernel_loader *in, const cJSON *kernel, const cJSON *op, hd_error *error)
{
    if (!op)
        return refuse_absence(kernel, "op", error);
    if (!cJSON_IsString(op))
        return hd_invalid(error, "\"op\" must be a string, not %s", hd_json_kind(op));
    return (in->op && strcmp(in->op->signature.name, op->valuestring) == 0) ||
           hd_op_for(in->job->graph, op->valuestring, &in->op, error);
}

static bool add_kernel(void *context, const hd_json_entry *entry, hd_error *error)
{
    kernel_loader *in = context;
    const cJSON *kernel = entry->tree;
    if (!cJSON_IsObject(kernel))
        return hd_invalid(error, "a kernel must be an object, not %s", hd_json_kind(kernel));
    structure parts = structure_of(kernel);
    hd_text digits;
    const char *id = NULL;
    if (!parts.id)
        return refuse_absence(kernel, "id", error);
    if (!hd_job_id(parts.id, &digits, &id, error))
        return false;
    if (!find_op(in, kernel, parts.op, error))
        return hd_fail_in(error, "kernel \"%.120s\"", id);
    if (!hd_graph_add(in->job->graph, &in->op->signature, id, &in->kernel, error))
        return false;
    for (const cJSON *member = kernel->child; member; member = member->next)
        if (!slot_for(&parts, member->string) && !set_attribute(in, member, error))
            return blame_kernel(in, error);
    return link_kernel(in, &parts, entry->at, error) || blame_kernel(in, error);
}

static bool link_postponed(void *context, const hd_json_entry *entry, hd_error *error)
{
    const structure parts = structure_of(entry->tree);
    return link_kernel(context, &parts, entry->at, error) || blame_kernel(context, error);
}

bool hd_load_kernels(hd_loader *job, const char *at, hd_error *error)
{
    kernel_loader in = {.job = job};
    bool ok = hd_json_walk(&job->content, at, add_kernel, &in, error);
    in.all_declared = true;
    for (size_t i = 0; ok && i < in.postponed.count; i++) {
        in.kernel = in.postponed.items[i].kernel;
        ok = hd_json_visit_value(&job->content, in.postponed.items[i].at, link_postponed, &in,
                                 error);
    }
    free(in.postponed.items);
    free(in.arrays.items);
    free(in.numbers.items);
    free(in.texts.items);
    return ok;
}
