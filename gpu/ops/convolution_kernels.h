#ifndef HD_GPU_OPS_CONVOLUTION_KERNELS_H
#define HD_GPU_OPS_CONVOLUTION_KERNELS_H

#include "gpu/kernel.h"
#include "ops/window.h"

typedef struct hd_gather_args {
    hd_matrix patches; /* a row for each image, channel and tap; a column for each pixel */
    hd_elements band;
    hd_window down, across;
    int64_t first_pixel, out_width; /* in the whole result */
    int64_t band_top, band_rows, width;
} hd_gather_args;

/* Fills in the entries of the patches that lie in one band. */
HD_KERNEL(hd_gather_kernel, hd_gather_args)
{
    const hd_matrix *patches = &args->patches;
    for (int64_t at = thread.index; at < patches->rows * patches->columns; at += thread.count) {
        const int64_t term = at / patches->columns, line = term / args->across.taps;
        const int64_t pixel = args->first_pixel + at % patches->columns;
        const int64_t x =
            hd_tap_place(&args->across, pixel % args->out_width, term % args->across.taps);
        const int64_t y =
            hd_tap_place(&args->down, pixel / args->out_width, line % args->down.taps) -
            args->band_top;
        const int64_t plane = line / args->down.taps;
        if (x >= 0 && x < args->width && y >= 0 && y < args->band_rows)
            hd_put(patches->elements, at,
                   hd_load(args->band, (plane * args->band_rows + y) * args->width + x));
    }
}

typedef struct hd_bias_args {
    hd_elements out, bias;
    int64_t size, channels, pixels;
} hd_bias_args;

HD_KERNEL(hd_bias_kernel, hd_bias_args)
{
    for (int64_t at = thread.index; at < args->size; at += thread.count)
        hd_put(args->out, at, hd_load(args->bias, at / args->pixels % args->channels));
}

#endif
