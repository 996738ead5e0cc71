/* eigh and svd. They have no tiled form: the matrix goes to one launch that keeps all the cores of
 * its rank, or to a gang of all ranks. */
#include "ops/spectral.h"

#include <limits.h>

#include "ops/contraction.h"
#include "ops/copy.h"
#include "ops/family.h"
#include "ops/qr.h"
#include "ops/redistribute.h"

/* Smaller launches keep one core, and the same bits. Two ranks of one core each draw level with
 * one such rank at about GANG_ORDER. svd has no gang: pdgesvd is several times slower than gesdd.
 */
#define THREADED_FLOPS 5e8
enum { GANG_ORDER = 1000, GANG_BLOCK = 32 };

enum { EIGH_VALUES, EIGH_VECTORS };
enum { SVD_U, SVD_S, SVD_VT };

static const hd_extents whole = {{HD_MAX_ELEMENTS, HD_MAX_ELEMENTS}};

static const hd_array *result_of(const hd_lowering *lowering, uint32_t result)
{
    return hd_result(lowering->graph, lowering->kernel, result);
}

static bool new_whole(const hd_lowering *lowering, hd_shape shape, hd_grid *grid)
{
    return hd_new_grid(lowering, &shape, hd_lowered_result(lowering)->dtype, &whole, grid);
}

/* Copies a matrix, or its transpose, into a result with tiles that its readers can share out. */
static bool deliver(const hd_lowering *lowering, hd_grid grid, bool transposed, uint32_t result)
{
    const hd_array *array = result_of(lowering, result);
    const hd_extents extents = hd_default_extents(&array->shape, lowering->tile);
    if (!transposed)
        return hd_retile(lowering, grid, &extents, array->dtype, &lowering->results[result]);
    hd_gather turn = {.map.axes = {{.from = 1, .step = 1}, {.from = 0, .step = 1}}, .from = grid};
    if (!hd_new_grid(lowering, &array->shape, array->dtype, &extents, &turn.to))
        return false;
    lowering->results[result] = turn.to;
    return hd_add_gather(lowering, &turn, HD_STAGE_ON_DEMAND);
}

/* A stage with one launch for each tile of `from`. */
typedef struct pass {
    const hd_routine *routine;
    hd_grid from, to;
    bool in_place;
} pass;

static void pass_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const pass *stage = params;
    launch->routine = stage->routine;
    (stage->in_place ? hd_launch_start_from : hd_launch_read)(launch,
                                                              hd_tile_of(stage->from, chain));
    hd_launch_write(launch, hd_tile_of(stage->to, chain));
}

static bool add_pass(const hd_lowering *lowering, const pass *stage)
{
    return HD_ADD_STAGE(lowering, *stage, .rule = pass_rule,
                        .chains = stage->from.layout->tile_count, .most_tiles = 1);
}

static bool check_finite(const hd_lowering *lowering, hd_grid grid)
{
    pass check = {&hd_check_finite_routine, .from = grid};
    return hd_new_grid(lowering, &(hd_shape){1, {grid.layout->tile_count}}, HEDDLE_F32,
                       &(hd_extents){{1}}, &check.to) &&
           add_pass(lowering, &check) && hd_wait_for(lowering, check.to);
}

/* An empty matrix has results that are all empty, and each is then a copy of nothing. */
static bool lower_empty(const hd_lowering *lowering)
{
    for (uint32_t i = 0; i < hd_result_count(lowering->kernel->signature); i++) {
        hd_gather nothing = {.map = hd_identity_map(), .from = lowering->inputs[0]};
        if (!new_whole(lowering, result_of(lowering, i)->shape, &nothing.to) ||
            !hd_add_gather(lowering, &nothing, 0))
            return false;
        lowering->results[i] = nothing.to;
    }
    return true;
}

/* The one launch. */
typedef struct decomposition {
    const hd_routine *routine;
    double flops;
    int64_t workspace;
    uint32_t cores, out_count;
    hd_grid matrix, out[4];
} decomposition;

