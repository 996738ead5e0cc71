/* Arithmetic on matching elements, with broadcasting: add and mul. */
#include "ops/elementwise.h"

#include "ops/family.h"
#include "ops/loops.h"

/* An input either moves with the output along a run, or stands still. */
typedef struct run {
    int64_t length, left_step, right_step;
} run;

typedef void binary_loop(void *out, const void *left, const void *right, run along);

/* Constant steps let each of the three cases be vectorised. */
#define DEFINE_LOOP(function, type, expression)                                                    \
    HD_FORMULA void function##_by(void *out, const void *left, const void *right, run along)       \
    {                                                                                              \
        _Pragma("omp simd") for (int64_t i = 0; i < along.length; i++)                             \
        {                                                                                          \
            const type a = ((const type *)left)[i * along.left_step];                              \
            const type b = ((const type *)right)[i * along.right_step];                            \
            ((type *)out)[i] = expression;                                                         \
        }                                                                                          \
    }                                                                                              \
    HD_VECTORISED static void function(void *out, const void *left, const void *right, run along)  \
    {                                                                                              \
        if (along.left_step == along.right_step)                                                   \
            function##_by(out, left, right, (run){along.length, 1, 1});                            \
        else if (along.left_step)                                                                  \
            function##_by(out, left, right, (run){along.length, 1, 0});                            \
        else                                                                                       \
            function##_by(out, left, right, (run){along.length, 0, 1});                            \
    }

#define DEFINE_LOOPS(name, expression)                                                             \
    DEFINE_LOOP(loop_f64_##name, double, expression)                                               \
    DEFINE_LOOP(loop_f32_##name, float, expression)
HD_BINARY_FORMULAS(DEFINE_LOOPS)

#define LIST_LOOPS(name, expression)                                                               \
    {[HEDDLE_F64] = loop_f64_##name, [HEDDLE_F32] = loop_f32_##name},
static binary_loop *const loops[HD_BINARY_COUNT][2] = {HD_BINARY_FORMULAS(LIST_LOOPS)};

/* Joins as many of the last axes as it can into one run, and gives the number that are left. */
static int join_axes(const hd_view *out, const hd_view *in, run *along)
{
    *along = (run){.length = 1};
    for (int axis = out->shape.ndim - 1; axis >= 0; axis--) {
        if (out->shape.dim[axis] == 1)
            continue;
        const int64_t left = in[0].stride[axis], right = in[1].stride[axis];
        if (along->length == 1)
            *along = (run){1, left != 0, right != 0};
        if (out->stride[axis] != along->length || left != along->left_step * along->length ||
            right != along->right_step * along->length)
            return axis + 1;
        along->length *= out->shape.dim[axis];
    }
    return 0;
}

static bool binary(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_view *out = call->out;
    if (hd_shape_size(&out->shape) == 0)
        return true;
    const hd_view in[] = {hd_broadcast_view(&call->in[0], &out->shape, 0),
                          hd_broadcast_view(&call->in[1], &out->shape, 0)};
    run along;
    const int axes = join_axes(out, in, &along);
    binary_loop *loop = loops[call->flags][out->dtype];
    int64_t index[HEDDLE_MAX_DIMS] = {0};
    do {
        loop(hd_view_at(out, index, axes), hd_view_at(&in[0], index, axes),
             hd_view_at(&in[1], index, axes), along);
    } while (hd_index_next(index, &out->shape, axes));
    return true;
}

const hd_routine hd_binary_routine = {.name = "binary", .cpu = binary, .streams = true};

typedef struct binary_stage {
    hd_grid in[2], out;
    hd_binary formula;
    uint32_t reuse;
} binary_stage;

static void binary_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const binary_stage *stage = params;
    const hd_layout *layout = stage->out.layout;
    const int ndim = layout->shape.ndim;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(layout, chain, position);
    launch->routine = &hd_binary_routine;
    launch->flags = stage->formula;
    launch->reuse = stage->reuse;
    launch->flops = hd_tile_elements(layout, position);
    for (int i = 0; i < 2; i++)
        hd_launch_read(launch,
                       hd_tile_at(stage->in[i], position + ndim - stage->in[i].layout->shape.ndim));
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
    if (ndim >= 2)
        hd_launch_home(launch, layout, (hd_place){position[ndim - 2], position[ndim - 1]});
}

static bool keeps_symmetry(const hd_array *array)
{
    return array->symmetric || array->shape.ndim == 0;
}

static bool infer_binary(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                         hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0), *b = hd_input(graph, kernel, 1);
    hd_shape shape;
    if (!hd_broadcast_shapes(&a->shape, &b->shape, &shape))
        return hd_invalid(error, "the shapes %s and %s cannot be broadcast together",
                          hd_shape_text(&a->shape).text, hd_shape_text(&b->shape).text);
    results->dtype = hd_promoted_dtype(graph, kernel);
    results->symmetric = shape.ndim == 2 && keeps_symmetry(a) && keeps_symmetry(b);
    return hd_shape_make((size_t)shape.ndim, shape.dim, &results->shape, error);
}

static void need_result_tiling(const hd_lowering *lowering, hd_need *needs)
{
    const hd_array *result = hd_lowered_result(lowering);
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++) {
        const int ndim = hd_lowered_input(lowering, i)->shape.ndim;
        needs[i] = (hd_need){.dtype = result->dtype};
        for (int axis = 0; axis < ndim; axis++)
            needs[i].extents.of[axis] = lowering->wish.of[result->shape.ndim - ndim + axis];
    }
}

static bool lower_binary(const hd_lowering *lowering, hd_binary formula)
{
    if (!hd_new_result(lowering, &lowering->wish))
        return false;
    binary_stage stage = {
        {lowering->inputs[0], lowering->inputs[1]}, lowering->results[0], formula, HD_NONE};
    /* The later of two inputs is the likelier to have no other reader. */
    for (uint32_t i = 0; i < 2; i++)
        if (hd_shape_equal(&stage.in[i].layout->shape, &stage.out.layout->shape) &&
            (stage.reuse == HD_NONE || stage.in[1].first_tile > stage.in[0].first_tile))
            stage.reuse = i;
    return HD_ADD_STAGE(lowering, stage, .rule = binary_rule,
                        .chains = stage.out.layout->tile_count, .most_tiles = 2);
}

#define BINARY_OP(name, formula, help)                                                             \
    static bool lower_##name(const hd_lowering *lowering)                                          \
    {                                                                                              \
        return lower_binary(lowering, formula);                                                    \
    }                                                                                              \
    const hd_op hd_##name##_op = {                                                                 \
        .signature = {#name, "A, B", help, 2, 2, .infer = infer_binary},                           \
        .needs = need_result_tiling,                                                               \
        .lower = lower_##name,                                                                     \
    }

BINARY_OP(add, HD_BINARY_ADD, "A + B for each element, with broadcasting");
BINARY_OP(mul, HD_BINARY_MUL, "A * B for each element, with broadcasting");
