/* The ops that each family's file defines, and the pieces that families share. */
#ifndef HD_OPS_FAMILY_H
#define HD_OPS_FAMILY_H

#include <math.h>

#include "ops/op.h"

extern const hd_op hd_constant_op, hd_random_op, hd_spd_op, hd_eye_op, hd_fill_op;
extern const hd_op hd_eigh_op, hd_svd_op;
extern const hd_op hd_copy_op, hd_cast_op, hd_transpose_op, hd_slice_op, hd_reshape_op;
extern const hd_op hd_concat_op, hd_diag_op, hd_add_diag_op, hd_size_op;
extern const hd_op hd_cdist_op, hd_conv2d_op, hd_attention_op;
extern const hd_op hd_matmul_op, hd_xtwx_op, hd_cholesky_op, hd_solve_triangular_op, hd_solve_op;
extern const hd_op hd_lstsq_op, hd_lu_op, hd_qr_op;
extern const hd_op hd_add_op, hd_mul_op, hd_spin_op;
extern const hd_op hd_cuda_op;
extern const hd_op hd_exec_op, hd_get_tile_op, hd_from_tiles_op;
extern const hd_op hd_sub_op, hd_div_op, hd_pow_op, hd_maximum_op, hd_minimum_op;
extern const hd_op hd_less_op, hd_greater_op, hd_equal_op, hd_where_op, hd_neg_op;
extern const hd_op hd_abs_op, hd_exp_op, hd_log_op, hd_sqrt_op, hd_sin_op;
extern const hd_op hd_cos_op, hd_tanh_op, hd_relu_op, hd_sigmoid_op, hd_gelu_op;
extern const hd_op hd_isnan_op, hd_sum_op, hd_mean_op, hd_max_op, hd_min_op;
extern const hd_op hd_prod_op, hd_softmax_op, hd_fused_matmul_add_relu_op, hd_fused_add_sigmoid_op,
    hd_fused_mul_relu_op;
extern const hd_attribute hd_matmul_attributes[2];

#define HD_ATTRIBUTES(table) .attributes = (table), .attribute_count = HD_COUNT(table)

/* Adds a stage whose params are the struct `values`. */
#define HD_ADD_STAGE(lowering, values, ...)                                                        \
    hd_add_stage(lowering, &(hd_stage_spec){                                                       \
                               .params = &(values), .params_size = sizeof(values), __VA_ARGS__})

/* Shape rules */

/* The narrowest dtype that holds all inputs that are not constants; f64 where all are. */
heddle_dtype hd_promoted_dtype(const hd_graph *graph, const hd_kernel *kernel);

/* The same, but at least f32: for the results of products and factorisations. */
static inline heddle_dtype hd_wide_dtype(const hd_graph *graph, const hd_kernel *kernel)
{
    return hd_dtype_widened(hd_promoted_dtype(graph, kernel));
}

/* The shape that NumPy broadcasts both to. False, with no message, where they do not fit. */
bool hd_broadcast_shapes(const hd_shape *a, const hd_shape *b, hd_shape *both);

/* Refuses an input, which the message calls `name`, that is not a square matrix. */
bool hd_require_square(const hd_array *array, const char *name, hd_error *error);

/* Lowering */

static inline const hd_array *hd_lowered_input(const hd_lowering *lowering, uint32_t input)
{
    return hd_input(lowering->graph, lowering->kernel, input);
}

static inline const hd_array *hd_lowered_result(const hd_lowering *lowering)
{
    return hd_result(lowering->graph, lowering->kernel, 0);
}

/* Asks for an input in tiles of `rows` × `columns`, or of `rows` for a vector, with the dtype of
 * the result. */
static inline hd_need hd_need_tiles(const hd_lowering *lowering, int64_t rows, int64_t columns)
{
    return (hd_need){.extents = {{rows, columns}}, .dtype = hd_lowered_result(lowering)->dtype};
}

/* A copy of the inputs' grids that lives as long as the stages. NULL after a failure. */
const hd_grid *hd_keep_inputs(const hd_lowering *lowering);

/* Makes the grid of the first result. */
bool hd_new_result(const hd_lowering *lowering, const hd_extents *extents);

/* A new grid with the shape, dtype and tiles of `model`. */
bool hd_new_grid_like(const hd_lowering *lowering, hd_grid model, hd_grid *grid);

/* A vector as a matrix of one column, or else of one row. Any other grid stays as it is. */
bool hd_as_matrix(const hd_lowering *lowering, hd_grid grid, bool column, hd_grid *matrix);

/* Adds a stage that makes zeros of the tiles above a square grid's diagonal, if they are read. */
bool hd_zero_upper_tiles(const hd_lowering *lowering, hd_grid grid);

/* Makes the kernel's later stages wait until the square matrix in `grid` has proved symmetric. */
bool hd_check_symmetry(const hd_lowering *lowering, hd_grid grid);

/* The same for the first input, unless it is symmetric by construction. */
static inline bool hd_require_symmetry(const hd_lowering *lowering)
{
    return hd_lowered_input(lowering, 0)->symmetric ||
           hd_check_symmetry(lowering, lowering->inputs[0]);
}

/* Adds the factorisation of a matrix in square tiles, with its routine's flags. It reads and writes
 * the tiles on and below the diagonal. */
bool hd_factor_cholesky(const hd_lowering *lowering, hd_grid matrix, uint32_t flags,
                        hd_grid factor);

/* Rules */

/* A place in a matrix of tiles. */
typedef struct hd_place {
    int64_t row, column;
} hd_place;

/* The size of a lower triangle with its diagonal. */
static inline int64_t hd_triangle_size(int64_t rows)
{
    return rows * (rows + 1) / 2;
}

/* Entry `index` of a lower triangle with its diagonal, counted row by row. */
static inline hd_place hd_triangle_place(uint32_t index)
{
    const int64_t row = (int64_t)((sqrt(8.0 * index + 1) - 1) / 2);
    return (hd_place){row, index - hd_triangle_size(row)};
}

/* Entry `index` among those above the diagonal. */
static inline hd_place hd_upper_place(uint32_t index)
{
    const hd_place lower = hd_triangle_place(index);
    return (hd_place){lower.column, lower.row + 1};
}

static inline double hd_tile_elements(const hd_layout *layout, const int64_t *position)
{
    double elements = 1;
    for (int axis = 0; axis < layout->shape.ndim; axis++)
        elements *= (double)hd_tile_length(layout, axis, position[axis]);
    return elements;
}

/* The same for a matrix. */
static inline double hd_tile_area(const hd_layout *layout, int64_t i, int64_t j)
{
    return (double)(hd_tile_length(layout, 0, i) * hd_tile_length(layout, 1, j));
}

/* Gives the launch the home of the tile at `place` in the last two axes. A single row or column of
 * tiles has none, since it would reach only one row or column of the nodes. */
static inline void hd_launch_home(hd_launch *launch, const hd_layout *layout, hd_place place)
{
    const int axis = layout->shape.ndim - 2;
    if (layout->tiles.dim[axis] > 1 && layout->tiles.dim[axis + 1] > 1) {
        launch->home_row = (uint32_t)place.row;
        launch->home_column = (uint32_t)place.column;
    }
}

#endif
