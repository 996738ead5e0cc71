/* A job: kernels over whole arrays. Inputs and constants are kernels too, of unlisted ops. */
#ifndef HD_GRAPH_GRAPH_H
#define HD_GRAPH_GRAPH_H

#include <stdatomic.h>

#include "base/arena.h"
#include "base/names.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/vector.h"
#include "base/view.h"
#include "graph/attribute.h"
#include "graph/endpoint.h"

enum { HD_MAX_KERNELS = 1 << 25, HD_MAX_ID_LENGTH = 200 };

typedef enum hd_priority { HD_LOW, HD_NORMAL, HD_HIGH, HD_CRITICAL, HD_PRIORITIES } hd_priority;

typedef struct hd_graph hd_graph;
typedef struct hd_kernel hd_kernel;

typedef struct hd_array {
    hd_shape shape;
    heddle_dtype dtype;
    uint32_t kernel;
    bool constant;  /* a number from the job's text: it takes the other operand's dtype */
    bool symmetric; /* by construction, so that nothing needs to check it */
} hd_array;

/* The half of an op that checking a graph needs. */
typedef struct hd_signature {
    const char *name;
    const char *inputs; /* for help: "A, B" */
    const char *help;
    uint32_t least_inputs, most_inputs;
    const hd_attribute *attributes;
    uint32_t attribute_count;
    const char *const *result_names; /* NULL-terminated; NULL for an op with one result */
    bool unlisted;                   /* an input or a constant: no kernel of the user's */

    /* The shape rule: fills in each result's shape, dtype and symmetry, or says what does not
     * fit. The caller adds the kernel's name to the message. */
    bool (*infer)(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                  hd_error *error);
} hd_signature;

struct hd_kernel {
    const hd_signature *signature;
    const char *id;   /* NULL where the user gave none */
    hd_value *values; /* in the order of the signature's attributes */
    hd_source *source;
    uint32_t *inputs; /* arrays */
    uint32_t *after;  /* kernels */
    uint32_t input_count, after_count;
    uint32_t first_result; /* its results are consecutive arrays */
    uint32_t given;        /* a bit for each attribute that the user set */
    hd_priority priority;
    hd_device device;
    float estimated_us;                      /* negative where not given */
    uint32_t work_groups, threads_per_group; /* 0 where not given */
    bool has_dependents;
    bool visited; /* during a search */
    bool kept;    /* an input that stays the same from run to run */
};

typedef struct hd_output {
    uint32_t array;
    hd_sink *sink;
} hd_output;

/* Tells each rank that a kernel has ended, and that its outputs are stored. */
typedef struct hd_future {
    uint32_t kernel;
    atomic_bool *met;
} hd_future;

/* All zeros is an empty graph. */
struct hd_graph {
    HD_VECTOR(hd_kernel) kernels;
    HD_VECTOR(hd_array) arrays;
    HD_VECTOR(hd_output) outputs;
    HD_VECTOR(hd_future) futures;
    HD_VECTOR(hd_spread *) spreads; /* of the sources and sinks in the program's memory */
    hd_names ids, output_paths;
    hd_arena arena;
    const struct hd_registry *registry; /* the ops that its kernels may name */
    const char *folders[HD_FOLDERS];    /* of the job file that is being loaded */
    bool reads_ahead;                   /* some kernel depends on itself or on a later one */
};

void hd_graph_clear(hd_graph *graph);

/* Adds a kernel with no inputs yet, and gives its index. Refuses a bad or duplicate `id`, which
 * may be NULL. The messages of these calls leave it to the caller to say where it happened. */
bool hd_graph_add(hd_graph *graph, const hd_signature *signature, const char *id, uint32_t *kernel,
                  hd_error *error);
bool hd_graph_connect(hd_graph *graph, uint32_t kernel, const uint32_t *arrays, size_t count,
                      hd_error *error);
bool hd_graph_add_after(hd_graph *graph, uint32_t kernel, uint32_t earlier, hd_error *error);

/* Sets one of the op's attributes, or one that every kernel has (priority, device, estimated_us,
 * work_groups, threads_per_group). An unknown name's error suggests the nearest one, counting
 * "id", "op", "in" and "after". */
bool hd_graph_set(hd_graph *graph, uint32_t kernel, const char *name, const hd_given *given,
                  hd_error *error);

/* Whether every kernel has this key, whatever its op. */
bool hd_is_common_key(const char *name);

/* The op's own attribute of this name, or NULL. */
const hd_attribute *hd_own_attribute(const hd_signature *signature, const char *name);

/* The graph owns the sink from here on, also on failure. Two sinks cannot have one path. */
bool hd_graph_add_output(hd_graph *graph, uint32_t array, hd_sink *sink, hd_error *error);

/* Look up "id", and "id" or "id.result". The error suggests the nearest id. */
bool hd_graph_find_kernel(const hd_graph *graph, const char *id, uint32_t *kernel, hd_error *error);
bool hd_graph_find_array(const hd_graph *graph, const char *name, uint32_t *array, hd_error *error);

/* `kernel "G" (xtwx)` or `input "X"`, for messages. */
hd_text hd_kernel_text(const hd_graph *graph, uint32_t kernel);

static inline const hd_array *hd_input(const hd_graph *graph, const hd_kernel *kernel,
                                       uint32_t input)
{
    return &graph->arrays.items[kernel->inputs[input]];
}

static inline const hd_array *hd_result(const hd_graph *graph, const hd_kernel *kernel,
                                        uint32_t result)
{
    return &graph->arrays.items[kernel->first_result + result];
}

static inline double hd_array_bytes(const hd_array *array)
{
    return (double)hd_shape_size(&array->shape) * (double)hd_dtype_size(array->dtype);
}

static inline double hd_graph_bytes(const hd_graph *graph)
{
    double bytes = 0;
    for (size_t i = 0; i < graph->arrays.count; i++)
        bytes += hd_array_bytes(&graph->arrays.items[i]);
    return bytes;
}

static inline uint32_t hd_result_count(const hd_signature *signature)
{
    uint32_t count = 1;
    while (signature->result_names && signature->result_names[count])
        count++;
    return count;
}

/* The kernels that one waits for: the makers of its inputs, then its `after` list. */
static inline uint32_t hd_dependency_count(const hd_kernel *kernel)
{
    return kernel->input_count + kernel->after_count;
}

static inline uint32_t hd_dependency(const hd_graph *graph, const hd_kernel *kernel, uint32_t i)
{
    return i < kernel->input_count ? hd_input(graph, kernel, i)->kernel
                                   : kernel->after[i - kernel->input_count];
}

#endif
