/* Arrays made from nothing: random, spd, eye, fill, size, and constants. */
#include "ops/generate.h"

#include "ops/copy.h"
#include "ops/family.h"
#include "ops/loops.h"

enum { BATCH = 512 };

/* Elements that follow one another in the tile and in the whole array. */
typedef struct run {
    void *data;
    int64_t columns, row, first_column, length;
    heddle_dtype dtype; /* of the array: a narrow one's elements are first made as f64 */
} run;

HD_FORMULA void generate_pattern(bool single, hd_pattern pattern, const hd_generate_params *params,
                                 run at)
{
    const uint64_t key = params->key;
    const double value = params->value;
    const int fraction_bits = hd_fraction_bits(at.dtype);
#pragma omp simd
    for (int64_t i = 0; i < at.length; i++)
        hd_store(single, at.data, i,
                 hd_generated(pattern, key, value, fraction_bits, at.columns, at.row,
                              at.first_column + i));
}

#define PATTERN_CASE(pattern)                                                                      \
    case pattern:                                                                                  \
        HD_FOR_DTYPE(dtype, generate_pattern, pattern, params, at);                                \
        break

HD_VECTORISED static void generate_run(const hd_generate_params *params, heddle_dtype dtype, run at)
{
    switch (params->pattern) {
        PATTERN_CASE(HD_PATTERN_FILL);
        PATTERN_CASE(HD_PATTERN_EYE);
        PATTERN_CASE(HD_PATTERN_SPD);
        PATTERN_CASE(HD_PATTERN_UNIFORM);
        PATTERN_CASE(HD_PATTERN_NORMAL);
    }
}

static void generate_narrow(const hd_generate_params *params, run at)
{
    double wide[BATCH];
    for (int64_t done = 0; done < at.length; done += BATCH) {
        const run batch = {
            wide,    at.columns, at.row, at.first_column + done, HD_MIN(at.length - done, BATCH),
            at.dtype};
        generate_run(params, HEDDLE_F64, batch);
        hd_convert((char *)at.data + (size_t)done * hd_dtype_size(at.dtype), at.dtype, wide,
                   HEDDLE_F64, batch.length);
    }
}

static bool generate(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_generate_params *params = call->params;
    const hd_view *out = call->out;
    const int64_t *whole = params->shape.dim;
    if (hd_shape_size(&out->shape) == 0)
        return true;

    const int last = out->shape.ndim - 1;
    run at = {.columns = 1, .length = 1};
    if (last >= 0)
        at = (run){.columns = whole[last],
                   .first_column = out->origin[last],
                   .length = out->shape.dim[last]};
    at.dtype = out->dtype;
    /* Where only the flat index matters, whole rows join into one run, however short they are. */
    const bool flat = params->pattern != HD_PATTERN_EYE && params->pattern != HD_PATTERN_SPD;
    int outer_axes = HD_MAX(last, 0);
    while (flat && outer_axes > 0 && out->shape.dim[outer_axes] == whole[outer_axes] &&
           out->stride[outer_axes - 1] == at.length)
        at.length *= out->shape.dim[--outer_axes];

    int64_t index[HEDDLE_MAX_DIMS] = {0};
    do {
        at.data = hd_view_at(out, index, outer_axes);
        at.row = 0;
        for (int axis = 0; axis < last; axis++)
            at.row = at.row * whole[axis] + out->origin[axis] + index[axis];
        if (hd_dtype_is_narrow(at.dtype))
            generate_narrow(params, at);
        else
            generate_run(params, at.dtype, at);
    } while (hd_index_next(index, &out->shape, outer_axes));
    return true;
}

const hd_routine hd_generate_routine = {.name = "generate", .cpu = generate, .can_be_timed = true};

typedef struct generator {
    hd_generate_params params;
    hd_grid grid;
} generator;

static void generate_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    static const double flops_per_element[] = {
        [HD_PATTERN_SPD] = 16, [HD_PATTERN_UNIFORM] = 12, [HD_PATTERN_NORMAL] = 70};
    (void)step;
    const generator *stage = params;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(stage->grid.layout, chain, position);
    launch->routine = &hd_generate_routine;
    launch->flops =
        flops_per_element[stage->params.pattern] * hd_tile_elements(stage->grid.layout, position);
    hd_launch_write(launch, hd_tile_of(stage->grid, chain));
}

