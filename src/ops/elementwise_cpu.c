/* The CPU's code for the routines of elementwise.h. */
#include "ops/blocks.h"
#include "ops/loops.h"
#include "ops/sweep.h"

enum {
    /* Blocks that are combined one after another, before pairs of such results are. */
    LEAF_BLOCKS = 8,
    /* A tile has at most 2^48 rows. */
    MOST_LEVELS = 48,
    /* A slab of at most this many elements is too short for vectors. */
    SHORT_SLAB = 16
};

static bool map(const hd_sweep *sweep)
{
    hd_evaluator evaluator;
    hd_evaluator_init(&evaluator, sweep);
    for (int64_t start = 0; start < evaluator.size; start += evaluator.block)
        hd_evaluate(&evaluator, start, HD_MIN(evaluator.block, evaluator.size - start),
                    (char *)sweep->out + (size_t)start * evaluator.width);
    return true;
}

typedef struct reducer {
    hd_evaluator evaluator;
    hd_loop *combine;
    hd_block_of_values levels[MOST_LEVELS];
} reducer;

#define COMBINE_CASE(name, operands, expression)                                                   \
    case HD_##name:                                                                                \
        return (expression);

HD_FORMULA double combined(hd_formula formula, double a, double b)
{
    typedef double real;
    const real c = 0;
    switch (formula) {
        HD_PLAIN_FORMULAS(COMBINE_CASE)
    default:
        return NAN;
    }
}

HD_FORMULA void fold_plainly(bool single, hd_formula formula, void *out, const void *values,
                             int64_t slabs, int64_t rows, int64_t columns)
{
    for (int64_t slab = 0; slab < slabs; slab++)
        for (int64_t column = 0; column < columns; column++) {
            const int64_t first = slab * rows * columns + column;
            double total = hd_load(single, values, first);
            for (int64_t row = 1; row < rows; row++)
                total = combined(formula, total, hd_load(single, values, first + row * columns));
            hd_store(single, out, slab * columns + column, total);
        }
}

static void fold_short(const hd_sweep *sweep, void *out, const void *values, int64_t slabs,
                       int64_t rows, int64_t columns)
{
    const heddle_dtype dtype = sweep->single ? HEDDLE_F32 : HEDDLE_F64;
#define FOLD(formula) HD_FOR_DTYPE(dtype, fold_plainly, formula, out, values, slabs, rows, columns)
    if (sweep->combine == HD_BINARY_ADD)
        FOLD(HD_BINARY_ADD);
    else if (sweep->combine == HD_BINARY_MUL)
        FOLD(HD_BINARY_MUL);
    else if (sweep->combine == HD_BINARY_MAXIMUM)
        FOLD(HD_BINARY_MAXIMUM);
    else
        FOLD(HD_BINARY_MINIMUM);
}

/* Combines the rows of a block by halving them. */
static void fold(reducer *r, void *out, const char *values, int64_t rows, int64_t columns)
{
    const size_t row_bytes = (size_t)columns * r->evaluator.width;
    char *half = r->levels[0].bytes;
    while (rows > 1 && rows * columns > SHORT_SLAB / 2) {
        const int64_t pairs = rows / 2;
        rows -= pairs;
        r->combine(half, values, values + (size_t)rows * row_bytes, NULL, pairs * columns);
        if (rows > pairs && values != half)
            memcpy(half + (size_t)pairs * row_bytes, values + (size_t)pairs * row_bytes, row_bytes);
        values = half;
    }
    if (rows == 1)
        memcpy(out, values, row_bytes);
    else
        fold_short(r->evaluator.sweep, out, values, 1, rows, columns);
}

/* Slabs that fit in a block, several at a time. */
static void reduce_small_slabs(reducer *r)
{
    const hd_sweep *sweep = r->evaluator.sweep;
    const int64_t size = sweep->rows * sweep->columns, most = r->evaluator.block / size;
    const size_t width = r->evaluator.width, row_bytes = (size_t)sweep->columns * width;
    for (int64_t first = 0; first < sweep->slabs; first += most) {
        const int64_t slabs = HD_MIN(most, sweep->slabs - first);
        const char *values = hd_evaluate(&r->evaluator, first * size, slabs * size, NULL);
        char *out = (char *)sweep->out + (size_t)first * row_bytes;
        if (size <= SHORT_SLAB)
            fold_short(sweep, out, values, slabs, sweep->rows, sweep->columns);
        else
            for (int64_t slab = 0; slab < slabs; slab++)
                fold(r, out + (size_t)slab * row_bytes, values + (size_t)(slab * size) * width,
                     sweep->rows, sweep->columns);
    }
}

