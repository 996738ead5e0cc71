#include "graph/spread.h"

#include "base/numbers.h"

int64_t hd_deal_count(const hd_deal *deal, int64_t place, int64_t end)
{
    const int64_t blocks = (deal->offset + end) / deal->block, rest = blocks % deal->places;
    const int64_t turn = (place - deal->first + deal->places) % deal->places;
    const int64_t whole = (blocks / deal->places + (turn < rest)) * deal->block;
    return whole + (turn == rest ? (deal->offset + end) % deal->block : 0);
}

static int64_t place_along(const hd_spread *spread, int axis, int64_t place)
{
    return axis == 0 ? place / spread->deal[1].places : place % spread->deal[1].places;
}

static int64_t block_of(const hd_deal *deal, int64_t index)
{
    return (deal->offset + index) / deal->block;
}

int64_t hd_spread_holder(const hd_spread *spread, const hd_view *box, int64_t piece)
{
    int64_t place = 0;
    for (int axis = 0; axis < 2 && hd_spread_places(spread) > 1; axis++) {
        const hd_deal *deal = &spread->deal[axis];
        const int64_t first = block_of(deal, box->origin[axis]);
        const int64_t last =
            block_of(deal, box->origin[axis] + HD_MAX(box->shape.dim[axis], 1) - 1);
        const int64_t holders = HD_MIN(last - first + 1, deal->places);
        place = place * deal->places + (deal->first + first + piece % holders) % deal->places;
        piece /= holders;
    }
    return piece == 0 ? place : -1;
}

hd_view hd_spread_piece(const hd_spread *spread, const hd_view *box, int64_t place, void *data)
{
    hd_view piece = {.data = data, .dtype = box->dtype, .shape.ndim = 2};
    for (int axis = 0; axis < 2; axis++) {
        const hd_deal *deal = &spread->deal[axis];
        const int64_t along = place_along(spread, axis, place);
        piece.origin[axis] = hd_deal_count(deal, along, box->origin[axis]);
        piece.shape.dim[axis] =
            hd_deal_count(deal, along, box->origin[axis] + box->shape.dim[axis]) -
            piece.origin[axis];
    }
    piece.stride[0] = piece.shape.dim[1];
    piece.stride[1] = 1;
    return piece;
}

static bool misses(heddle_triangle triangle, const hd_view *box)
{
    const int tall = triangle == HEDDLE_LOWER ? 0 : 1;
    return triangle != HEDDLE_WHOLE &&
           box->origin[tall] + box->shape.dim[tall] <= box->origin[1 - tall];
}

bool hd_spread_misses(const hd_spread *spread, const hd_view *box)
{
    return misses(spread->triangle, box);
}

static heddle_triangle opposite(heddle_triangle triangle)
{
    if (triangle == HEDDLE_WHOLE)
        return triangle;
    return triangle == HEDDLE_LOWER ? HEDDLE_UPPER : HEDDLE_LOWER;
}

/* Halves a box that the diagonal crosses, so that most is copied in large rectangles. */
void hd_copy_triangle(const hd_view *to, const hd_view *from, heddle_triangle triangle)
{
    hd_view part = *to;
    if (!hd_view_intersect(&part, from) || misses(triangle, &part))
        return;
    const int tall = triangle == HEDDLE_LOWER ? 0 : 1;
    if (triangle == HEDDLE_WHOLE ||
        part.origin[1 - tall] + part.shape.dim[1 - tall] - 1 <= part.origin[tall]) {
        /* The copy runs along the last axis. */
        if (part.shape.ndim == 2 && part.stride[0] == 1 && part.stride[1] != 1) {
            const hd_view turned[] = {hd_view_transposed(part), hd_view_transposed(*from)};
            hd_view_copy(&turned[0], &turned[1]);
        } else {
            hd_view_copy(&part, from);
        }
        return;
    }
    const int axis = part.shape.dim[0] < part.shape.dim[1];
    hd_view half = part;
    half.shape.dim[axis] /= 2;
    hd_copy_triangle(&half, from, triangle);
    half.origin[axis] += half.shape.dim[axis];
    half.shape.dim[axis] = part.shape.dim[axis] - half.shape.dim[axis];
    hd_view_intersect(&part, &half);
    hd_copy_triangle(&part, from, triangle);
}

