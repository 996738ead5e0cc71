#include "ops/user_op.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "ops/family.h"

typedef struct user_op {
    hd_op op;
    hd_routine routine; /* its own, so that the predictor learns its times apart */
    heddle_op given;    /* whose texts are no longer valid */
    hd_attribute attributes[HEDDLE_MAX_PARAMS];
    hd_text inputs, routine_name;
} user_op;

static const user_op *op_of(const hd_kernel *kernel)
{
    return (const user_op *)kernel->signature;
}

/* What a user's function is called with. */
typedef struct frame {
    heddle_call call;
    heddle_tile in[HEDDLE_MAX_INPUTS], out;
    double params[HEDDLE_MAX_PARAMS];
} frame;

static void open_frame(frame *f, const hd_kernel *kernel)
{
    const user_op *op = op_of(kernel);
    f->call.in = f->in;
    f->call.out = &f->out;
    f->call.params = f->params;
    f->call.data = op->given.data;
    f->call.stream = NULL;
    f->call.reason[0] = '\0';
    for (uint32_t i = 0; i < kernel->signature->attribute_count; i++)
        f->params[i] = kernel->values[i].number;
}

static heddle_tile tile_of(const hd_view *view)
{
    heddle_tile tile = {.data = view->data,
                        .dtype = view->dtype,
                        .ndim = (size_t)view->shape.ndim,
                        .size = hd_shape_size(&view->shape)};
    for (int axis = 0; axis < view->shape.ndim; axis++) {
        tile.shape[axis] = view->shape.dim[axis];
        tile.origin[axis] = view->origin[axis];
    }
    return tile;
}

static heddle_tile outline_of(const hd_shape *shape, heddle_dtype dtype)
{
    return tile_of(&(hd_view){.dtype = dtype, .shape = *shape});
}

static bool refuse(const frame *f, heddle_status status, const char *otherwise, hd_error *error)
{
    hd_error_set(error, status, "%.*s", (int)sizeof f->call.reason,
                 f->call.reason[0] ? f->call.reason : otherwise);
    return false;
}

/* Checking */

static void outline_inputs(frame *f, const hd_graph *graph, const hd_kernel *kernel,
                           heddle_dtype dtype)
{
    open_frame(f, kernel);
    for (uint32_t i = 0; i < kernel->input_count; i++)
        f->in[i] = outline_of(&hd_input(graph, kernel, i)->shape, dtype);
    f->out = kernel->input_count ? f->in[0] : outline_of(&(hd_shape){0}, dtype);
}

static bool infer(const hd_graph *graph, const hd_kernel *kernel, hd_array *result, hd_error *error)
{
    const heddle_op *given = &op_of(kernel)->given;
    result->dtype = given->any_dtype ? hd_promoted_dtype(graph, kernel) : given->dtype;
    if (result->dtype != HEDDLE_F64 && given->any_dtype)
        result->dtype = HEDDLE_F32;
    frame f;
    outline_inputs(&f, graph, kernel, result->dtype);
    if (given->shape && !given->shape(&f.call))
        return refuse(&f, HEDDLE_INVALID, "its shape rule refuses these inputs", error);
    if (!hd_shape_make(f.out.ndim, f.out.shape, &result->shape, error))
        return false;
    const uint32_t alike = given->mapped ? kernel->input_count : given->updates;
    for (uint32_t i = 0; i < alike; i++) {
        const hd_shape *shape = &hd_input(graph, kernel, i)->shape;
        if (!hd_shape_equal(shape, &result->shape))
            return hd_invalid(error, "input %u has the shape %s, but must have the result's, %s",
                              i + 1, hd_shape_text(shape).text, hd_shape_text(&result->shape).text);
    }
    return true;
}

/* Running */

typedef struct user_stage {
    const hd_kernel *kernel;
    const hd_grid *in;
    hd_grid out;
    double flops_per_element; /* of the result */
} user_stage;