static void upper_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const generator *stage = params;
    const hd_place place = hd_upper_place(chain);
    generate_rule(params, hd_tile_2d(stage->grid, place.row, place.column).index, step, launch);
}

bool hd_zero_upper_tiles(const hd_lowering *lowering, hd_grid grid)
{
    const generator stage = {{.pattern = HD_PATTERN_FILL, .shape = grid.layout->shape}, grid};
    const int64_t chains = hd_triangle_size(grid.layout->tiles.dim[0] - 1);
    return chains == 0 ||
           HD_ADD_STAGE(lowering, stage, .rule = upper_rule, .chains = chains, .most_tiles = 1,
                        .flags = HD_STAGE_SOURCE | HD_STAGE_ON_DEMAND);
}

static bool add_generator(const hd_lowering *lowering, hd_pattern pattern, int64_t seed,
                          double value)
{
    const hd_extents extents = lowering->is_read ? hd_free_extents(lowering) : lowering->wish;
    if (!hd_new_result(lowering, &extents))
        return false;
    const hd_grid grid = lowering->results[0];
    /* Hashed, so that the streams of neighbouring seeds lie far apart. */
    const generator stage = {
        {pattern, hd_random_bits(0, (uint64_t)seed), value, grid.layout->shape}, grid};
    uint32_t flags = HD_STAGE_SOURCE | hd_on_demand(lowering);
    if (lowering->kernel->signature->unlisted)
        flags |= HD_STAGE_PLUMBING;
    return HD_ADD_STAGE(lowering, stage, .rule = generate_rule, .chains = grid.layout->tile_count,
                        .most_tiles = 1, .flags = flags);
}

/* The places of the attributes. The first is `shape` or `n`, and the third `seed` or `value`. */
enum { SIZE, DTYPE, SEED, VALUE = SEED, DIST };

#define SHAPE_ATTRIBUTE                                                                            \
    {                                                                                              \
        "shape", HD_LIST, .required = true, .most = (double)HD_MAX_ELEMENTS,                       \
                          .help = "the length of each axis"                                        \
    }
#define N_ATTRIBUTE                                                                                \
    {                                                                                              \
        "n", HD_INTEGER, .required = true, .most = 1 << 24,                                        \
                         .help = "the number of rows and of columns"                               \
    }
#define DTYPE_ATTRIBUTE                                                                            \
    {                                                                                              \
        "dtype", HD_CHOICE, .fallback = HEDDLE_F64, .choices = hd_dtype_names,                     \
                            .help = "the type of the elements"                                     \
    }
#define SEED_ATTRIBUTE                                                                             \
    {                                                                                              \
        "seed", HD_INTEGER, .most = 0x1p53,                                                        \
                            .help = "a value depends on this and on its index alone"               \
    }

static const char *const distributions[] = {"uniform", "normal", NULL};

static const hd_attribute random_attributes[] = {
    SHAPE_ATTRIBUTE,
    DTYPE_ATTRIBUTE,
    SEED_ATTRIBUTE,
    {"dist", HD_CHOICE, .choices = distributions, .help = "uniform on [0, 1), or standard normal"},
};
static const hd_attribute square_attributes[] = {N_ATTRIBUTE, DTYPE_ATTRIBUTE, SEED_ATTRIBUTE};
static const hd_attribute fill_attributes[] = {
    SHAPE_ATTRIBUTE,
    DTYPE_ATTRIBUTE,
    {"value", HD_NUMBER, .help = "every element's value"},
};
static const hd_attribute constant_attributes[] = {{"value", HD_NUMBER, .help = "the number"}};

static bool infer_shaped(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                         hd_error *error)
{
    (void)graph;
    const hd_list *shape = kernel->values[SIZE].list;
    results->dtype = (heddle_dtype)kernel->values[DTYPE].integer;
    return hd_shape_make(shape->count, shape->items, &results->shape, error);
}