static void decomposition_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const decomposition *stage = params;
    launch->routine = stage->routine;
    launch->flags = launch->cores = stage->cores;
    launch->flops = stage->flops;
    launch->scratch_bytes = (uint64_t)stage->workspace * hd_dtype_size(stage->matrix.layout->dtype);
    hd_launch_start_from(launch, hd_tile_of(stage->matrix, chain));
    for (uint32_t i = 0; i < stage->out_count; i++)
        hd_launch_write(launch, hd_tile_of(stage->out[i], chain));
}

static bool fits_an_int(const hd_lowering *lowering, int64_t count)
{
    return count <= INT_MAX ||
           hd_invalid(lowering->error, "A of shape %s is too large for LAPACK's 32-bit integers",
                      hd_shape_text(&hd_lowered_input(lowering, 0)->shape).text);
}

/* Makes out[0] and adds the launch. */
static bool decompose(const hd_lowering *lowering, hd_grid matrix, decomposition *stage)
{
    const hd_layout *layout = matrix.layout;
    stage->cores = stage->flops < THREADED_FLOPS ? 1 : HD_MAX(lowering->setup->most_cores, 1);
    return fits_an_int(lowering, HD_MAX(stage->workspace, hd_shape_size(&layout->shape))) &&
           hd_retile(lowering, matrix, &whole, layout->dtype, &stage->matrix) &&
           new_whole(lowering, layout->shape, &stage->out[0]) &&
           HD_ADD_STAGE(lowering, *stage, .rule = decomposition_rule, .chains = 1, .most_tiles = 4,
                        .wide = stage->cores > 1);
}

/* LAPACK has no types below f32. */
static heddle_dtype working_dtype(const hd_array *a)
{
    return a->dtype == HEDDLE_F64 ? HEDDLE_F64 : HEDDLE_F32;
}

/* eigh */

static double eigh_flops(int64_t n)
{
    return 14.0 / 3 * (double)n * (double)n * (double)n;
}

static int64_t gang_rows(uint32_t ranks)
{
    int64_t rows = (int64_t)sqrt(ranks);
    while (ranks % rows != 0)
        rows--;
    return rows;
}

/* A rank with more cores takes longer to outrun, and one with a GPU is not outrun at all. */
static bool repays_gang(int64_t n, const hd_setup *setup)
{
    const int64_t columns = setup->ranks / gang_rows(setup->ranks);
    return setup->ranks > 1 && setup->gpus == 0 && n >= 2 * columns * GANG_BLOCK &&
           (double)n >= GANG_ORDER * sqrt(setup->most_cores);
}

bool hd_wants_gang(const hd_graph *graph, const hd_setup *setup)
{
    for (size_t i = 0; i < graph->kernels.count; i++) {
        const hd_kernel *kernel = &graph->kernels.items[i];
        if (hd_op_of(kernel) == &hd_eigh_op &&
            repays_gang(hd_input(graph, kernel, 0)->shape.dim[0], setup))
            return true;
    }
    return false;
}

static void gang_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const hd_eigh_gang *gang = params;
    launch->routine = &hd_eigh_gang_routine;
    launch->rank = chain;
    launch->flags = launch->cores = gang->cores;
    launch->flops = eigh_flops(gang->n) / gang->matrix.layout->tile_count;
    launch->scratch_bytes =
        (uint64_t)hd_eigh_gang_workspace(gang) * hd_dtype_size(gang->matrix.layout->dtype);
    hd_launch_start_from(launch, hd_tile_of(gang->matrix, chain));
    hd_launch_write(launch, hd_tile_of(gang->scraps, chain));
    if (chain == 0)
        hd_launch_write(launch, hd_tile_of(gang->values, 0));
    hd_launch_write(launch, hd_tile_of(gang->vectors, chain));
}

