#include "graph/order.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/pages.h"

typedef struct named {
    const char *id;
    uint32_t kernel;
} named;

static size_t skip_to_digits(const char **text)
{
    while (**text == '0')
        ++*text;
    size_t digits = 0;
    while (isdigit((unsigned char)(*text)[digits]))
        digits++;
    return digits;
}

static int compare_ids(const char *a, const char *b)
{
    while (*a && *b) {
        size_t length = 1;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            length = skip_to_digits(&a);
            const size_t other = skip_to_digits(&b);
            if (length != other)
                return length < other ? -1 : 1;
        }
        for (; length > 0; length--, a++, b++)
            if (*a != *b)
                return (unsigned char)*a - (unsigned char)*b;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

/* Kernels with no id come first, in the order in which they were added. */
static bool is_before(named a, named b)
{
    const int order = a.id && b.id ? compare_ids(a.id, b.id) : !b.id - !a.id;
    return order ? order < 0 : a.kernel < b.kernel;
}

HD_DEFINE_HEAP(ready, named, is_before)

static named name_of(const hd_graph *graph, uint32_t kernel)
{
    return (named){graph->kernels.items[kernel].id, kernel};
}

static bool is_listed(const hd_graph *graph, uint32_t kernel)
{
    return !graph->kernels.items[kernel].signature->unlisted;
}

/* Generated jobs are often in order already, which spares building the edges. */
static bool take_as_written(const hd_graph *graph, uint32_t *order)
{
    if (graph->reads_ahead)
        return false;
    size_t count = 0;
    for (uint32_t kernel = 0; kernel < graph->kernels.count; kernel++) {
        if (!is_listed(graph, kernel))
            continue;
        if (count && !is_before(name_of(graph, order[count - 1]), name_of(graph, kernel)))
            return false;
        order[count++] = kernel;
    }
    return true;
}

static uint32_t unfinished_dependency(const hd_graph *graph, const uint32_t *waiting,
                                      uint32_t kernel)
{
    const hd_kernel *stuck = &graph->kernels.items[kernel];
    uint32_t i = 0;
    while (waiting[hd_dependency(graph, stuck, i)] == 0)
        i++;
    return hd_dependency(graph, stuck, i);
}

/* Every kernel that still waits has a dependency that does too, so following them must loop. */
static bool refuse_cycle(const hd_graph *graph, uint32_t *waiting, hd_error *error)
{
    enum { SHOWN = 600 };
    uint32_t start = 0;
    while (waiting[start] == 0)
        start++;
    for (; waiting[start] != HD_NONE; start = unfinished_dependency(graph, waiting, start))
        waiting[start] = HD_NONE;
    char path[HD_MESSAGE_SIZE] = "";
    size_t used = 0;
    size_t length = 0;
    for (uint32_t at = start;; at = unfinished_dependency(graph, waiting, at), length++) {
        const bool closed = length > 0 && at == start;
        const char *id = graph->kernels.items[at].id;
        const char *arrow = length == 0 ? "" : used < SHOWN ? " -> " : " -> ... -> ";
        if (used < SHOWN || closed)
            used += (size_t)snprintf(path + used, sizeof path - used, "%s%.100s", arrow,
                                     id ? id : hd_kernel_text(graph, at).text);
        if (closed)
            break;
    }
    return hd_invalid(error, "a cycle of %zu kernel%s, each waiting for the next: %s", length,
                      length == 1 ? "" : "s", path);
}

typedef struct edges {
    uint32_t *waiting; /* for each kernel, its unfinished dependencies */
    size_t *first;     /* where its dependents start in `dependents` */
    uint32_t *dependents;
} edges;

static bool build_edges(const hd_graph *graph, edges *built)
{
    const size_t count = graph->kernels.count;
    built->waiting = hd_table(count, sizeof *built->waiting);
    built->first = hd_table(count + 1, sizeof *built->first);
    if (!built->waiting || !built->first)
        return false;
    for (uint32_t k = 0; k < count; k++)
        for (uint32_t i = 0; i < hd_dependency_count(&graph->kernels.items[k]); i++) {
            const uint32_t earlier = hd_dependency(graph, &graph->kernels.items[k], i);
            built->first[earlier]++;
            built->waiting[k] += is_listed(graph, earlier);
        }
    for (size_t k = 0; k < count; k++)
        built->first[k + 1] += built->first[k];
    built->dependents = hd_table(built->first[count], sizeof *built->dependents);
    if (!built->dependents)
        return false;
    for (uint32_t k = 0; k < count; k++)
        for (uint32_t i = 0; i < hd_dependency_count(&graph->kernels.items[k]); i++)
            built->dependents[--built->first[hd_dependency(graph, &graph->kernels.items[k], i)]] =
                k;
    return true;
}

static size_t sort(const hd_graph *graph, const edges *links, named *heap, uint32_t *order)
{
    size_t ready = 0;
    size_t sorted = 0;
    for (uint32_t k = 0; k < graph->kernels.count; k++)
        if (is_listed(graph, k) && links->waiting[k] == 0)
            ready_push(heap, &ready, name_of(graph, k));
    while (ready > 0) {
        const uint32_t k = order[sorted++] = ready_pop(heap, &ready).kernel;
        for (size_t edge = links->first[k]; edge < links->first[k + 1]; edge++)
            if (--links->waiting[links->dependents[edge]] == 0)
                ready_push(heap, &ready, name_of(graph, links->dependents[edge]));
    }
    return sorted;
}

bool hd_graph_order(const hd_graph *graph, uint32_t *order, hd_error *error)
{
    size_t listed = graph->kernels.count;
    for (uint32_t kernel = 0; kernel < graph->kernels.count; kernel++)
        if (!is_listed(graph, kernel)) {
            *order++ = kernel;
            listed--;
        }
    if (take_as_written(graph, order))
        return true;
    edges links = {0};
    named *heap = hd_table(listed, sizeof *heap);
    bool ok = (heap && build_edges(graph, &links)) || hd_out_of_memory(error);
    if (ok && sort(graph, &links, heap, order) < listed)
        ok = refuse_cycle(graph, links.waiting, error);
    free(heap);
    free(links.waiting);
    free(links.first);
    free(links.dependents);
    return ok;
}

typedef HD_VECTOR(uint32_t) kernel_list;

/* Lists `kernel` and those that it waits for, until `sought` is among them. */
static bool search_back(hd_graph *graph, uint32_t kernel, const hd_kernel *sought,
                        kernel_list *found)
{
    hd_kernel *kernels = graph->kernels.items;
    if (!hd_vector_push(found, kernel))
        return false;
    kernels[kernel].visited = true;
    for (size_t next = 0; next < found->count && !sought->visited; next++) {
        const hd_kernel *later = &kernels[found->items[next]];
        for (uint32_t i = 0; i < hd_dependency_count(later); i++) {
            const uint32_t earlier = hd_dependency(graph, later, i);
            if (!kernels[earlier].visited && !hd_vector_push(found, earlier))
                return false;
            kernels[earlier].visited = true;
        }
    }
    return true;
}

bool hd_graph_refuse_new_cycle(hd_graph *graph, uint32_t kernel, uint32_t earlier, hd_error *error)
{
    const hd_kernel *later = &graph->kernels.items[kernel];
    if (!graph->reads_ahead || !later->has_dependents)
        return true;
    kernel_list found = {0};
    const bool searched = search_back(graph, earlier, later, &found);
    const bool is_cycle = later->visited;
    for (size_t i = 0; i < found.count; i++)
        graph->kernels.items[found.items[i]].visited = false;
    free(found.items);
    if (!is_cycle)
        return searched || hd_out_of_memory(error);
    /* Ordering it fails, and names the cycle. */
    uint32_t *order = hd_table(graph->kernels.count, sizeof *order);
    const bool ok = order ? hd_graph_order(graph, order, error) : hd_out_of_memory(error);
    free(order);
    return ok;
}
