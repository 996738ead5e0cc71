#ifndef HD_GPU_OPS_ELEMENTWISE_KERNELS_H
#define HD_GPU_OPS_ELEMENTWISE_KERNELS_H

#include "gpu/kernel.h"
#include "ops/recipe.h"

#define HD_PLAIN_CASE(name, operands, expression)                                                  \
    case HD_##name:                                                                                \
        return (expression);
#define HD_LIBRARY_CASE_F64(name, operands, function)                                              \
    HD_PLAIN_CASE(name, operands, function HD_OPERANDS_##operands(a, b))
#define HD_LIBRARY_CASE_F32(name, operands, function)                                              \
    HD_LIBRARY_CASE_F64(name, operands, function##f)

typedef struct hd_sweep_args {
    hd_sweep sweep;
    /* Each slab gives this many rows: row p combines the rows p, p + parts, and so on. */
    int64_t parts;
} hd_sweep_args;

/* All threads take the same steps, so the switch does not divide a warp. */
#define HD_DEFINE_SWEEP(suffix, type, LIBRARY_CASE)                                                \
    HD_ON_DEVICE type hd_apply_##suffix(unsigned formula, type a, type b, type c)                  \
    {                                                                                              \
        typedef type real;                                                                         \
        switch (formula) {                                                                         \
            HD_PLAIN_FORMULAS(HD_PLAIN_CASE)                                                       \
            HD_LIBRARY_FORMULAS(LIBRARY_CASE)                                                      \
        default:                                                                                   \
            return NAN;                                                                            \
        }                                                                                          \
    }                                                                                              \
    HD_ON_DEVICE void hd_sweep_##suffix(const hd_sweep *sweep, int64_t parts, hd_thread thread)    \
    {                                                                                              \
        typedef type real;                                                                         \
        const hd_recipe *recipe = &sweep->recipe;                                                  \
        const int64_t width = parts * sweep->columns, size = sweep->rows * sweep->columns;         \
        real values[HD_RECIPE_VALUES];                                                             \
        values[0] = 0;                                                                             \
        for (int i = 0; i < recipe->constant_count; i++)                                           \
            values[HD_FIRST_CONSTANT + i] = (real)recipe->constants[i];                            \
        for (int64_t item = thread.index; item < sweep->slabs * width; item += thread.count) {     \
            const int64_t slab = sweep->slabs > 1 ? item / width : 0, first = item - slab * width; \
            real total = (real)hd_identity_of(sweep->combine);                                     \
            for (int64_t at = first; at < size; at += width) {                                     \
                for (uint32_t i = 0; i < sweep->in_count; i++)                                     \
                    values[i] = ((const real *)sweep->in[i]                                        \
                                     .data)[hd_operand_offset(&sweep->in[i], slab * size + at)];   \
                for (int s = 0; s < recipe->step_count; s++) {                                     \
                    const uint8_t *from = recipe->steps[s].from;                                   \
                    values[HD_FIRST_STEP + s] =                                                    \
                        hd_apply_##suffix(recipe->steps[s].formula, values[from[0]],               \
                                          values[from[1]], values[from[2]]);                       \
                }                                                                                  \
                const real value = values[recipe->result];                                         \
                total = at == first ? value : hd_apply_##suffix(sweep->combine, total, value, 0);  \
            }                                                                                      \
            ((real *)sweep->out)[item] = total;                                                    \
        }                                                                                          \
    }

HD_DEFINE_SWEEP(f64, double, HD_LIBRARY_CASE_F64)
/* NOLINTNEXTLINE(performance-type-promotion-in-math-fn): CUDA has these for float too */
HD_DEFINE_SWEEP(f32, float, HD_LIBRARY_CASE_F32)

HD_KERNEL(hd_sweep_kernel, hd_sweep_args)
{
    if (args->sweep.single)
        hd_sweep_f32(&args->sweep, args->parts, thread);
    else
        hd_sweep_f64(&args->sweep, args->parts, thread);
}

#endif
