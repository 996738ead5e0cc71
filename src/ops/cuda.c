/* cuda: one launch of the user's own kernel, over whole arrays. */
#include "ops/cuda.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/content.h"
#include "ops/family.h"
#include "ops/lowering.h"

enum { SOURCE, ENTRY, SHAPE, DTYPE, SHARED_BYTES, ARGS };

static const hd_attribute cuda_attributes[] = {
    [SOURCE] = {"source", HD_PATH, .required = true, .help = "the file of CUDA code"},
    [ENTRY] = {"entry", HD_TEXT, .required = true,
               .help = "its extern \"C\" __global__ void f(in0, ..., out, args...)"},
    [SHAPE] = {"shape", HD_LIST, .most = (double)HD_MAX_ELEMENTS,
               .help = "the result's; the first input's unless given"},
    [DTYPE] = {"dtype", HD_CHOICE, .choices = hd_dtype_names,
               .help = "the result's; the first input's, where there is one, unless given"},
    [SHARED_BYTES] = {"shared_bytes", HD_SIZE, .help = "dynamic shared memory for each work group"},
    [ARGS] = {"args", HD_TEXTS, .is_typed = true,
              .help = "each {\"i64\": 5} or \"i64=5\", with i32, i64, f32 or f64"},
};

static bool parse_arg(const char *text, hd_cuda_arg *arg)
{
    const bool is_wide = !strncmp(text, "i64=", 4) || !strncmp(text, "f64=", 4);
    if (!is_wide && strncmp(text, "i32=", 4) != 0 && strncmp(text, "f32=", 4) != 0)
        return false;
    char *rest = NULL;
    errno = 0;
    arg->bytes = is_wide ? sizeof(int64_t) : sizeof(int32_t);
    if (text[0] == 'i') {
        const long long value = strtoll(text + 4, &rest, 10);
        if (errno || (!is_wide && (value < INT32_MIN || value > INT32_MAX)))
            return false;
        if (is_wide)
            arg->value.i64 = value;
        else
            arg->value.i32 = (int32_t)value;
    } else if (is_wide) {
        arg->value.f64 = strtod(text + 4, &rest);
    } else {
        arg->value.f32 = strtof(text + 4, &rest);
    }
    return rest > text + 4 && !*rest;
}

static bool parse_args(const hd_kernel *kernel, hd_cuda_params *params, hd_error *error)
{
    for (const char *const *text = kernel->values[ARGS].texts; text && *text; text++) {
        if (params->arg_count == HD_MOST_CUDA_ARGS)
            return hd_invalid(error, "it has more than %d args", HD_MOST_CUDA_ARGS);
        if (!parse_arg(*text, &params->args[params->arg_count++]))
            return hd_invalid(error, "\"args\": %.100s is not a value of i32, i64, f32 or f64",
                              *text);
    }
    return true;
}

static bool infer_cuda(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    const hd_array *first = kernel->input_count ? hd_input(graph, kernel, 0) : NULL;
    const hd_list *shape = kernel->values[SHAPE].list;
    hd_content source;
    if (!parse_args(kernel, &(hd_cuda_params){0}, error) ||
        !hd_content_read(kernel->values[SOURCE].text, &source, error))
        return false;
    free(source.text);
    results->dtype = first && !(kernel->given & 1U << DTYPE)
                         ? first->dtype
                         : (heddle_dtype)kernel->values[DTYPE].integer;
    if (shape)
        return hd_shape_make(shape->count, shape->items, &results->shape, error);
    if (!first)
        return hd_invalid(error, "with no inputs it needs a \"shape\"");
    results->shape = first->shape;
    return true;
}

static hd_extents uncut(void)
{
    hd_extents whole;
    for (int axis = 0; axis < HEDDLE_MAX_DIMS; axis++)
        whole.of[axis] = HD_MAX_ELEMENTS;
    return whole;
}

static void cuda_needs(const hd_lowering *lowering, hd_need *needs)
{
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        needs[i] = (hd_need){.extents = uncut(), .dtype = needs[i].dtype};
}

typedef struct cuda_stage {
    hd_cuda_params params;
    hd_grid out, inputs[HD_MOST_CUDA_INPUTS];
    uint32_t input_count;
} cuda_stage;

static void cuda_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    static const hd_routine routine = {.name = "cuda"};
    (void)chain, (void)step;
    const cuda_stage *stage = params;
    launch->routine = &routine;
    for (uint32_t i = 0; i < stage->input_count; i++)
        hd_launch_read(launch, hd_tile_of(stage->inputs[i], 0));
    hd_launch_write(launch, hd_tile_of(stage->out, 0));
}

static bool lower_cuda(const hd_lowering *lowering)
{
    const hd_kernel *kernel = lowering->kernel;
    if (lowering->setup->gpus == 0)
        return hd_invalid(lowering->error, "it runs only on a GPU, and this run has none");
    cuda_stage stage = {.params = {.path = kernel->values[SOURCE].text,
                                   .entry = kernel->values[ENTRY].text,
                                   .shared_bytes = (size_t)kernel->values[SHARED_BYTES].integer}};
    const hd_extents whole = uncut();
    hd_content source;
    if (!parse_args(kernel, &stage.params, lowering->error) || !hd_new_result(lowering, &whole) ||
        !hd_content_read(stage.params.path, &source, lowering->error))
        return false;
    stage.params.source = hd_arena_text(&lowering->tiler->program->arena, source.text);
    free(source.text);
    if (!stage.params.source)
        return hd_out_of_memory(lowering->error);
    stage.out = lowering->results[0];
    for (; stage.input_count < kernel->input_count; stage.input_count++)
        stage.inputs[stage.input_count] = lowering->inputs[stage.input_count];
    lowering->tiler->device = HD_DEVICE_GPU;
    return HD_ADD_STAGE(lowering, stage, .rule = cuda_rule, .chains = 1,
                        .most_tiles = HD_MAX(stage.input_count, 1));
}

const hd_op hd_cuda_op = {
    .signature = {"cuda", "any", "compiles a CUDA kernel, and launches it once over whole arrays",
                  0, HD_MOST_CUDA_INPUTS, HD_ATTRIBUTES(cuda_attributes), .infer = infer_cuda},
    .needs = cuda_needs,
    .lower = lower_cuda,
    .takes_narrow = true,
    .only_on = HD_DEVICE_GPU,
};