/* Initial-exec, so that a signal handler can read it without an allocation. */
static _Thread_local const hd_kernel *in_call __attribute__((tls_model("initial-exec")));

const hd_kernel *hd_user_kernel_in_call(void)
{
    return in_call;
}

static bool call_user(const hd_call *call, bool (*function)(heddle_call *), void *stream,
                      hd_error *error)
{
    frame f;
    open_frame(&f, ((const user_stage *)call->params)->kernel);
    f.call.stream = stream;
    for (uint32_t i = 0; i < call->in_count; i++)
        f.in[i] = tile_of(&call->in[i]);
    f.out = tile_of(call->out);
    in_call = ((const user_stage *)call->params)->kernel;
    const bool ok = f.out.size == 0 || function(&f.call);
    in_call = NULL;
    return ok || refuse(&f, HEDDLE_FAILED, "its function failed", error);
}

static bool on_cpu(const hd_call *call, hd_error *error)
{
    return call_user(call, op_of(((const user_stage *)call->params)->kernel)->given.cpu, NULL,
                     error);
}

static bool on_gpu(const hd_call *call, void *stream, hd_error *error)
{
    return call_user(call, op_of(((const user_stage *)call->params)->kernel)->given.cuda, stream,
                     error);
}

static void user_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const user_stage *stage = params;
    const user_op *op = op_of(stage->kernel);
    const hd_layout *layout = stage->out.layout;
    const int ndim = layout->shape.ndim;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(layout, chain, position);
    launch->routine = &op->routine;
    launch->flops = stage->flops_per_element * hd_tile_elements(layout, position);
    for (uint32_t i = 0; i < stage->kernel->input_count; i++)
        (i == 0 && op->given.updates ? hd_launch_start_from
                                     : hd_launch_read)(launch, hd_tile_of(stage->in[i], chain));
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
    if (ndim >= 2)
        hd_launch_home(launch, layout, (hd_place){position[ndim - 2], position[ndim - 1]});
}

/* Lowering */

static double flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const hd_array *result = hd_result(graph, kernel, 0);
    frame f;
    outline_inputs(&f, graph, kernel, result->dtype);
    f.out = outline_of(&result->shape, result->dtype);
    const double count = op_of(kernel)->given.flops(&f.call);
    return count > 0 ? fmin(count, 1e24) : 0;
}

static hd_extents extents_for(const hd_lowering *lowering)
{
    hd_extents extents = lowering->wish;
    for (int axis = 0; !op_of(lowering->kernel)->given.mapped && axis < HEDDLE_MAX_DIMS; axis++)
        extents.of[axis] = HD_MAX_ELEMENTS;
    return extents;
}

static void needs(const hd_lowering *lowering, hd_need *inputs)
{
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        inputs[i] = (hd_need){false, extents_for(lowering), hd_lowered_result(lowering)->dtype};
}

static bool lower(const hd_lowering *lowering)
{
    const hd_kernel *kernel = lowering->kernel;
    const hd_extents extents = extents_for(lowering);
    const hd_grid *in = hd_keep_inputs(lowering);
    if (!in || !hd_new_result(lowering, &extents))
        return false;
    const double size = (double)HD_MAX(hd_shape_size(&hd_lowered_result(lowering)->shape), 1);
    const user_stage stage = {kernel, in, lowering->results[0],
                              hd_op_of(kernel)->flops ? flops(lowering->graph, kernel) / size : 1};
    return HD_ADD_STAGE(lowering, stage, .rule = user_rule, .chains = stage.out.layout->tile_count,
                        .most_tiles = HD_MAX(kernel->input_count, 1));
}

/* Defining */

static bool is_name(const char *name)
{
    size_t length = 0;
    while (name && (isalnum((unsigned char)name[length]) || name[length] == '_'))
        length++;
    return length > 0 && length <= 64 && !name[length];
}

