/* The routine behind conv2d. It gathers the patch under each output pixel into a column, some
 * pixels at a time, and multiplies the weights by those columns. */
#ifndef HD_OPS_CONVOLUTION_H
#define HD_OPS_CONVOLUTION_H

#include "base/numbers.h"
#include "ops/routine.h"
#include "ops/window.h"

/* The axes of images and of weights. */
enum { HD_IMAGES, HD_CHANNELS, HD_IMAGE_ROWS, HD_IMAGE_COLUMNS };

/* The params start with this. */
typedef struct hd_convolution {
    hd_window down, across;
    int64_t group_outputs; /* output channels in each group */
    bool biased;
} hd_convolution;

/* "convolve": in[0] holds the weights for the channels of out[0], which are whole groups or a part
 * of one. The bias, if any, is next. The other inputs, of which there is at least one, are
 * consecutive bands of whole rows of those groups' input channels, with all that the windows touch.
 * All are packed, and have one dtype. */
extern const hd_routine hd_convolve_routine;

static inline uint32_t hd_first_band(const hd_convolution *convolution)
{
    return convolution->biased ? 2 : 1;
}

/* For an output tile that is not empty. */
static inline int64_t hd_groups_in(const hd_convolution *convolution, const hd_view *out)
{
    return HD_MAX(out->shape.dim[HD_CHANNELS] / convolution->group_outputs, 1);
}

/* The scratch that the CPU's code needs. */
uint64_t hd_convolve_scratch_bytes(const hd_convolution *convolution);

#endif
