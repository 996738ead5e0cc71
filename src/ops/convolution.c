/* The CPU's routine for convolutions. */
#include "ops/convolution.h"

#include "ops/matrix.h"

enum {
    /* The patches stay in the second-level cache. Their rows are no power of two long, so that they
     * do not evict each other, and so few output channels at a time read them where they lie. */
    PATCH_TERMS = 384,
    PATCH_ROW_BYTES = 768,
    OUTPUTS_AT_ONCE = 96
};

static int64_t window_taps(const hd_convolution *convolution)
{
    return convolution->down.taps * convolution->across.taps;
}

static int64_t block_channels(const hd_convolution *convolution)
{
    return HD_MAX(PATCH_TERMS / window_taps(convolution), 1);
}

static int64_t block_pixels(heddle_dtype dtype)
{
    return PATCH_ROW_BYTES / (int64_t)hd_dtype_size(dtype);
}

uint64_t hd_convolve_scratch_bytes(const hd_convolution *convolution)
{
    return (uint64_t)(block_channels(convolution) * window_taps(convolution)) * PATCH_ROW_BYTES;
}

/* Some pixels, counted within the output tile, and some input channels of one image. */
typedef struct block {
    const hd_call *call;
    const hd_convolution *convolution;
    int64_t image, first_pixel, pixels, first_channel, channels;
} block;

/* What one tap sees for neighbouring pixels of a row: zeros, then the image, then zeros. */
typedef struct stretch {
    hd_matrix to; /* a row for each channel */
    const void *from;
    int64_t channel_stride, step, start, stop;
} stretch;

HD_FORMULA void copy_stretch(bool single, const stretch *s)
{
    const int64_t size = single ? 4 : 8, length = s->stop - s->start, step = s->step;
    for (int64_t channel = 0; channel < s->to.rows; channel++) {
        char *to = (char *)s->to.data + channel * s->to.stride * size;
        const char *from = (const char *)s->from + channel * s->channel_stride * size;
        for (int64_t i = 0; i < s->start; i++)
            hd_store(single, to, i, 0);
        if (step == 1)
            memcpy(to + s->start * size, from, (size_t)(length * size));
        for (int64_t i = 0; step > 1 && i < length; i++)
            hd_store(single, to, s->start + i, hd_load(single, from, i * step));
        for (int64_t i = s->stop; i < s->to.columns; i++)
            hd_store(single, to, i, 0);
    }
}

/* NULL in the padding. */
static const hd_view *band_with_row(const block *b, int64_t row)
{
    const hd_view *bands = b->call->in + hd_first_band(b->convolution);
    const int64_t count = b->call->in + b->call->in_count - bands;
    const int64_t offset = row - bands->origin[HD_IMAGE_ROWS];
    if (offset < 0 || hd_shape_size(&bands->shape) == 0)
        return NULL;
    const hd_view *band = &bands[HD_MIN(offset / bands->shape.dim[HD_IMAGE_ROWS], count - 1)];
    return row - band->origin[HD_IMAGE_ROWS] < band->shape.dim[HD_IMAGE_ROWS] ? band : NULL;
}

/* How many of `count` places, `step` apart from `first`, lie before `limit`. */
static int64_t places_before(int64_t limit, int64_t first, int64_t step, int64_t count)
{
    return limit <= first ? 0 : HD_MIN((limit - first + step - 1) / step, count);
}

/* Fills the patches of neighbouring pixels, of which the first is at `row` and `column`. */
static void gather_row(const block *b, hd_matrix patches, int64_t row, int64_t column)
{
    const hd_window *down = &b->convolution->down, *across = &b->convolution->across;
    stretch s = {.to = patches, .step = across->stride};
    s.to.rows = b->channels;
    s.to.stride *= window_taps(b->convolution);
    for (int64_t i = 0; i < down->taps; i++) {
        const int64_t y = hd_tap_place(down, row, i);
        const hd_view *band = band_with_row(b, y);
        for (int64_t j = 0; j < across->taps; j++) {
            const int64_t x = hd_tap_place(across, column, j);
            const int64_t width = band ? band->shape.dim[HD_IMAGE_COLUMNS] : 0;
            s.to.data = hd_matrix_at(patches, i * across->taps + j, 0);
            s.start = places_before(0, x, s.step, patches.columns);
            s.stop = places_before(width, x, s.step, patches.columns);
            if (!band || s.start == s.stop) {
                hd_matrix_zero(s.to);
                continue;
            }
            const int64_t index[] = {b->image, b->first_channel, y - band->origin[HD_IMAGE_ROWS],
                                     x + s.start * s.step};
            s.from = hd_view_at(band, index, 4);
            s.channel_stride = band->stride[HD_CHANNELS];
            HD_FOR_DTYPE(patches.dtype, copy_stretch, &s);
        }
    }
}

