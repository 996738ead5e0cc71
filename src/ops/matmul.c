/* Matrix products: matmul and xtwx. */
#include "ops/contraction.h"
#include "ops/family.h"
#include "ops/narrow_product.h"
#include "ops/product.h"

enum { TRANS_A, TRANS_B };

enum {
    /* A tile that has this many rows for each vector makes reading the vectors a small cost. */
    ROWS_PER_VECTOR = 16,
    /* A band is as large as this many square tiles, since a pass over one of those is so short. */
    BAND_TILES = 4
};

/* An input of matmul, as a batch of matrices with its transposition applied. */
typedef struct operand {
    hd_shape batch;
    int64_t rows, columns;
    bool vector, transposed;
} operand;

static operand operand_of(const hd_graph *graph, const hd_kernel *kernel, uint32_t input)
{
    const hd_shape *shape = &hd_input(graph, kernel, input)->shape;
    if (shape->ndim == 1)
        return (operand){.rows = input ? shape->dim[0] : 1,
                         .columns = input ? 1 : shape->dim[0],
                         .vector = true};
    operand matrices = {.batch = *shape, .transposed = kernel->values[TRANS_A + input].integer};
    matrices.batch.ndim -= 2;
    matrices.rows = shape->dim[shape->ndim - (matrices.transposed ? 1 : 2)];
    matrices.columns = shape->dim[shape->ndim - (matrices.transposed ? 2 : 1)];
    return matrices;
}

typedef struct matmul {
    operand a, b;
    hd_shape batch;
    bool batches_fit;
} matmul;

static matmul matmul_of(const hd_graph *graph, const hd_kernel *kernel)
{
    matmul product = {.a = operand_of(graph, kernel, 0), .b = operand_of(graph, kernel, 1)};
    product.batches_fit = hd_broadcast_shapes(&product.a.batch, &product.b.batch, &product.batch);
    return product;
}

/* The batch's axes, then the rows and the columns, unless a vector lacks them. */
static hd_shape result_shape(const matmul *product)
{
    hd_shape shape = product->batch;
    if (!product->a.vector)
        shape.dim[shape.ndim++] = product->a.rows;
    if (!product->b.vector)
        shape.dim[shape.ndim++] = product->b.columns;
    return shape;
}

static bool infer_matmul(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                         hd_error *error)
{
    const hd_shape *a = &hd_input(graph, kernel, 0)->shape, *b = &hd_input(graph, kernel, 1)->shape;
    if (a->ndim == 0 || b->ndim == 0)
        return hd_invalid(error, "%s is a scalar; use mul to scale an array", a->ndim ? "B" : "A");
    const matmul product = matmul_of(graph, kernel);
    if (product.a.columns != product.b.rows)
        return hd_invalid(
            error, "the shapes %s%s and %s%s do not fit: the inner lengths are %lld and %lld",
            hd_shape_text(a).text, product.a.transposed ? " transposed" : "", hd_shape_text(b).text,
            product.b.transposed ? " transposed" : "", (long long)product.a.columns,
            (long long)product.b.rows);
    if (!product.batches_fit)
        return hd_invalid(error,
                          "the batch axes of the shapes %s and %s cannot be broadcast together",
                          hd_shape_text(a).text, hd_shape_text(b).text);
    const hd_shape shape = result_shape(&product);
    results->dtype = hd_wide_dtype(graph, kernel);
    results->symmetric = kernel->inputs[0] == kernel->inputs[1] && a->ndim == 2 &&
                         product.a.transposed != product.b.transposed;
    return hd_shape_make((size_t)shape.ndim, shape.dim, &results->shape, error);
}

static double matmul_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const matmul product = matmul_of(graph, kernel);
    const hd_shape shape = result_shape(&product);
    return (hd_result(graph, kernel, 0)->symmetric ? 1 : 2) * (double)hd_shape_size(&shape) *
           (double)product.a.columns;
}

typedef struct matmul_tiling {
    hd_sides matrix;
    hd_extents batch;
} matmul_tiling;

/* Where a wide matrix meets a vector or a few, each of its elements is used so seldom that a retile
 * would cost more than the product. Gives which input that matrix is, or HD_NONE. */
