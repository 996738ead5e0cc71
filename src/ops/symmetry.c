/* The check that keeps a factorisation from reading half of an unsymmetric matrix. */
#include "ops/cholesky.h"
#include "ops/family.h"
#include "ops/matrix.h"

/* A block's mirror image is transposed into a buffer that fits the first-level cache. */
enum { BLOCK_ROWS = 64, BLOCK_COLUMNS = 32 };

/* A quick test that passes nothing but what hd_symmetric_pair() passes, without the diagonal. */
HD_FORMULA bool nearly_equal(bool single, hd_matrix a, hd_matrix b)
{
    int64_t doubtful = 0;
    for (int64_t row = 0; row < a.rows; row++) {
#pragma omp simd reduction(| : doubtful)
        for (int64_t column = 0; column < a.columns; column++)
            doubtful |=
                !hd_symmetric_pair(hd_load(single, a.data, row * a.stride + column),
                                   hd_load(single, b.data, row * b.stride + column), 0, 0, single);
    }
    return !doubtful;
}

HD_VECTORISED static bool plainly_mirrored(hd_matrix block, hd_matrix image)
{
    _Alignas(HD_CACHE_LINE) double buffer[BLOCK_ROWS * BLOCK_COLUMNS];
    const hd_matrix copy = {buffer, block.rows, block.columns, BLOCK_COLUMNS, block.dtype, false};
    hd_matrix_transpose(copy, image);
    return HD_FOR_DTYPE(block.dtype, nearly_equal, block, copy);
}

/* The full test, on the elements from `first` up to, but without, the row and column of `end`. */
static bool check_pairs(const hd_view *in, hd_place first, hd_place end, hd_error *error)
{
    const hd_matrix tile = hd_matrix_of(&in[0]), image = hd_matrix_of(&in[1]);
    const hd_matrix row_diagonal = hd_matrix_of(&in[2]), column_diagonal = hd_matrix_of(&in[3]);
    for (int64_t i = first.row; i < end.row; i++) {
        for (int64_t j = first.column; j < end.column; j++) {
            const double entry = hd_matrix_entry(tile, i, j),
                         mirrored = hd_matrix_entry(image, j, i);
            if (!hd_symmetric_pair(entry, mirrored, hd_matrix_entry(row_diagonal, i, i),
                                   hd_matrix_entry(column_diagonal, j, j),
                                   tile.dtype == HEDDLE_F32))
                return hd_fail_symmetry(&in[0], i, j, entry, mirrored, error);
        }
    }
    return true;
}

static bool check_symmetry(const hd_call *call, hd_error *error)
{
    const hd_matrix tile = hd_matrix_of(&call->in[0]), image = hd_matrix_of(&call->in[1]);
    for (int64_t row = 0; row < tile.rows; row += BLOCK_ROWS) {
        const int64_t rows = HD_MIN(BLOCK_ROWS, tile.rows - row);
        for (int64_t column = 0; column < tile.columns; column += BLOCK_COLUMNS) {
            const int64_t columns = HD_MIN(BLOCK_COLUMNS, tile.columns - column);
            if (plainly_mirrored(hd_submatrix(tile, row, column, rows, columns),
                                 hd_submatrix(image, column, row, columns, rows)) ||
                check_pairs(call->in, (hd_place){row, column},
                            (hd_place){row + rows, column + columns}, error))
                continue;
            /* A later block may hold an earlier row's fault. */
            return check_pairs(call->in, (hd_place){row, 0}, (hd_place){row + rows, tile.columns},
                               error);
        }
    }
    *(double *)call->out->data = 0;
    return true;
}

const hd_routine hd_check_symmetry_routine = {.name = "check_symmetry", .cpu = check_symmetry};

typedef struct check_stage {
    hd_grid matrix, tokens;
} check_stage;

static void check_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const check_stage *stage = params;
    const hd_place place = hd_triangle_place(chain);
    const int64_t i = place.row, j = place.column;
    launch->routine = &hd_check_symmetry_routine;
    launch->flops = 8 * hd_tile_area(stage->matrix.layout, i, j);
    hd_launch_read(launch, hd_tile_2d(stage->matrix, i, j));
    hd_launch_read(launch, hd_tile_2d(stage->matrix, j, i));
    hd_launch_read(launch, hd_tile_2d(stage->matrix, i, i));
    hd_launch_read(launch, hd_tile_2d(stage->matrix, j, j));
    hd_launch_write(launch, hd_tile_of(stage->tokens, chain));
    hd_launch_home(launch, stage->matrix.layout, place);
}

bool hd_check_symmetry(const hd_lowering *lowering, hd_grid grid)
{
    const hd_shape pairs = {1, {hd_triangle_size(grid.layout->tiles.dim[0])}};
    check_stage stage = {.matrix = grid};
    return hd_new_grid(lowering, &pairs, HEDDLE_F64, &(hd_extents){{1}}, &stage.tokens) &&
           HD_ADD_STAGE(lowering, stage, .rule = check_rule, .chains = pairs.dim[0],
                        .most_tiles = 4) &&
           hd_wait_for(lowering, stage.tokens);
}