static bool infer_square(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                         hd_error *error)
{
    (void)graph;
    const int64_t n = kernel->values[SIZE].integer;
    results->dtype = (heddle_dtype)kernel->values[DTYPE].integer;
    results->symmetric = true;
    return hd_shape_make(2, (const int64_t[]){n, n}, &results->shape, error);
}

static bool infer_constant(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                           hd_error *error)
{
    (void)graph, (void)kernel, (void)error;
    results->shape = (hd_shape){0};
    results->dtype = HEDDLE_F64;
    results->constant = true;
    return true;
}

static bool lower_random(const hd_lowering *lowering)
{
    const hd_value *values = lowering->kernel->values;
    return add_generator(lowering, values[DIST].integer ? HD_PATTERN_NORMAL : HD_PATTERN_UNIFORM,
                         values[SEED].integer, 0);
}

static bool lower_spd(const hd_lowering *lowering)
{
    return add_generator(lowering, HD_PATTERN_SPD, lowering->kernel->values[SEED].integer, 0);
}

static bool lower_eye(const hd_lowering *lowering)
{
    return add_generator(lowering, HD_PATTERN_EYE, 0, 0);
}

static bool lower_fill(const hd_lowering *lowering)
{
    return add_generator(lowering, HD_PATTERN_FILL, 0, lowering->kernel->values[VALUE].number);
}

static bool lower_constant(const hd_lowering *lowering)
{
    return add_generator(lowering, HD_PATTERN_FILL, 0, lowering->kernel->values[0].number);
}

const hd_op hd_random_op = {
    .signature = {"random", "", "random numbers", HD_ATTRIBUTES(random_attributes),
                  .infer = infer_shaped},
    .lower = lower_random,
    .takes_narrow = true,
};

const hd_op hd_spd_op = {
    .signature = {"spd", "", "a random, dense, well-conditioned symmetric positive definite matrix",
                  HD_ATTRIBUTES(square_attributes), .infer = infer_square},
    .lower = lower_spd,
    .takes_narrow = true,
};

const hd_op hd_eye_op = {
    .signature = {"eye", "", "the identity matrix", HD_ATTRIBUTES(square_attributes),
                  .infer = infer_square},
    .lower = lower_eye,
    .takes_narrow = true,
};

const hd_op hd_fill_op = {
    .signature = {"fill", "", "an array of one value", HD_ATTRIBUTES(fill_attributes),
                  .infer = infer_shaped},
    .lower = lower_fill,
    .takes_narrow = true,
};

const hd_op hd_constant_op = {
    .signature = {"constant", "", "a number among a kernel's inputs",
                  HD_ATTRIBUTES(constant_attributes), .unlisted = true, .infer = infer_constant},
    .lower = lower_constant,
    .takes_narrow = true,
};

static bool count_elements(const hd_graph *graph, const hd_kernel *kernel, int64_t *count,
                           hd_error *error)
{
    const hd_shape *shape = &hd_input(graph, kernel, 0)->shape;
    const hd_list *axes = kernel->values[0].list;
    *count = axes ? 1 : hd_shape_size(shape);
    unsigned seen = 0;
    for (size_t i = 0; axes && i < axes->count; i++) {
        int axis = 0;
        if (!hd_resolve_new_axis(axes->items[i], shape->ndim, &seen, &axis, error))
            return false;
        *count *= shape->dim[axis];
    }
    return true;
}

static bool infer_size(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    results->dtype = HEDDLE_F64;
    return count_elements(graph, kernel, &(int64_t){0}, error);
}

static bool lower_size(const hd_lowering *lowering)
{
    int64_t count = 0;
    return count_elements(lowering->graph, lowering->kernel, &count, lowering->error) &&
           add_generator(lowering, HD_PATTERN_FILL, 0, (double)count);
}

static const hd_attribute size_attributes[] = {
    {"axis", HD_LIST, .help = "the axis or axes to count along; by default all"},
};

const hd_op hd_size_op = {
    .signature = {"size", "A", "the number of elements, as an f64 scalar", 1, 1,
                  HD_ATTRIBUTES(size_attributes), .infer = infer_size},
    .lower = lower_size,
    .takes_narrow = true,
};
