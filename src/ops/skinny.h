/* Products with a short side. BLAS copies both operands into its own layout on every call, which
 * such a product never repays. These read A where it lies. */
#ifndef HD_OPS_SKINNY_H
#define HD_OPS_SKINNY_H

#include "ops/matrix.h"

/* c = alpha a diag(weights) b, plus c with `add`. No side is 0, and c is not `transposed`. */
typedef struct hd_skinny_product {
    hd_matrix c, a, b;
    float alpha;
    bool add;
    bool lower;          /* only c's lower triangle matters: the rest may become anything */
    const void *weights; /* or NULL */
    /* It is repeated this many more times, with each matrix moved on by its step, in elements. */
    int64_t repeats, c_step, a_step, b_step;
} hd_skinny_product;

/* False, with nothing done, where the product is better left to BLAS: that depends on the lengths
 * and on the kind of CPU alone. */
bool hd_multiply_skinny(const hd_skinny_product *product);

/* The same for any lengths, with vectors of at most 256 or 512 bits. False where the CPU has none.
 */
bool hd_multiply_skinny_with(const hd_skinny_product *product, int most_bits);

#endif
