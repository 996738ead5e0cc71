/* Runs a sweep's recipe on the CPU, a block at a time, so that its values stay in the first cache.
 */
#ifndef HD_OPS_BLOCKS_H
#define HD_OPS_BLOCKS_H

#include "ops/recipe.h"

enum { HD_BLOCK_BYTES = 2048 };

typedef struct hd_block_of_values {
    _Alignas(64) char bytes[HD_BLOCK_BYTES];
} hd_block_of_values;

typedef struct hd_evaluator {
    const hd_sweep *sweep;
    int64_t block; /* the most elements in a block */
    int64_t size;  /* of the whole sweep */
    size_t width;  /* of an element */
    const void *values[HD_RECIPE_VALUES];
    hd_block_of_values room[HD_RECIPE_VALUES];
} hd_evaluator;

void hd_evaluator_init(hd_evaluator *evaluator, const hd_sweep *sweep);

/* The recipe's values for `count` elements from the row-major index `start`. They are at `out`
 * unless that is NULL, and otherwise stay valid until the next call. */
const void *hd_evaluate(hd_evaluator *evaluator, int64_t start, int64_t count, void *out);

/* out = formula(a, b, c) for one of HD_PLAIN_FORMULAS. `out` may be one of the operands. */
typedef void hd_loop(void *out, const void *a, const void *b, const void *c, int64_t count);
hd_loop *hd_loop_of(hd_formula formula, bool single);

void hd_fill_block(bool single, void *out, double value, int64_t count);

#endif
