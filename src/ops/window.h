/* A convolution's geometry, for the CPU's loops and for device code. */
#ifndef HD_OPS_WINDOW_H
#define HD_OPS_WINDOW_H

#include "ops/formulas.h"

/* How the window moves along one axis of the image. */
typedef struct hd_window {
    int64_t taps, stride, dilation, before, after;
} hd_window;

/* Where tap `tap` of output `place` lies in the image. It may lie in the padding. */
HD_FORMULA int64_t hd_tap_place(const hd_window *window, int64_t place, int64_t tap)
{
    return place * window->stride + tap * window->dilation - window->before;
}

#endif
