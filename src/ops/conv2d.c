/* conv2d. Each tile of the result is one launch, which reads the bands of rows under it. */
#include "ops/convolution.h"
#include "ops/family.h"

enum { STRIDE, DILATION, PAD, GROUPS };
enum { X, W, BIAS };

enum {
    /* With this many images, cutting them gains nothing unless they are this many tiles large. */
    ENOUGH_IMAGES = 16,
    LARGE_IMAGE_TILES = 8,
    LARGEST_ATTRIBUTE = 1 << 24
};

static const hd_attribute conv2d_attributes[] = {
    [STRIDE] = {"stride", HD_LIST, .least = 1, .most = LARGEST_ATTRIBUTE,
                .help = "the window's step: a number or [h, w]; 1 if absent"},
    [DILATION] = {"dilation", HD_LIST, .least = 1, .most = LARGEST_ATTRIBUTE,
                  .help = "the step between its taps: a number or [h, w]; 1 if absent"},
    [PAD] = {"pad", HD_LIST, .least = 0, .most = LARGEST_ATTRIBUTE,
             .help = "zeros around the image: a number or [top, left, bottom, right]; 0 if absent"},
    [GROUPS] = {"groups", HD_INTEGER, .fallback = 1, .least = 1, .most = LARGEST_ATTRIBUTE,
                .help = "each group of output channels sees only its own group of input channels"},
};

static int64_t item(const hd_kernel *kernel, int attribute, int index)
{
    const hd_list *list = kernel->values[attribute].list;
    return !list ? attribute != PAD : list->items[list->count == 1 ? 0 : index];
}

static hd_window window_of(const hd_graph *graph, const hd_kernel *kernel, int axis)
{
    const int i = axis - HD_IMAGE_ROWS;
    return (hd_window){hd_input(graph, kernel, W)->shape.dim[axis], item(kernel, STRIDE, i),
                       item(kernel, DILATION, i), item(kernel, PAD, i), item(kernel, PAD, i + 2)};
}

static bool check_lists(const hd_kernel *kernel, hd_error *error)
{
    for (int attribute = STRIDE; attribute <= PAD; attribute++) {
        const hd_list *list = kernel->values[attribute].list;
        if (list && list->count != 1 && list->count != (attribute == PAD ? 4 : 2))
            return hd_invalid(error, "\"%s\" must be a number or %s, but it has %zu items",
                              conv2d_attributes[attribute].name,
                              attribute == PAD ? "[top, left, bottom, right]" : "[h, w]",
                              list->count);
    }
    return true;
}

static bool check_channels(const hd_graph *graph, const hd_kernel *kernel, hd_error *error)
{
    const hd_shape *x = &hd_input(graph, kernel, X)->shape, *w = &hd_input(graph, kernel, W)->shape;
    const long long groups = kernel->values[GROUPS].integer;
    if (x->ndim != 4 || w->ndim != 4)
        return hd_invalid(error,
                          "X must be (images, channels, height, width) and W (outputs, channels, "
                          "height, width), but their shapes are %s and %s",
                          hd_shape_text(x).text, hd_shape_text(w).text);
    if (x->dim[HD_CHANNELS] % groups != 0 || w->dim[0] % groups != 0)
        return hd_invalid(error, "%lld groups do not divide %lld input and %lld output channels",
                          groups, (long long)x->dim[HD_CHANNELS], (long long)w->dim[0]);
    if (x->dim[HD_CHANNELS] / groups != w->dim[HD_CHANNELS])
        return hd_invalid(error, "X has %lld channels in each group, but W of shape %s is for %lld",
                          x->dim[HD_CHANNELS] / groups, hd_shape_text(w).text,
                          (long long)w->dim[HD_CHANNELS]);
    const hd_shape *bias =
        kernel->input_count > BIAS ? &hd_input(graph, kernel, BIAS)->shape : NULL;
    if (bias && (bias->ndim != 1 || bias->dim[0] != w->dim[0]))
        return hd_invalid(error,
                          "the bias must be a vector with a value for each of the %lld output "
                          "channels, but its shape is %s",
                          (long long)w->dim[0], hd_shape_text(bias).text);
    return true;
}