static hd_matrix gather(const block *b)
{
    const hd_view *out = b->call->out;
    const int64_t width = out->shape.dim[HD_IMAGE_COLUMNS];
    const hd_matrix patches = {b->call->scratch, b->channels * window_taps(b->convolution),
                               b->pixels, block_pixels(out->dtype), .dtype = out->dtype};
    for (int64_t done = 0, count = 0; done < b->pixels; done += count) {
        const int64_t pixel = b->first_pixel + done, column = pixel % width;
        count = HD_MIN(b->pixels - done, width - column);
        gather_row(b, hd_submatrix(patches, 0, done, patches.rows, count),
                   out->origin[HD_IMAGE_ROWS] + pixel / width, column);
    }
    return patches;
}

HD_FORMULA void fill_rows(bool single, hd_matrix out, const void *bias)
{
    for (int64_t row = 0; row < out.rows; row++) {
        const double value = hd_load(single, bias, row);
#pragma omp simd
        for (int64_t i = 0; i < out.columns; i++)
            hd_store(single, out.data, row * out.stride + i, value);
    }
}

HD_VECTORISED static void start_from_bias(hd_matrix out, const void *bias)
{
    HD_FOR_DTYPE(out.dtype, fill_rows, out, bias);
}

static void add_products(hd_matrix sums, hd_matrix weights, hd_matrix patches, bool started)
{
    for (int64_t first = 0; first < sums.rows; first += OUTPUTS_AT_ONCE) {
        const int64_t count = HD_MIN(OUTPUTS_AT_ONCE, sums.rows - first);
        hd_matrix_multiply(hd_matrix_rows(sums, first, count), 1,
                           hd_matrix_rows(weights, first, count), patches, started);
    }
}

/* Computes the block's pixels in all output channels. */
static void convolve_pixels(block *b)
{
    const hd_convolution *convolution = b->convolution;
    const hd_view *out = b->call->out, *w = &b->call->in[0];
    const int64_t groups = hd_groups_in(convolution, out), taps = window_taps(convolution);
    const int64_t inputs = w->shape.dim[HD_CHANNELS], outputs = w->shape.dim[0] / groups;
    const hd_matrix weights = {w->data, w->shape.dim[0], inputs * taps, inputs * taps,
                               .dtype = w->dtype};
    hd_matrix sums = {hd_view_at(out, &b->image, 1), weights.rows, b->pixels,
                      out->stride[HD_CHANNELS], .dtype = out->dtype};
    sums.data = hd_matrix_at(sums, 0, b->first_pixel);
    if (convolution->biased)
        start_from_bias(sums, b->call->in[1].data);
    else if (inputs == 0)
        hd_matrix_zero(sums);

    for (b->first_channel = 0; b->first_channel < groups * inputs;
         b->first_channel += b->channels) {
        b->channels = HD_MIN(block_channels(convolution), groups * inputs - b->first_channel);
        const hd_matrix patches = gather(b);
        for (int64_t done = 0, count = 0; done < b->channels; done += count) {
            const int64_t group = (b->first_channel + done) / inputs;
            const int64_t channel = (b->first_channel + done) % inputs;
            count = HD_MIN(b->channels - done, inputs - channel);
            add_products(
                hd_matrix_rows(sums, group * outputs, outputs),
                hd_submatrix(weights, group * outputs, channel * taps, outputs, count * taps),
                hd_matrix_rows(patches, done * taps, count * taps),
                convolution->biased || channel > 0);
        }
    }
}

static bool convolve(const hd_call *call, hd_error *error)
{
    (void)error;
    const hd_shape *shape = &call->out->shape;
    if (hd_shape_size(shape) == 0)
        return true;
    const int64_t pixels = shape->dim[HD_IMAGE_ROWS] * shape->dim[HD_IMAGE_COLUMNS];
    block b = {.call = call, .convolution = call->params};
    for (b.image = 0; b.image < shape->dim[HD_IMAGES]; b.image++)
        for (b.first_pixel = 0; b.first_pixel < pixels; b.first_pixel += b.pixels) {
            b.pixels = HD_MIN(block_pixels(call->out->dtype), pixels - b.first_pixel);
            convolve_pixels(&b);
        }
    return true;
}

const hd_routine hd_convolve_routine = {.name = "convolve", .cpu = convolve, .can_be_timed = true};