static const hd_spread *spread_for_gang(const hd_lowering *lowering)
{
    const uint32_t count = lowering->setup->ranks;
    hd_spread *spread = hd_lowering_alloc(lowering, sizeof *spread);
    uint32_t *ranks = spread ? hd_lowering_alloc(lowering, count * sizeof *ranks) : NULL;
    if (!ranks)
        return NULL;
    for (uint32_t rank = 0; rank < count; rank++)
        ranks[rank] = rank;
    *spread = (hd_spread){.deal = {{.block = GANG_BLOCK, .places = gang_rows(count)},
                                   {.block = GANG_BLOCK, .places = count / gang_rows(count)}},
                          .ranks = ranks};
    return spread;
}

static bool lower_eigh_gang(const hd_lowering *lowering, hd_grid a)
{
    const hd_shape *shape = &a.layout->shape;
    const heddle_dtype dtype = a.layout->dtype;
    hd_eigh_gang gang = {spread_for_gang(lowering), shape->dim[0],
                         .cores = lowering->setup->most_cores};
    /* Orienting a vector needs all of it in one tile. */
    const hd_extents columns = {
        {gang.n, HD_MAX(lowering->tile * lowering->tile / gang.n, GANG_BLOCK)}};
    pass orient = {&hd_orient_routine, .in_place = true};
    if (!(gang.spread && hd_new_parts(lowering, gang.spread, shape, dtype, &gang.matrix) &&
          fits_an_int(lowering, hd_eigh_gang_workspace(&gang)) &&
          hd_new_grid_like(lowering, gang.matrix, &gang.scraps) &&
          hd_new_grid_like(lowering, gang.matrix, &gang.vectors) &&
          new_whole(lowering, (hd_shape){1, {gang.n}}, &gang.values) &&
          hd_new_grid(lowering, shape, dtype, &columns, &orient.from) &&
          hd_new_grid_like(lowering, orient.from, &orient.to)))
        return false;
    lowering->results[EIGH_VALUES] = gang.values;
    return hd_distribute_parts(lowering, gang.spread, a, gang.matrix) &&
           hd_wait_for(lowering, gang.matrix) &&
           HD_ADD_STAGE(lowering, gang, .rule = gang_rule, .chains = lowering->setup->ranks,
                        .most_tiles = 3, .flags = HD_STAGE_GANG, .wide = gang.cores > 1) &&
           hd_collect(lowering, gang.spread, &gang.vectors, orient.from, NULL) &&
           add_pass(lowering, &orient) && deliver(lowering, orient.to, false, EIGH_VECTORS);
}

static bool lower_eigh(const hd_lowering *lowering)
{
    const hd_grid a = lowering->inputs[0];
    const int64_t n = a.layout->shape.dim[0];
    if (n == 0)
        return lower_empty(lowering);
    if (!check_finite(lowering, a) ||
        !(hd_lowered_input(lowering, 0)->symmetric || hd_check_symmetry(lowering, a)))
        return false;
    if (lowering->setup->allows_gangs && repays_gang(n, lowering->setup))
        return lower_eigh_gang(lowering, a);
    decomposition stage = {&hd_eigh_routine, eigh_flops(n), hd_eigh_workspace(n), .out_count = 2};
    if (!new_whole(lowering, (hd_shape){1, {n}}, &stage.out[1]))
        return false;
    lowering->results[EIGH_VALUES] = stage.out[1];
    return decompose(lowering, a, &stage) && deliver(lowering, stage.out[0], true, EIGH_VECTORS);
}

static void eigh_needs(const hd_lowering *lowering, hd_need *needs)
{
    needs[0] = hd_need_tiles(lowering, lowering->tile, lowering->tile);
}

static bool infer_eigh(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    results[EIGH_VALUES] = (hd_array){.shape = {1, {a->shape.dim[0]}}, .dtype = working_dtype(a)};
    results[EIGH_VECTORS] = (hd_array){.shape = a->shape, .dtype = working_dtype(a)};
    return hd_require_square(a, "A", error);
}