static bool infer_conv2d(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                         hd_error *error)
{
    if (!check_lists(kernel, error) || !check_channels(graph, kernel, error))
        return false;
    const hd_shape *x = &hd_input(graph, kernel, X)->shape, *w = &hd_input(graph, kernel, W)->shape;
    int64_t dim[4] = {x->dim[HD_IMAGES], w->dim[0]};
    for (int axis = HD_IMAGE_ROWS; axis <= HD_IMAGE_COLUMNS; axis++) {
        const hd_window window = window_of(graph, kernel, axis);
        const int64_t padded = window.before + x->dim[axis] + window.after;
        if (window.taps == 0)
            return hd_invalid(error, "the window of W is empty: its shape is %s",
                              hd_shape_text(w).text);
        if (padded == 0 || window.taps - 1 > (padded - 1) / window.dilation)
            return hd_invalid(error,
                              "the window, of %s %lld and dilation %lld, does not fit into the "
                              "padded image's %lld",
                              axis == HD_IMAGE_ROWS ? "height" : "width", (long long)window.taps,
                              (long long)window.dilation, (long long)padded);
        dim[axis] = (padded - 1 - (window.taps - 1) * window.dilation) / window.stride + 1;
    }
    results->dtype = hd_promoted_dtype(graph, kernel);
    return hd_shape_make(4, dim, &results->shape, error);
}

static double flops_per_output(const hd_shape *w)
{
    return 2 * (double)w->dim[HD_CHANNELS] * (double)w->dim[HD_IMAGE_ROWS] *
           (double)w->dim[HD_IMAGE_COLUMNS];
}

static double conv2d_flops(const hd_graph *graph, const hd_kernel *kernel)
{
    return (double)hd_shape_size(&hd_result(graph, kernel, 0)->shape) *
           flops_per_output(&hd_input(graph, kernel, W)->shape);
}

/* The extents of the tiles of X and of the result. */
typedef struct tiling {
    hd_extents x, out;
} tiling;

/* The extent that cuts `length` into as many pieces as `most` does, but evenly. */
static int64_t even_extent(int64_t length, int64_t most)
{
    length = HD_MAX(length, 1);
    return hd_ceil_div(length, hd_ceil_div(length, HD_MAX(most, 1)));
}

static tiling tiling_of(const hd_lowering *lowering)
{
    const int64_t *x = hd_lowered_input(lowering, X)->shape.dim;
    const int64_t *out = hd_lowered_result(lowering)->shape.dim;
    const int64_t tile = lowering->tile, groups = lowering->kernel->values[GROUPS].integer;
    const int64_t stride = item(lowering->kernel, STRIDE, 0);
    const int64_t group_outputs = HD_MAX(out[HD_CHANNELS] / groups, 1);
    const int64_t tile_groups = even_extent(groups, tile / group_outputs);
    const int64_t outputs =
        groups == 1 ? even_extent(group_outputs, tile) : tile_groups * group_outputs;
    const int64_t inputs = tile_groups * (x[HD_CHANNELS] / groups);

    /* In doubles, since an empty array's other lengths may be huge. */
    const double row = fmax((double)outputs * (double)out[HD_IMAGE_COLUMNS],
                            (double)inputs * (double)x[HD_IMAGE_COLUMNS] * (double)stride);
    const int64_t rows_in_tile = (int64_t)((double)(tile * tile) / row);
    const int64_t height = out[HD_IMAGE_ROWS];
    /* A band has a tile's worth of pixels, or the weights would be read for too little work. */
    const int64_t band = HD_MAX(rows_in_tile, hd_ceil_div(tile, out[HD_IMAGE_COLUMNS]));
    const int64_t rows =
        even_extent(height, x[HD_IMAGES] >= ENOUGH_IMAGES ? LARGE_IMAGE_TILES * band : band);
    const int64_t images = even_extent(x[HD_IMAGES], rows_in_tile / height);
    const int64_t x_rows = rows == height ? x[HD_IMAGE_ROWS] : rows * stride;
    return (tiling){
        {{images, HD_MAX(inputs, 1), HD_MAX(x_rows, 1), HD_MAX(x[HD_IMAGE_COLUMNS], 1)}},
        {{images, outputs, rows, out[HD_IMAGE_COLUMNS]}}};
}

