#include "ops/registry.h"

#include <string.h>

#include "ops/family.h"

static const hd_op *const ops[] = {
    &hd_random_op, &hd_spd_op,  &hd_eye_op,      &hd_fill_op,
    &hd_matmul_op, &hd_xtwx_op, &hd_cholesky_op, &hd_solve_triangular_op,
    &hd_solve_op,  &hd_add_op,  &hd_mul_op,      &hd_spin_op,
    &hd_exec_op,
    &hd_copy_op, &hd_cast_op, &hd_transpose_op, &hd_reshape_op, &hd_slice_op,
    &hd_concat_op, &hd_diag_op, &hd_add_diag_op, &hd_size_op,
};

const hd_op *hd_op_at(size_t index)
{
    return index < HD_COUNT(ops) ? ops[index] : NULL;
}

bool hd_op_find(const char *name, const hd_op **op, hd_error *error)
{
    for (size_t i = 0; i < HD_COUNT(ops); i++) {
        const char *known = ops[i]->signature.name;
        if (known[0] == name[0] && strcmp(known, name) == 0) {
            *op = ops[i];
            return true;
        }
    }
    hd_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < HD_COUNT(ops); i++)
        hd_suggestion_offer(&suggestion, ops[i]->signature.name);
    return hd_invalid(error, "unknown op \"%s\"%s", name, hd_suggestion_text(&suggestion).text);
}

bool hd_graph_add_constant(hd_graph *graph, double value, uint32_t *array, hd_error *error)
{
    uint32_t index = 0;
    if (!hd_graph_add(graph, &hd_constant_op.signature, NULL, &index, error))
        return false;
    hd_kernel *kernel = &graph->kernels.items[index];
    kernel->values[0].number = value;
    *array = kernel->first_result;
    return true;
}
