#include "ops/blocks.h"

#include "base/numbers.h"
#include "ops/loops.h"
#include "ops/vector_math.h"

#define DEFINE_LOOP(function, type, operands, expression)                                          \
    HD_VECTORISED static void function(void *out, const void *first, const void *second,           \
                                       const void *third, int64_t count)                           \
    {                                                                                              \
        typedef type real;                                                                         \
        _Pragma("omp simd") for (int64_t i = 0; i < count; i++)                                    \
        {                                                                                          \
            const real a = ((const real *)first)[i];                                               \
            const real b = (operands) > 1 ? ((const real *)second)[i] : a;                         \
            const real c = (operands) > 2 ? ((const real *)third)[i] : b;                          \
            (void)c;                                                                               \
            ((real *)out)[i] = (expression);                                                       \
        }                                                                                          \
    }

#define DEFINE_LOOPS(name, operands, expression)                                                   \
    DEFINE_LOOP(loop_f64_##name, double, operands, expression)                                     \
    DEFINE_LOOP(loop_f32_##name, float, operands, expression)
HD_PLAIN_FORMULAS(DEFINE_LOOPS)

#define LIST_LOOPS(name, operands, expression) {loop_f64_##name, loop_f32_##name},
static hd_loop *const loops[][2] = {HD_PLAIN_FORMULAS(LIST_LOOPS)};

hd_loop *hd_loop_of(hd_formula formula, bool single)
{
    return loops[formula][single];
}

HD_FORMULA void fill(bool single, void *out, double value, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        hd_store(single, out, i, value);
}

HD_VECTORISED static void fill_block(bool single, void *out, double value, int64_t count)
{
    if (single)
        fill(true, out, value, count);
    else
        fill(false, out, value, count);
}

void hd_fill_block(bool single, void *out, double value, int64_t count)
{
    fill_block(single, out, value, count);
}

HD_FORMULA const void *gather_as(bool single, const hd_operand *in, int64_t start, int64_t count,
                                 char *room)
{
    const int64_t width = single ? 4 : 8;
    const int last = in->shape.ndim - 1;
    const int64_t step = in->stride[last];
    int64_t index[HEDDLE_MAX_DIMS], offset = 0;
    for (int axis = last; axis >= 0; axis--) {
        index[axis] = axis ? start % in->shape.dim[axis] : start;
        start = axis ? start / in->shape.dim[axis] : 0;
        offset += index[axis] * in->stride[axis];
    }
    for (int64_t done = 0; done < count;) {
        const int64_t run = HD_MIN(in->shape.dim[last] - index[last], count - done);
        const char *from = (const char *)in->data + offset * width;
        char *to = room + done * width;
        if (step == 1 && run == count)
            return from;
        if (step == 1)
            memcpy(to, from, (size_t)(run * width));
        else if (step == 0)
            fill(single, to, hd_load(single, from, 0), run);
        else
            for (int64_t i = 0; i < run; i++)
                hd_store(single, to, i, hd_load(single, from, i * step));
        done += run;
        for (int axis = last; axis > 0; axis--) {
            offset += in->stride[axis - 1] - index[axis] * in->stride[axis];
            index[axis] = 0;
            if (++index[axis - 1] < in->shape.dim[axis - 1])
                break;
        }
    }
    return room;
}

/* The operand's elements side by side: where they lie if they already are, and else in `room`. */
HD_VECTORISED static const void *gather(bool single, const hd_operand *in, int64_t start,
                                        int64_t count, char *room)
{
    return single ? gather_as(true, in, start, count, room)
                  : gather_as(false, in, start, count, room);
}

static bool is_scalar(const hd_operand *operand)
{
    return operand->shape.ndim == 1 && operand->stride[0] == 0;
}

void hd_evaluator_init(hd_evaluator *evaluator, const hd_sweep *sweep)
{
    evaluator->sweep = sweep;
    evaluator->width = sweep->single ? 4 : 8;
    evaluator->block = sweep->single ? HD_BLOCK_BYTES / 4 : HD_BLOCK_BYTES / 8;
    evaluator->size = sweep->slabs * sweep->rows * sweep->columns;
    for (int value = 0; value < HD_FIRST_STEP + sweep->recipe.step_count; value++)
        evaluator->values[value] = &evaluator->room[value];
    const int64_t count = HD_MIN(evaluator->block, evaluator->size);
    for (int i = 0; i < sweep->recipe.constant_count; i++)
        fill_block(sweep->single, &evaluator->room[HD_FIRST_CONSTANT + i],
                   sweep->recipe.constants[i], count);
    for (uint32_t i = 0; count > 0 && i < sweep->in_count; i++)
        if (is_scalar(&sweep->in[i]))
            fill_block(sweep->single, &evaluator->room[i],
                       hd_load(sweep->single, sweep->in[i].data, 0), count);
}

/* Memory would be idle while a block's later steps work in the cache. So each step fetches its
 * share of a later block, of the inputs that are read where they lie. Unless it is inlined, GCC
 * drops it for having no effect. */
HD_FORMULA void fetch_ahead(const hd_evaluator *evaluator, int step)
{
    enum { LINES = HD_BLOCK_BYTES / HD_CACHE_LINE, AHEAD_BYTES = 2 * HD_BLOCK_BYTES };
    const hd_sweep *sweep = evaluator->sweep;
    const int steps = HD_MAX(sweep->recipe.step_count, 1);
    const int first = LINES * step / steps, end = LINES * (step + 1) / steps;
    for (uint32_t i = 0; i < sweep->in_count; i++)
        if (evaluator->values[i] != &evaluator->room[i])
            for (int64_t line = first; line < end; line++)
                __builtin_prefetch(
                    (const char *)evaluator->values[i] + AHEAD_BYTES + line * HD_CACHE_LINE, 0, 2);
}

const void *hd_evaluate(hd_evaluator *evaluator, int64_t start, int64_t count, void *out)
{
    const hd_sweep *sweep = evaluator->sweep;
    const hd_recipe *recipe = &sweep->recipe;
    const void **values = evaluator->values;
    for (uint32_t i = 0; i < sweep->in_count; i++)
        if (!is_scalar(&sweep->in[i]))
            values[i] =
                gather(sweep->single, &sweep->in[i], start, count, evaluator->room[i].bytes);
    const bool is_long = evaluator->size > 4 * evaluator->block;
    if (is_long && recipe->step_count == 0)
        fetch_ahead(evaluator, 0);
    for (int s = 0; s < recipe->step_count; s++) {
        if (is_long)
            fetch_ahead(evaluator, s);
        const hd_step *step = &recipe->steps[s];
        const void *a = values[step->from[0]], *b = values[step->from[1]];
        void *to = out && s + 1 == recipe->step_count ? out : &evaluator->room[HD_FIRST_STEP + s];
        if (step->formula >= HD_FIRST_LIBRARY_FORMULA)
            hd_vector_math(step->formula, sweep->single, to, a, b, count);
        else
            loops[step->formula][sweep->single](to, a, b, values[step->from[2]], count);
    }
    if (out && recipe->step_count == 0)
        memmove(out, values[recipe->result], (size_t)count * evaluator->width);
    return out ? out : values[recipe->result];
}