/* Some columns of one slab, from the element `start`. Where they are all of them, a block holds as
 * many rows as fit. The levels count leaves in binary, so equal numbers of rows are combined. */
static void reduce_strip(reducer *r, void *out, int64_t start, int64_t columns)
{
    const hd_sweep *sweep = r->evaluator.sweep;
    const int64_t height = columns == sweep->columns ? r->evaluator.block / columns : 1;
    const int64_t full = height * columns;
    hd_block_of_values *top = r->levels;
    for (int64_t row = 0, leaves = 1; row < sweep->rows; leaves++, top++) {
        for (int i = 0; i < LEAF_BLOCKS && row < sweep->rows; i++, row += height) {
            const int64_t count = HD_MIN(height, sweep->rows - row) * columns;
            const int64_t at = start + row * sweep->columns;
            if (i == 0 && count < full)
                hd_fill_block(sweep->single, top, hd_identity_of(sweep->combine), full);
            const void *values = hd_evaluate(&r->evaluator, at, count, i == 0 ? top : NULL);
            if (i > 0)
                r->combine(top, top, values, NULL, count);
        }
        for (int64_t carry = leaves; carry % 2 == 0; carry /= 2, top--)
            r->combine(top - 1, top - 1, top, NULL, full);
    }
    while (--top > r->levels)
        r->combine(top - 1, top - 1, top, NULL, full);
    fold(r, out, r->levels[0].bytes, height, columns);
}

static bool reduce(const hd_call *call, hd_error *error)
{
    (void)error;
    hd_sweep sweep;
    hd_sweep_of_reduction(call, &sweep);
    reducer r;
    hd_evaluator_init(&r.evaluator, &sweep);
    r.combine = hd_loop_of(sweep.combine, sweep.single);
    const int64_t block = r.evaluator.block;
    if (r.evaluator.size == 0)
        hd_fill_block(sweep.single, sweep.out, hd_identity_of(sweep.combine),
                      sweep.slabs * sweep.columns);
    else if (sweep.rows * sweep.columns <= block)
        reduce_small_slabs(&r);
    else
        for (int64_t slab = 0; slab < sweep.slabs; slab++)
            for (int64_t first = 0; first < sweep.columns; first += block)
                reduce_strip(&r,
                             (char *)sweep.out +
                                 (size_t)(slab * sweep.columns + first) * r.evaluator.width,
                             slab * sweep.rows * sweep.columns + first,
                             HD_MIN(block, sweep.columns - first));
    return true;
}

static bool map_as(void (*describe)(const hd_call *, hd_sweep *), const hd_call *call)
{
    hd_sweep sweep;
    describe(call, &sweep);
    return map(&sweep);
}

static bool binary(const hd_call *call, hd_error *error)
{
    (void)error;
    return map_as(hd_sweep_of_binary, call);
}

static bool map_recipe(const hd_call *call, hd_error *error)
{
    (void)error;
    return map_as(hd_sweep_of_map, call);
}

bool hd_perform(const hd_call *call, hd_error *error)
{
    if (!call->epilogue)
        return call->routine->cpu(call, error);
    const hd_call own = hd_before_epilogue(call);
    return call->routine->cpu(&own, error) && map_as(hd_sweep_of_epilogue, call);
}

const hd_routine hd_binary_routine = {
    .name = "binary", .cpu = binary, .streams = true, .can_be_timed = true};
const hd_routine hd_map_routine = {
    .name = "map", .cpu = map_recipe, .streams = true, .can_be_timed = true};
const hd_routine hd_reduce_routine = {
    .name = "reduce", .cpu = reduce, .streams = true, .can_be_timed = true};
