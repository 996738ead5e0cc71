/* cdist. It squares differences: |a|² + |b|² - 2 a·b would lose the distance of near points. */
#include "ops/distance.h"

#include <stdalign.h>

#include "ops/contraction.h"
#include "ops/family.h"
#include "ops/matrix.h"

/* A panel holds some coordinates of some points of B, transposed, in the first-level cache. */
enum { PANEL_BYTES = 32 << 10, PANEL_COORDINATES = 64, ROWS_AT_ONCE = 4 };

/* Four rows share each load of the panel. Where fewer are left, the last is computed again. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_ADD_SQUARES(name, T, root_of)                                                       \
    HD_VECTORISED static void name(hd_matrix out, hd_matrix a, hd_matrix panel, uint32_t flags)    \
    {                                                                                              \
        const T *b = panel.data;                                                                   \
        const int terms = (int)a.columns, width = (int)out.columns;                                \
        for (int64_t first = 0; first < out.rows; first += ROWS_AT_ONCE) {                         \
            const int64_t rows = HD_MIN(ROWS_AT_ONCE, out.rows - first);                           \
            const T *p = hd_matrix_at(a, first, 0), *q = p + (rows > 1) * a.stride;                \
            const T *r = q + (rows > 2) * a.stride, *s = r + (rows > 3) * a.stride;                \
            T sums[ROWS_AT_ONCE][PANEL_BYTES / PANEL_COORDINATES / sizeof(T)];                     \
            _Pragma("omp simd") for (int j = 0; j < width; j++)                                    \
            {                                                                                      \
                T to_p = 0, to_q = 0, to_r = 0, to_s = 0;                                          \
                int k = 0;                                                                         \
                do {                                                                               \
                    const T x = b[k * (int64_t)HD_COUNT(sums[0]) + j];                             \
                    to_p += (p[k] - x) * (p[k] - x), to_q += (q[k] - x) * (q[k] - x);              \
                    to_r += (r[k] - x) * (r[k] - x), to_s += (s[k] - x) * (s[k] - x);              \
                } while (++k < terms);                                                             \
                sums[0][j] = to_p, sums[1][j] = to_q, sums[2][j] = to_r, sums[3][j] = to_s;        \
            }                                                                                      \
            for (int64_t row = 0; row < rows; row++) {                                             \
                T *to = hd_matrix_at(out, first + row, 0), *sum = sums[row];                       \
                if (flags & HD_DISTANCE_ADD)                                                       \
                    _Pragma("omp simd") for (int j = 0; j < width; j++) sum[j] += to[j];           \
                if (flags & HD_DISTANCE_ROOT)                                                      \
                    _Pragma("omp simd") for (int j = 0; j < width; j++) sum[j] = root_of(sum[j]);  \
                memcpy(to, sum, (size_t)width * sizeof(T));                                        \
            }                                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ADD_SQUARES(add_squares_f64, double, sqrt)
DEFINE_ADD_SQUARES(add_squares_f32, float, sqrtf)

static void measure_from_panel(hd_matrix out, hd_matrix a, hd_matrix b, uint32_t flags)
{
    alignas(64) char room[PANEL_BYTES];
    const int64_t width = PANEL_BYTES / PANEL_COORDINATES / (int64_t)hd_dtype_size(out.dtype);
    for (int64_t first = 0; first < a.columns; first += PANEL_COORDINATES) {
        const int64_t terms = HD_MIN(PANEL_COORDINATES, a.columns - first);
        const hd_matrix panel = {room, terms, b.rows, width, b.dtype, false};
        hd_matrix_transpose(panel, hd_submatrix(b, 0, first, b.rows, terms));
        const uint32_t own = (first > 0 ? HD_DISTANCE_ADD : flags & HD_DISTANCE_ADD) |
                             (first + terms == a.columns ? flags & HD_DISTANCE_ROOT : 0);
        (out.dtype == HEDDLE_F32 ? add_squares_f32 : add_squares_f64)(
            out, hd_submatrix(a, 0, first, a.rows, terms), panel, own);
    }
}

static bool measure(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_matrix out = hd_matrix_of(call->out);
    const hd_matrix a = hd_matrix_of(&call->in[0]), b = hd_matrix_of(&call->in[1]);
    const int64_t width = PANEL_BYTES / PANEL_COORDINATES / (int64_t)hd_dtype_size(out.dtype);
    if (a.columns == 0)
        hd_matrix_zero(out);
    for (int64_t first = 0; first < b.rows; first += width) {
        const int64_t points = HD_MIN(width, b.rows - first);
        measure_from_panel(hd_submatrix(out, 0, first, out.rows, points), a,
                           hd_matrix_rows(b, first, points), call->flags);
    }
    return true;
}

const hd_routine hd_distance_routine = {.name = "distance", .cpu = measure, .can_be_timed = true};

enum { METRIC };
enum { EUCLIDEAN };

static bool infer_cdist(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    const hd_shape *a = &hd_input(graph, kernel, 0)->shape, *b = &hd_input(graph, kernel, 1)->shape;
    if (a->ndim != 2 || b->ndim != 2 || a->dim[1] != b->dim[1])
        return hd_invalid(error,
                          "A and B must be matrices with a row for each point and the same number "
                          "of columns, but their shapes are %s and %s",
                          hd_shape_text(a).text, hd_shape_text(b).text);
    results->dtype = hd_wide_dtype(graph, kernel);
    results->symmetric = kernel->inputs[0] == kernel->inputs[1];
    return hd_shape_make(2, (const int64_t[]){a->dim[0], b->dim[0]}, &results->shape, error);
}

static double cdist_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return 3 * (double)hd_shape_size(&hd_result(graph, kernel, 0)->shape) *
           (double)hd_input(graph, kernel, 0)->shape.dim[1];
}

static void need_cdist_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const int64_t *a = hd_lowered_input(lowering, 0)->shape.dim;
    const hd_sides whole = {a[0], a[1], hd_lowered_input(lowering, 1)->shape.dim[0]};
    const hd_sides extents = hd_tile_sides(whole, lowering->tile);
    needs[0] = hd_need_tiles(lowering, extents.rows, extents.inner);
    needs[1] = hd_need_tiles(lowering, extents.columns, extents.inner);
}

typedef struct distance_stage {
    hd_grid a, b, out;
    bool root;
} distance_stage;

/* Each tile is a chain, with a step for each tile of coordinates. */
static void distance_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const distance_stage *stage = params;
    const hd_layout *out = stage->out.layout;
    const hd_place place = {chain / out->tiles.dim[1], chain % out->tiles.dim[1]};
    launch->routine = &hd_distance_routine;
    launch->steps = (uint32_t)stage->a.layout->tiles.dim[1];
    launch->flags = (step > 0 ? HD_DISTANCE_ADD : 0U) |
                    (stage->root && step + 1 == launch->steps ? HD_DISTANCE_ROOT : 0U);
    launch->flops = 3 * hd_tile_area(out, place.row, place.column) *
                    (double)hd_tile_length(stage->a.layout, 1, step);
    hd_launch_read(launch, hd_tile_2d(stage->a, place.row, step));
    hd_launch_read(launch, hd_tile_2d(stage->b, place.column, step));
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
    hd_launch_home(launch, out, place);
}

static bool lower_cdist(const hd_lowering *lowering)
{
    const hd_grid a = lowering->inputs[0], b = lowering->inputs[1];
    if (!hd_new_result(lowering, &(hd_extents){{a.layout->extent.of[0], b.layout->extent.of[0]}}))
        return false;
    const distance_stage stage = {a, b, lowering->results[0],
                                  lowering->kernel->values[METRIC].integer == EUCLIDEAN};
    return HD_ADD_STAGE(lowering, stage, .rule = distance_rule,
                        .chains = stage.out.layout->tile_count, .most_tiles = 2);
}

static const char *const metrics[] = {"euclidean", "sqeuclidean", NULL};

static const hd_attribute cdist_attributes[] = {
    [METRIC] = {"metric", HD_CHOICE, .choices = metrics, .help = "the distance, or its square"},
};

const hd_op hd_cdist_op = {
    .signature = {"cdist", "A, B", "the distance from each row of A to each row of B", 2, 2,
                  HD_ATTRIBUTES(cdist_attributes), .infer = infer_cdist},
    .flops = cdist_flops,
    .needs = need_cdist_tiles,
    .lower = lower_cdist,
    .takes_epilogue = true,
};