static void need_conv2d_tiles(const hd_lowering *lowering, hd_need *needs)
{
    const tiling tiles = tiling_of(lowering);
    for (uint32_t i = 0; i < lowering->kernel->input_count; i++)
        needs[i] = hd_need_tiles(lowering, tiles.out.of[HD_CHANNELS], 1);
    needs[X].extents = tiles.x;
    for (int axis = HD_CHANNELS; axis <= HD_IMAGE_COLUMNS; axis++)
        needs[W].extents.of[axis] = HD_MAX(hd_lowered_input(lowering, W)->shape.dim[axis], 1);
}

typedef struct conv2d_stage {
    hd_convolution convolution;
    hd_grid x, weights, bias, out;
} conv2d_stage;

/* The band of X that holds a row, or the nearest to it. */
static int64_t band_near(const hd_layout *x, int64_t row)
{
    return HD_MIN(HD_MAX(row, 0) / x->extent.of[HD_IMAGE_ROWS], x->tiles.dim[HD_IMAGE_ROWS] - 1);
}

static void conv2d_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const conv2d_stage *stage = params;
    const hd_layout *out = stage->out.layout, *x = stage->x.layout;
    int64_t position[HEDDLE_MAX_DIMS];
    hd_tile_position(out, chain, position);
    launch->routine = &hd_convolve_routine;
    launch->flops =
        hd_tile_elements(out, position) * flops_per_output(&stage->weights.layout->shape);
    if (launch->flops > 0)
        launch->scratch_bytes = hd_convolve_scratch_bytes(&stage->convolution);
    hd_launch_read(launch, hd_tile_of(stage->weights, position[HD_CHANNELS]));
    if (stage->convolution.biased)
        hd_launch_read(launch, hd_tile_of(stage->bias, position[HD_CHANNELS]));

    const hd_window *down = &stage->convolution.down;
    const int64_t top = position[HD_IMAGE_ROWS] * out->extent.of[HD_IMAGE_ROWS];
    const int64_t bottom = top + hd_tile_length(out, HD_IMAGE_ROWS, position[HD_IMAGE_ROWS]) - 1;
    const int64_t last = band_near(x, hd_tap_place(down, bottom, down->taps - 1));
    for (int64_t band = band_near(x, hd_tap_place(down, top, 0)); band <= last; band++) {
        position[HD_IMAGE_ROWS] = band;
        hd_launch_read(launch, hd_tile_at(stage->x, position));
    }
    hd_launch_write(launch, hd_tile_of(stage->out, chain));
}

static bool lower_conv2d(const hd_lowering *lowering)
{
    const hd_kernel *kernel = lowering->kernel;
    const tiling tiles = tiling_of(lowering);
    if (!hd_new_result(lowering, &tiles.out))
        return false;
    const bool biased = kernel->input_count > BIAS;
    const hd_window down = window_of(lowering->graph, kernel, HD_IMAGE_ROWS);
    const conv2d_stage stage = {
        {down, window_of(lowering->graph, kernel, HD_IMAGE_COLUMNS),
         hd_lowered_input(lowering, W)->shape.dim[0] / kernel->values[GROUPS].integer, biased},
        lowering->inputs[X],
        lowering->inputs[W],
        biased ? lowering->inputs[BIAS] : (hd_grid){0},
        lowering->results[0]};
    const int64_t span =
        hd_tap_place(&down, tiles.out.of[HD_IMAGE_ROWS] - 1, down.taps - 1) + down.before;
    const int64_t most_bands = band_near(stage.x.layout, span) + 2;
    return HD_ADD_STAGE(lowering, stage, .rule = conv2d_rule,
                        .chains = stage.out.layout->tile_count,
                        .most_tiles = (uint32_t)most_bands + hd_first_band(&stage.convolution));
}

const hd_op hd_conv2d_op = {
    .signature = {"conv2d", "X, W [, bias]",
                  "the cross-correlation of NCHW images with OIHW weights, as ONNX's Conv", 2, 3,
                  HD_ATTRIBUTES(conv2d_attributes), .infer = infer_conv2d},
    .flops = conv2d_flops,
    .needs = need_conv2d_tiles,
    .lower = lower_conv2d,
    .takes_epilogue = true,
};