/* The side's view of one block, in the whole array's indices. */
static hd_view window(const hd_spread *spread, int64_t place, const hd_view *block,
                      hd_spread_side side)
{
    for (int axis = 0; side.is_local && axis < HD_MIN(block->shape.ndim, 2); axis++)
        side.view.origin[axis] +=
            block->origin[axis] - hd_deal_count(&spread->deal[axis],
                                                place_along(spread, axis, place),
                                                block->origin[axis]);
    hd_view_intersect(&side.view, block);
    return side.view;
}

static void copy_blocks(const hd_spread *spread, hd_view box, int axis, int64_t place,
                        const hd_spread_side sides[2])
{
    if (axis == 2) {
        const hd_view to = window(spread, place, &box, sides[0]);
        const hd_view from = window(spread, place, &box, sides[1]);
        hd_copy_triangle(&to, &from, spread->triangle);
        return;
    }
    const hd_deal *deal = &spread->deal[axis];
    if (deal->places == 1) {
        copy_blocks(spread, box, axis + 1, place, sides);
        return;
    }
    const int64_t start = box.origin[axis], end = start + box.shape.dim[axis];
    int64_t block = block_of(deal, start);
    block +=
        (place_along(spread, axis, place) + deal->places - (deal->first + block) % deal->places) %
        deal->places;
    for (; block * deal->block - deal->offset < end; block += deal->places) {
        box.origin[axis] = HD_MAX(block * deal->block - deal->offset, start);
        box.shape.dim[axis] =
            HD_MIN((block + 1) * deal->block - deal->offset, end) - box.origin[axis];
        copy_blocks(spread, box, axis + 1, place, sides);
    }
}

void hd_spread_copy(const hd_spread *spread, const hd_view *box, int64_t place, hd_spread_side to,
                    hd_spread_side from)
{
    if (hd_shape_size(&box->shape) > 0)
        copy_blocks(spread, *box, 0, place, (hd_spread_side[]){to, from});
}

hd_view hd_view_transposed(hd_view matrix)
{
    return (hd_view){matrix.data,
                     matrix.dtype,
                     {2, {matrix.shape.dim[1], matrix.shape.dim[0]}},
                     {matrix.stride[1], matrix.stride[0]},
                     {matrix.origin[1], matrix.origin[0]}};
}

void hd_spread_transpose(hd_spread *spread)
{
    const hd_deal rows = spread->deal[0];
    if (spread->own_place > 0)
        spread->own_place = place_along(spread, 1, spread->own_place) * rows.places +
                            place_along(spread, 0, spread->own_place);
    spread->deal[0] = spread->deal[1];
    spread->deal[1] = rows;
    spread->local = hd_view_transposed(spread->local);
    spread->triangle = opposite(spread->triangle);
}

typedef struct span {
    uintptr_t start, end;
} span;

static span span_of(const hd_view *view)
{
    if (!view->data || hd_shape_size(&view->shape) == 0)
        return (span){0};
    const int64_t size = (int64_t)hd_dtype_size(view->dtype);
    span bytes = {(uintptr_t)view->data, (uintptr_t)view->data + (uintptr_t)size};
    for (int axis = 0; axis < view->shape.ndim; axis++) {
        const int64_t reach = (view->shape.dim[axis] - 1) * view->stride[axis] * size;
        *(reach < 0 ? &bytes.start : &bytes.end) += (uintptr_t)reach;
    }
    return bytes;
}

bool hd_spreads_overlap(const hd_spread *a, const hd_spread *b)
{
    const span first = span_of(&a->local), second = span_of(&b->local);
    return first.start < second.end && second.start < first.end;
}
