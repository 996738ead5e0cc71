/* The routines behind QR. A leaf is a block of rows, which is factored one panel of columns at a
 * time. A panel becomes the orthogonal matrix (I - V inverse(transpose(M)) transpose(V)) S, where
 *
 * - V's columns are its reflectors, each 1 on the diagonal and 0 above it, or all 0;
 * - M is the lower triangle of transpose(V) V, with hd_reflector_weight() on its diagonal;
 * - S flips the rows of R whose diagonal entry would be negative.
 *
 * A panel's tile holds its columns as rows, which is how LAPACK and cuSOLVER want them. Its
 * "triangle" is a tile with M in its first rows and S's diagonal in its last.
 * The params start with an int64_t: how many of the columns get reflectors. */
#ifndef HD_OPS_HOUSEHOLDER_H
#define HD_OPS_HOUSEHOLDER_H

#include "base/numbers.h"
#include "ops/measure.h"

/* What a launch does, in this order. It does not both reflect and finish. */
enum {
    /* Starts the output from the pieces: the inputs that no other flag claims. */
    HD_QR_START = 1,
    /* Applies the earlier panel in in[0], whose triangle is in[1]. */
    HD_QR_REFLECT = 2,
    /* Makes reflectors of the columns that get them, and writes out[2]. */
    HD_QR_FINISH = 4,

    /* With START: */
    HD_QR_CHECK = 8,     /* a value that is not finite, or a negative weight, is hd_fail_qr() */
    HD_QR_SIDES = 16,    /* the last piece is of y, whose columns follow those with reflectors */
    HD_QR_WEIGHTED = 32, /* the last input is a vector, whose roots the rows are multiplied by */
    /* With FINISH: nothing reads the triangle. */
    HD_QR_NO_TRIANGLE = 64
};

/* "qr_panel": out[0] is a panel, out[1] its triangle, and out[2] the same columns of R. The
 * pieces are boxes of the matrix, which cover the panel between them. */
extern const hd_routine hd_qr_panel_routine;

/* "qr_expand": out[0] is a leaf's tile of Q, row-major, to which panels are applied last to first.
 * It starts as zeros below the one piece, or below the identity's columns if there is none. */
extern const hd_routine hd_qr_expand_routine;

/* The reflectors that a panel has: they start in row `first` of its leaf. */
typedef struct hd_reflectors {
    int64_t first, count, length;
} hd_reflectors;

static inline hd_reflectors hd_reflectors_of(const hd_call *call, const hd_view *panel)
{
    const int64_t rows = panel->shape.dim[1], first = panel->origin[0];
    const int64_t left = HD_MIN(rows, *(const int64_t *)call->params) - first;
    return (hd_reflectors){first, HD_MAX(HD_MIN(left, panel->shape.dim[0]), 0), rows - first};
}

static inline uint32_t hd_first_piece(const hd_call *call)
{
    return call->flags & HD_QR_REFLECT ? 2 : 0;
}

static inline uint32_t hd_pieces_end(const hd_call *call)
{
    return call->in_count - (call->flags & HD_QR_WEIGHTED ? 1 : 0);
}

/* The part of the piece in[i] that lies in the panel, and the panel's part as the same box.
 * False where there is none. */
static inline bool hd_qr_overlap(const hd_call *call, uint32_t i, hd_view *from, hd_view *to)
{
    const hd_view *panel = call->out;
    *from = call->in[i];
    if (call->flags & HD_QR_SIDES && i + 1 == hd_pieces_end(call))
        from->origin[1] += *(const int64_t *)call->params;
    *to = (hd_view){panel->data,
                    panel->dtype,
                    {2, {panel->shape.dim[1], panel->shape.dim[0]}},
                    {1, panel->stride[0]},
                    {panel->origin[1], panel->origin[0]}};
    return hd_view_intersect(from, to) && hd_view_intersect(to, from);
}

/* `fault` counts through the weights, and then through the panel's tile. */
static inline bool hd_fail_qr(const hd_call *call, int64_t fault, hd_error *error)
{
    const hd_view *panel = call->out;
    const int64_t rows = panel->shape.dim[1], width = *(const int64_t *)call->params;
    const long long row = panel->origin[1] + fault % rows + 1;
    const long long column = panel->origin[0] + fault / rows;
    if (fault < rows)
        return hd_fail(
            error, "the weight in row %lld (counting from 1) is negative, NaN or infinite", row);
    if (call->flags & HD_QR_SIDES && column > width)
        return hd_fail(error, "y holds NaN or infinity in row %lld (counting from 1)", row);
    return hd_fail_not_finite(row - 1, column - 1, error);
}

#endif
