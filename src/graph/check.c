#include "graph/check.h"

#include <string.h>

#include "graph/order.h"

static bool check_kernel(hd_graph *graph, const hd_kernel *kernel, hd_error *error)
{
    const hd_signature *signature = kernel->signature;
    if (kernel->input_count < signature->least_inputs ||
        kernel->input_count > signature->most_inputs)
        return hd_invalid(error, "takes %s, but is given %u input%s",
                          signature->most_inputs ? signature->inputs : "no inputs",
                          kernel->input_count, kernel->input_count == 1 ? "" : "s");
    for (uint32_t i = 0; i < signature->attribute_count; i++)
        if (signature->attributes[i].required && !(kernel->given & 1U << i))
            return hd_invalid(error, "needs \"%s\"", signature->attributes[i].name);

    hd_array *results = &graph->arrays.items[kernel->first_result];
    const uint32_t count = hd_result_count(signature);
    const uint32_t index = results->kernel;
    memset(results, 0, count * sizeof *results);
    bool ok = signature->infer(graph, kernel, results, error);
    for (hd_array *result = results; result < results + count; result++) {
        result->kernel = index;
        ok = ok &&
             hd_shape_make((size_t)result->shape.ndim, result->shape.dim, &result->shape, error);
    }
    return ok;
}

bool hd_graph_check(hd_graph *graph, uint32_t *order, hd_error *error)
{
    if (!hd_graph_order(graph, order, error))
        return false;
    for (size_t i = 0; i < graph->kernels.count; i++)
        if (!check_kernel(graph, &graph->kernels.items[order[i]], error))
            return hd_fail_in(error, "%s", hd_kernel_text(graph, order[i]).text);
    return true;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hd_hash(hash, text, text ? strlen(text) : 0);
}

static uint64_t hash_value(uint64_t hash, hd_attribute_kind kind, const hd_value *value)
{
    if (kind == HD_TEXT)
        return hash_text(hash, value->text);
    if (kind == HD_PATH) /* ranks may reach one file by different paths */
        return hash;
    if (kind == HD_TEXTS) {
        for (const char *const *text = value->texts; text && *text; text++)
            hash = hd_hash(hash, *text, strlen(*text) + 1);
        return hash;
    }
    if (kind != HD_LIST)
        return hd_hash(hash, value, sizeof *value);
    return value->list ? hd_hash(hash, value->list->items, value->list->count * sizeof(int64_t))
                       : hash;
}

static uint64_t hash_kernel(uint64_t hash, const hd_graph *graph, const hd_kernel *kernel)
{
    const hd_signature *signature = kernel->signature;
    const hd_array *result = hd_result(graph, kernel, 0);
    const uint32_t traits[] = {kernel->priority, kernel->device, result->dtype, result->symmetric,
                               kernel->kept};
    hash = hash_text(hash_text(hash, signature->name), kernel->id);
    hash = hd_hash(hash, traits, sizeof traits);
    hash = hd_hash(hash, result->shape.dim, (size_t)result->shape.ndim * sizeof(int64_t));
    hash = hd_hash(hash, kernel->inputs, kernel->input_count * sizeof(uint32_t));
    hash = hd_hash(hash, kernel->after, kernel->after_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < signature->attribute_count; i++)
        hash = hash_value(hash, signature->attributes[i].kind, &kernel->values[i]);
    return hash;
}

uint64_t hd_graph_hash(const hd_graph *graph)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < graph->kernels.count; i++)
        hash = hash_kernel(hash, graph, &graph->kernels.items[i]);
    for (size_t i = 0; i < graph->outputs.count; i++)
        hash = hd_hash(hash, &graph->outputs.items[i].array, sizeof(uint32_t));
    for (size_t i = 0; i < graph->spreads.count; i++)
        hash = hd_hash(hash, &graph->spreads.items[i]->is_output, sizeof(bool));
    for (size_t i = 0; i < graph->futures.count; i++)
        hash = hd_hash(hash, &graph->futures.items[i].kernel, sizeof(uint32_t));
    return hash;
}
