/* The CPU widens the two tiles and calls BLAS. The product of two narrow numbers is exact in f32,
 * so only the sums round, as they do on a GPU. */
#include "ops/narrow_product.h"

#include "ops/family.h"
#include "ops/product.h"

static bool widen_and_multiply(const hd_call *call, hd_error *error)
{
    hd_view wide[2];
    hd_call product = *call;
    for (int i = 0; i < 2; i++) {
        wide[i] = hd_view_dense(product.scratch, HEDDLE_F32, &call->in[i].shape);
        memcpy(wide[i].origin, call->in[i].origin, sizeof wide[i].origin);
        hd_view_copy(&wide[i], &call->in[i]);
        product.scratch = (char *)product.scratch + hd_widened_bytes(&wide[i]);
    }
    product.in = wide;
    product.in_count = 2;
    return hd_product_routine.cpu(&product, error);
}

const hd_routine hd_narrow_product_routine = {
    .name = "narrow_product", .cpu = widen_and_multiply, .can_be_timed = true};

void hd_need_narrow_factors(const hd_lowering *lowering, hd_need *needs)
{
    const heddle_dtype dtype = hd_lowered_input(lowering, 0)->dtype;
    if (hd_dtype_is_narrow(dtype) && hd_lowered_input(lowering, 1)->dtype == dtype)
        needs[0].dtype = needs[1].dtype = dtype;
}

void hd_adapt_to_narrow_factors(hd_launch *launch)
{
    if (!hd_dtype_is_narrow(launch->reads[0].layout->dtype))
        return;
    const hd_view a = hd_tile_view(launch->reads[0]), b = hd_tile_view(launch->reads[1]);
    launch->routine = &hd_narrow_product_routine;
    launch->scratch_bytes += hd_widened_bytes(&a) + hd_widened_bytes(&b);
}
