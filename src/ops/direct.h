/* Products of tiles. On every call BLAS first waits for both operands, as it copies them into its
 * own layout, and only a large product repays that. These loops read A where it lies, and fetch
 * what comes next while they compute. */
#ifndef HD_OPS_DIRECT_H
#define HD_OPS_DIRECT_H

#include "ops/matrix.h"

/* c = alpha a diag(weights) b, plus c with `add`. No side is 0, and c is not `transposed`. */
typedef struct hd_direct_product {
    hd_matrix c, a, b;
    float alpha;
    bool add;
    bool lower;          /* only c's lower triangle matters: the rest may become anything */
    const void *weights; /* or NULL */
    /* It is repeated this many more times, with each matrix moved on by its step, in elements. */
    int64_t repeats, c_step, a_step, b_step;
} hd_direct_product;

/* Of 512 bits. */
bool hd_has_wide_vectors(void);

/* False, with nothing done, where the product is better left to BLAS: that depends on the lengths
 * and on the kind of CPU alone. */
bool hd_multiply_directly(const hd_direct_product *product);

/* The same for any lengths, with vectors of at most 256 or 512 bits. False where the CPU has none.
 */
bool hd_multiply_directly_with(const hd_direct_product *product, int most_bits);

#endif