static uint32_t streamed_input(const matmul *product, int64_t tile)
{
    const uint32_t input = product->a.rows < product->b.columns;
    const operand *matrix = input ? &product->b : &product->a;
    const int64_t vectors = HD_MIN(product->a.rows, product->b.columns);
    const int64_t width = matrix->transposed ? matrix->rows : matrix->columns;
    const bool streams = product->batch.ndim == 0 && !matrix->vector && vectors > 0 &&
                         product->a.rows != product->b.columns &&
                         vectors <= HD_MAX(tile / ROWS_PER_VECTOR, 1) && width > tile;
    return streams ? input : HD_NONE;
}

/* The sides of the tiles when the streamed input is cut into these extents. */
static hd_sides sides_around(const matmul *product, uint32_t input, const hd_extents *extents)
{
    const bool transposed = input ? product->b.transposed : product->a.transposed;
    const int64_t rows = extents->of[transposed], columns = extents->of[!transposed];
    return input ? (hd_sides){product->a.rows, rows, columns}
                 : (hd_sides){rows, columns, product->b.columns};
}

/* Bands of whole rows, which an array in memory lends without a copy, unless the rows are huge. */
static hd_extents bands_of(const hd_shape *matrix, int64_t vectors, int64_t tile)
{
    const int64_t room = tile * tile, width = matrix->dim[1];
    if (width > room / vectors)
        return hd_default_extents(matrix, tile);
    return (hd_extents){{HD_MAX(BAND_TILES * room / width, ROWS_PER_VECTOR * vectors), width}};
}

static matmul_tiling tiling_of(const matmul *product, int64_t tile)
{
    const hd_sides whole = {product->a.rows, product->a.columns, product->b.columns};
    /* Small matrices share a tile: as many as suit the largest of the three. */
    hd_shape largest = product->batch;
    largest.dim[largest.ndim++] =
        whole.rows < HD_MIN(whole.inner, whole.columns) ? whole.inner : whole.rows;
    largest.dim[largest.ndim++] = whole.rows < HD_MIN(whole.inner, whole.columns)
                                      ? whole.columns
                                      : HD_MAX(whole.inner, whole.columns);
    return (matmul_tiling){hd_tile_sides(whole, tile), hd_default_extents(&largest, tile)};
}

static hd_extents operand_extents(const matmul *product, const matmul_tiling *tiling, uint32_t i)
{
    const operand *input = i ? &product->b : &product->a;
    const int64_t sides[] = {tiling->matrix.rows, tiling->matrix.inner, tiling->matrix.columns};
    const int batch_axes = input->batch.ndim;
    hd_extents extents = {{tiling->matrix.inner}};
    if (input->vector)
        return extents;
    for (int axis = 0; axis < batch_axes; axis++)
        extents.of[axis] = tiling->batch.of[product->batch.ndim - batch_axes + axis];
    extents.of[batch_axes + input->transposed] = sides[i];
    extents.of[batch_axes + !input->transposed] = sides[i + 1];
    return extents;
}

static void need_matmul_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const matmul product = matmul_of(lowering->graph, lowering->kernel);
    matmul_tiling tiling = tiling_of(&product, lowering->tile);
    const uint32_t streamed = streamed_input(&product, lowering->tile);
    if (streamed != HD_NONE) {
        const hd_extents bands =
            bands_of(&hd_lowered_input(lowering, streamed)->shape,
                     HD_MIN(product.a.rows, product.b.columns), lowering->tile);
        tiling.matrix = sides_around(&product, streamed, &bands);
    }
    for (uint32_t i = 0; i < 2; i++) {
        needs[i] = hd_need_tiles(lowering, 1, 1);
        needs[i].extents = operand_extents(&product, &tiling, i);
        needs[i].any = streamed != HD_NONE;
    }
    hd_need_narrow_factors(lowering, needs);
}

