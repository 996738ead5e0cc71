#include "ops/convolution.h"

#include "gpu/ops/convolution_kernels.h"
#include "gpu/routines.h"
#include "ops/product.h"

/* The patches are gathered for as many pixels at a time as keep them to this many elements. */
enum { PATCH_ELEMENTS = 1 << 24 };

static int64_t pixels_of(const hd_view *out)
{
    return out->shape.dim[HD_IMAGE_ROWS] * out->shape.dim[HD_IMAGE_COLUMNS];
}

/* (images, groups, terms, pixels), for an output that is not empty. */
static hd_shape patch_shape(const hd_call *call)
{
    const hd_shape *w = &call->in[0].shape;
    hd_shape shape = {4,
                      {call->out->shape.dim[HD_IMAGES], hd_groups_in(call->params, call->out),
                       hd_shape_size(w) / w->dim[0], 1}};
    const int64_t affordable = PATCH_ELEMENTS / HD_MAX(hd_shape_size(&shape), 1);
    shape.dim[3] = HD_MIN(HD_MAX(affordable, 1), pixels_of(call->out));
    return shape;
}

static bool size_patches(hd_gpu_call *on, hd_error *error)
{
    (void)error;
    const hd_view *out = on->call->out;
    const hd_shape shape = hd_shape_size(&out->shape) ? patch_shape(on->call) : out->shape;
    on->scratch_bytes = (uint64_t)hd_shape_size(&shape) * hd_dtype_size(out->dtype);
    return true;
}

static bool gather(const hd_gpu_call *on, const hd_view *patches, int64_t first, hd_error *error)
{
    const hd_call *call = on->call;
    const hd_convolution *convolution = call->params;
    const int64_t width = call->out->shape.dim[HD_IMAGE_COLUMNS];
    const int64_t size = hd_shape_size(&patches->shape);
    hd_gather_args args = {.patches = hd_matrix_of(patches),
                           .down = convolution->down,
                           .across = convolution->across,
                           .first_pixel = call->out->origin[HD_IMAGE_ROWS] * width + first,
                           .out_width = width};
    args.patches.rows = size / args.patches.columns;
    bool ok = hd_gpu_zero(on->lane, patches, error);
    for (uint32_t i = hd_first_band(convolution); ok && i < call->in_count; i++) {
        const hd_view *band = &call->in[i];
        args.band = hd_elements_of(band);
        args.band_top = band->origin[HD_IMAGE_ROWS];
        args.band_rows = band->shape.dim[HD_IMAGE_ROWS];
        args.width = band->shape.dim[HD_IMAGE_COLUMNS];
        ok = hd_gpu_lane_launch(on->lane, hd_gather_kernel, &args, size, error);
    }
    return ok;
}

static bool start_sums(const hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out;
    if (!((const hd_convolution *)on->call->params)->biased)
        return hd_gpu_zero(on->lane, out, error);
    hd_bias_args args = {hd_elements_of(out), hd_elements_of(&on->call->in[1]),
                         hd_shape_size(&out->shape), out->shape.dim[HD_CHANNELS], pixels_of(out)};
    return hd_gpu_lane_launch(on->lane, hd_bias_kernel, &args, args.size, error);
}

static bool convolve(hd_gpu_call *on, hd_error *error)
{
    const hd_view *out = on->call->out, *w = &on->call->in[0];
    if (hd_shape_size(&out->shape) == 0)
        return true;
    hd_shape shape = patch_shape(on->call);
    const int64_t groups = shape.dim[1], outputs = w->shape.dim[0] / groups;
    const int64_t pixels = pixels_of(out), most = shape.dim[3];
    const hd_view weights =
        hd_view_dense(w->data, w->dtype, &(hd_shape){3, {groups, outputs, shape.dim[2]}});
    hd_view sums =
        hd_view_dense(NULL, out->dtype, &(hd_shape){4, {shape.dim[0], groups, outputs, pixels}});
    bool ok = start_sums(on, error);
    for (int64_t first = 0; ok && first < pixels; first += most) {
        sums.shape.dim[3] = shape.dim[3] = HD_MIN(most, pixels - first);
        sums.data = (char *)out->data + first * (int64_t)hd_dtype_size(out->dtype);
        const hd_view patches = hd_view_dense(on->call->scratch, out->dtype, &shape);
        ok = gather(on, &patches, first, error) &&
             hd_gpu_multiply(on->lane, sums, weights, patches, HD_PRODUCT_ADD, error);
    }
    return ok;
}

const hd_gpu_routine hd_gpu_convolve = {
    .name = "convolve", .enqueue = convolve, .size_scratch = size_patches};