static bool check_definition(const heddle_op *given, hd_error *error)
{
    if (!given->cpu)
        return hd_invalid(error, "it needs a cpu function");
    if (given->input_count > HEDDLE_MAX_INPUTS)
        return hd_invalid(error, "an op has at most %d inputs", HEDDLE_MAX_INPUTS);
    if (given->updates && given->input_count == 0)
        return hd_invalid(error, "it has no input to update");
    return given->dtype == HEDDLE_F64 || given->dtype == HEDDLE_F32 ||
           hd_invalid(error, "its dtype must be f64 or f32");
}

static bool add_params(user_op *made, hd_arena *arena, hd_error *error)
{
    hd_signature *signature = &made->op.signature;
    for (size_t i = 0; i < HEDDLE_MAX_PARAMS && made->given.params[i].name; i++) {
        const heddle_param *param = &made->given.params[i];
        if (!is_name(param->name) || hd_own_attribute(signature, param->name) ||
            hd_is_common_key(param->name))
            return hd_invalid(error, "\"%.100s\" is taken, or is no name for a param", param->name);
        hd_attribute *attribute = &made->attributes[signature->attribute_count++];
        *attribute = (hd_attribute){hd_arena_text(arena, param->name), HD_NUMBER,
                                    .required = isnan(param->fallback),
                                    .fallback = isnan(param->fallback) ? 0 : param->fallback,
                                    .help = hd_arena_text(arena, param->help ? param->help : "")};
        if (!attribute->name || !attribute->help)
            return hd_out_of_memory(error);
    }
    return true;
}

bool hd_user_op_make(const heddle_op *given, hd_arena *arena, const hd_op **op, hd_error *error)
{
    if (!is_name(given->name))
        return hd_invalid(error, "an op's name has 1 to 64 letters, digits and underscores");
    user_op *made = hd_arena_alloc(arena, sizeof *made);
    const char *name = hd_arena_text(arena, given->name);
    const char *help = hd_arena_text(arena, given->help ? given->help : "the user's own op");
    if (!made || !name || !help)
        return hd_out_of_memory(error);
    const uint32_t inputs = (uint32_t)given->input_count;
    made->given = *given;
    made->op = (hd_op){.signature = {name, made->inputs.text, help, inputs, inputs,
                                     .attributes = made->attributes, .infer = infer},
                       .flops = given->flops ? flops : NULL,
                       .needs = needs,
                       .lower = lower};
    if (!check_definition(given, error) || !add_params(made, arena, error))
        return hd_fail_in(error, "op \"%s\"", name);
    for (uint32_t i = 0; i < inputs; i++)
        hd_text_add(&made->inputs, "%s%c", i ? ", " : "", (char)('A' + i));
    /* No built-in routine has such a name, so none lends it its GPU code. */
    hd_text_add(&made->routine_name, "user's %s", name);
    made->routine = (hd_routine){
        .name = made->routine_name.text, .cpu = on_cpu, .cuda = given->cuda ? on_gpu : NULL};
    made->op.only_on = given->cuda ? HD_DEVICE_AUTO : HD_DEVICE_CPU;
    *op = &made->op;
    return true;
}

bool hd_is_user_op_without_cuda(const hd_op *op)
{
    return op->lower == lower && !((const user_op *)op)->given.cuda;
}

uint64_t hd_user_op_hash(const hd_op *op)
{
    const heddle_op *given = &((const user_op *)op)->given;
    const hd_signature *signature = &op->signature;
    const size_t traits[] = {given->input_count, given->mapped,    given->updates,
                             given->dtype,       given->any_dtype, given->flops != NULL};
    uint64_t hash =
        hd_hash(hd_hash(0, signature->name, strlen(signature->name)), traits, sizeof traits);
    for (uint32_t i = 0; i < signature->attribute_count; i++)
        hash = hd_hash(hash, signature->attributes[i].name, strlen(signature->attributes[i].name));
    return hash;
}