static bool lower_matmul(const hd_lowering *lowering)
{
    const matmul product = matmul_of(lowering->graph, lowering->kernel);
    matmul_tiling tiling = tiling_of(&product, lowering->tile);
    hd_grid inputs[] = {lowering->inputs[0], lowering->inputs[1]};
    const uint32_t streamed = streamed_input(&product, lowering->tile);
    if (streamed != HD_NONE) {
        hd_grid *vectors = &inputs[!streamed];
        tiling.matrix = sides_around(&product, streamed, &inputs[streamed].layout->extent);
        const hd_extents extents = operand_extents(&product, &tiling, !streamed);
        if (!hd_retile(lowering, *vectors, &extents, vectors->layout->dtype, vectors))
            return false;
    }
    const hd_array *result = hd_lowered_result(lowering);
    hd_contraction contraction = {.flags = (product.a.transposed ? HD_PRODUCT_TRANS_A : 0U) |
                                           (product.b.transposed ? HD_PRODUCT_TRANS_B : 0U) |
                                           (result->symmetric ? HD_PRODUCT_LOWER : 0U)};
    const hd_shape without_vectors = result_shape(&product);
    hd_shape shape = product.batch;
    hd_extents extents = tiling.batch;
    extents.of[shape.ndim] = tiling.matrix.rows;
    shape.dim[shape.ndim++] = product.a.rows;
    extents.of[shape.ndim] = tiling.matrix.columns;
    shape.dim[shape.ndim++] = product.b.columns;
    return hd_as_matrix(lowering, inputs[0], false, &contraction.a) &&
           hd_as_matrix(lowering, inputs[1], true, &contraction.b) &&
           hd_new_grid(lowering, &shape, result->dtype, &extents, &contraction.out) &&
           hd_alias_grid(lowering, contraction.out, &without_vectors, lowering->results) &&
           hd_contract(lowering, &contraction);
}

const hd_attribute hd_matmul_attributes[] = {
    [TRANS_A] = {"trans_a", HD_FLAG, .help = "swap the last two axes of A first"},
    [TRANS_B] = {"trans_b", HD_FLAG, .help = "swap the last two axes of B first"},
};

const hd_op hd_matmul_op = {
    .signature = {"matmul", "A, B", "the matrix product, with vectors and batches as in NumPy", 2,
                  2, HD_ATTRIBUTES(hd_matmul_attributes), .infer = infer_matmul},
    .flops = matmul_flops,
    .independent_tiles = true,
    .needs = need_matmul_tiles,
    .lower = lower_matmul,
    .takes_narrow = true,
    .takes_epilogue = true,
};

static bool infer_xtwx(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                       hd_error *error)
{
    const hd_shape *x = &hd_input(graph, kernel, 0)->shape;
    if (x->ndim != 2)
        return hd_invalid(error, "X must be a matrix, but its shape is %s", hd_shape_text(x).text);
    const hd_shape *w = kernel->input_count > 1 ? &hd_input(graph, kernel, 1)->shape : NULL;
    if (w && (w->ndim != 1 || w->dim[0] != x->dim[0]))
        return hd_invalid(
            error,
            "w must be a vector with a weight for each row of X, but their shapes are %s and %s",
            hd_shape_text(w).text, hd_shape_text(x).text);
    results->dtype = hd_wide_dtype(graph, kernel);
    results->symmetric = true;
    return hd_shape_make(2, (const int64_t[]){x->dim[1], x->dim[1]}, &results->shape, error);
}

static double xtwx_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    const hd_shape *x = &hd_input(graph, kernel, 0)->shape;
    return (double)hd_shape_size(x) * (double)x->dim[1];
}

static void need_xtwx_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const int64_t *x = hd_lowered_input(lowering, 0)->shape.dim;
    const hd_sides extents = hd_tile_sides((hd_sides){x[1], x[0], x[1]}, lowering->tile);
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        needs[i] = hd_need_tiles(lowering, extents.inner, extents.columns);
}

static bool lower_xtwx(const hd_lowering *lowering)
{
    const hd_grid x = lowering->inputs[0];
    const int64_t extent = x.layout->extent.of[1];
    if (!hd_new_result(lowering, &(hd_extents){{extent, extent}}))
        return false;
    hd_contraction contraction = {x, x, .out = lowering->results[0],
                                  .flags = HD_PRODUCT_TRANS_A | HD_PRODUCT_LOWER};
    if (lowering->kernel->input_count > 1) {
        contraction.weights = lowering->inputs[1];
        contraction.flags |= HD_PRODUCT_WEIGHTED;
    }
    return hd_contract(lowering, &contraction);
}

const hd_op hd_xtwx_op = {
    .signature = {"xtwx", "X [, w]", "transpose(X) diag(w) X, for weights of any sign", 1, 2,
                  .infer = infer_xtwx},
    .flops = xtwx_flops,
    .independent_tiles = true,
    .needs = need_xtwx_tiles,
    .lower = lower_xtwx,
};