const hd_op hd_eigh_op = {
    .signature = {"eigh", "A",
                  "a symmetric A's eigenvalues, ascending, and its eigenvectors as columns, each "
                  "with its largest entry positive",
                  1, 1, .result_names = (const char *const[]){"values", "vectors", NULL},
                  .infer = infer_eigh},
    .needs = eigh_needs,
    .lower = lower_eigh,
};

/* svd */

/* On a CPU, QR does not repay itself on a matrix that is nearly square. cuSOLVER needs it. */
static bool goes_through_qr(const hd_lowering *lowering)
{
    const int64_t *dim = hd_lowered_input(lowering, 0)->shape.dim;
    return dim[1] > 0 && (lowering->setup->gpus ? dim[0] > dim[1] : 2 * dim[0] >= 3 * dim[1]);
}

/* Gives the results s and vt, and `u` in one tile. */
static bool add_svd(const hd_lowering *lowering, hd_grid a, hd_grid *u)
{
    const int64_t m = a.layout->shape.dim[0], n = a.layout->shape.dim[1], k = HD_MIN(m, n);
    decomposition stage = {m > n ? &hd_tall_svd_routine : &hd_svd_routine,
                           (double)(4 * (m + n) + k) * (double)k * (double)k,
                           hd_svd_workspace(m, n), .out_count = 4};
    if (!new_whole(lowering, (hd_shape){2, {m, k}}, &stage.out[1]) ||
        !new_whole(lowering, (hd_shape){1, {k}}, &stage.out[2]) ||
        !new_whole(lowering, (hd_shape){2, {k, n}}, &stage.out[3]))
        return false;
    *u = stage.out[1];
    lowering->results[SVD_S] = stage.out[2];
    return decompose(lowering, a, &stage) && deliver(lowering, stage.out[3], false, SVD_VT);
}

static bool lower_svd(const hd_lowering *lowering)
{
    const hd_grid a = lowering->inputs[0];
    hd_grid r, u;
    if (hd_shape_size(&a.layout->shape) == 0)
        return lower_empty(lowering);
    if (!goes_through_qr(lowering))
        return check_finite(lowering, a) && add_svd(lowering, a, &u) &&
               deliver(lowering, u, false, SVD_U);
    hd_contraction product = {0};
    if (!hd_factor_qr(lowering, a, &product.a, &r) || !add_svd(lowering, r, &u) ||
        !hd_new_grid_like(lowering, product.a, &product.out))
        return false;
    const int64_t width = product.a.layout->extent.of[1];
    lowering->results[SVD_U] = product.out;
    return hd_retile(lowering, u, &(hd_extents){{width, width}}, u.layout->dtype, &product.b) &&
           hd_contract(lowering, &product);
}

static void svd_needs(const hd_lowering *lowering, hd_need *needs)
{
    needs[0] =
        (hd_need){.any = !goes_through_qr(lowering), .dtype = hd_lowered_result(lowering)->dtype};
    if (!needs[0].any)
        needs[0].extents = hd_qr_extents(&hd_lowered_input(lowering, 0)->shape, lowering->tile);
}

static bool infer_svd(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                      hd_error *error)
{
    const hd_array *a = hd_input(graph, kernel, 0);
    const int64_t m = a->shape.dim[0], n = a->shape.dim[1], k = HD_MIN(m, n);
    results[SVD_U] = (hd_array){.shape = {2, {m, k}}, .dtype = working_dtype(a)};
    results[SVD_S] = (hd_array){.shape = {1, {k}}, .dtype = working_dtype(a)};
    results[SVD_VT] = (hd_array){.shape = {2, {k, n}}, .dtype = working_dtype(a)};
    return a->shape.ndim == 2 || hd_invalid(error, "A must be a matrix, but its shape is %s",
                                            hd_shape_text(&a->shape).text);
}

const hd_op hd_svd_op = {
    .signature = {"svd", "A",
                  "the thin A = u diag(s) vt, with s descending and the largest entry of each row "
                  "of vt positive",
                  1, 1, .result_names = (const char *const[]){"u", "s", "vt", NULL},
                  .infer = infer_svd},
    .needs = svd_needs,
    .lower = lower_svd,
};
