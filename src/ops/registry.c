#include "ops/registry.h"

#include <stdlib.h>
#include <string.h>

#include "ops/family.h"
#include "ops/user_op.h"

static const hd_op *const ops[] = {
    &hd_random_op,
    &hd_spd_op,
    &hd_eye_op,
    &hd_fill_op,
    &hd_matmul_op,
    &hd_xtwx_op,
    &hd_cdist_op,
    &hd_conv2d_op,
    &hd_attention_op,
    &hd_cholesky_op,
    &hd_solve_triangular_op,
    &hd_solve_op,
    &hd_lstsq_op,
    &hd_qr_op,
    &hd_lu_op,
    &hd_add_op,
    &hd_mul_op,
    &hd_sub_op,
    &hd_div_op,
    &hd_pow_op,
    &hd_maximum_op,
    &hd_minimum_op,
    &hd_less_op,
    &hd_greater_op,
    &hd_equal_op,
    &hd_where_op,
    &hd_neg_op,
    &hd_abs_op,
    &hd_exp_op,
    &hd_log_op,
    &hd_sqrt_op,
    &hd_sin_op,
    &hd_cos_op,
    &hd_tanh_op,
    &hd_relu_op,
    &hd_sigmoid_op,
    &hd_gelu_op,
    &hd_isnan_op,
    &hd_sum_op,
    &hd_mean_op,
    &hd_max_op,
    &hd_min_op,
    &hd_prod_op,
    &hd_softmax_op,
    &hd_fused_matmul_add_relu_op,
    &hd_fused_add_sigmoid_op,
    &hd_fused_mul_relu_op,
    &hd_spin_op,
    &hd_cuda_op,
    &hd_exec_op,
    &hd_copy_op,
    &hd_cast_op,
    &hd_transpose_op,
    &hd_reshape_op,
    &hd_slice_op,
    &hd_concat_op,
    &hd_diag_op,
    &hd_add_diag_op,
    &hd_size_op,
    &hd_get_tile_op,
    &hd_from_tiles_op,
    &hd_eigh_op,
    &hd_svd_op,
};

const hd_op *hd_op_at(const hd_registry *registry, size_t index)
{
    if (index < HD_COUNT(ops))
        return ops[index];
    index -= HD_COUNT(ops);
    return registry && index < registry->ops.count ? registry->ops.items[index] : NULL;
}

static const hd_op *named(const hd_registry *registry, const char *name)
{
    const hd_op *op = NULL;
    for (size_t i = 0; (op = hd_op_at(registry, i)); i++)
        if (op->signature.name[0] == name[0] && strcmp(op->signature.name, name) == 0)
            break;
    return op;
}

bool hd_op_find(const hd_registry *registry, const char *name, const hd_op **op, hd_error *error)
{
    const hd_op *found = named(registry, name);
    if (found) {
        *op = found;
        return true;
    }
    hd_suggestion suggestion = {.word = name};
    for (size_t i = 0; hd_op_at(registry, i); i++)
        hd_suggestion_offer(&suggestion, hd_op_at(registry, i)->signature.name);
    return hd_invalid(error, "unknown op \"%s\"%s", name, hd_suggestion_text(&suggestion).text);
}

bool hd_op_for(const hd_graph *graph, const char *name, const hd_op **op, hd_error *error)
{
    const hd_kernel *last =
        graph->kernels.count ? &graph->kernels.items[graph->kernels.count - 1] : NULL;
    if (!last || last->signature->unlisted || strcmp(last->signature->name, name) != 0)
        return hd_op_find(graph->registry, name, op, error);
    *op = hd_op_of(last);
    return true;
}

bool hd_registry_add(hd_registry *registry, const heddle_op *definition, hd_error *error)
{
    const hd_op *op = NULL;
    if (!hd_user_op_make(definition, &registry->arena, &op, error))
        return false;
    if (named(registry, definition->name))
        return hd_invalid(error, "there is already an op \"%s\"", definition->name);
    if (!hd_vector_push(&registry->ops, op))
        return hd_out_of_memory(error);
    registry->hash += hd_user_op_hash(op);
    return true;
}

void hd_registry_clear(hd_registry *registry)
{
    free(registry->ops.items);
    hd_arena_clear(&registry->arena);
    *registry = (hd_registry){0};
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
