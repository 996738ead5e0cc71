/* Products of f16, bf16 and f8e4m3 matrices, which are summed in f32. */
#ifndef HD_OPS_NARROW_PRODUCT_H
#define HD_OPS_NARROW_PRODUCT_H

#include "ops/op.h"

/* "narrow_product": as "product", with no weights, for inputs of one narrow dtype and an f32
 * output. The scratch has hd_widened_bytes() for each input. */
extern const hd_routine hd_narrow_product_routine;

/* The room for an f32 copy, rounded up to the alignment that GPU libraries like best. */
static inline uint64_t hd_widened_bytes(const hd_view *view)
{
    return hd_round_up((uint64_t)hd_shape_size(&view->shape) * sizeof(float), 256);
}

/* Leaves two inputs as they are stored, if they have one narrow dtype. */
void hd_need_narrow_factors(const hd_lowering *lowering, hd_need *needs);

/* Turns a launch of "product" into one of "narrow_product", if its inputs are narrow. */
void hd_adapt_to_narrow_factors(hd_launch *launch);

#endif
