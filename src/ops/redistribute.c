/* What one place holds of one tile is a piece. Pieces travel as tiles of their own, so converting
 * a layout overlaps with computing, and no rank ever sees more than a tile of another's part. */
#include "ops/redistribute.h"

#include "ops/contraction.h"
#include "ops/family.h"

/* Up to this many holders each get a whole tile, which spares cutting it; they often have it. */
enum { WHOLE_TILE_HOLDERS = 2 };

/* A grid that is not in use has no layout. */
typedef struct conversion {
    const hd_spread *spread;
    hd_grid grid, parts, pieces, receipts;
    int64_t holders; /* the most that a tile has */
} conversion;

/* One piece of one tile, by its number in the grid of pieces. */
typedef struct piece {
    hd_tile tile;
    hd_view box;
    int64_t place; /* -1 where the tile has no such piece */
} piece;

static piece piece_at(const conversion *c, int64_t number)
{
    piece p = {.tile = hd_tile_of(c->grid, number / c->holders)};
    p.box = hd_tile_view(p.tile);
    p.place = c->spread->everywhere ? 0 : hd_spread_holder(c->spread, &p.box, number % c->holders);
    if (hd_spread_misses(c->spread, &p.box))
        p.place = -1;
    return p;
}

static hd_spread_side packed(const conversion *c, const piece *p, const hd_view *tile)
{
    return (hd_spread_side){hd_spread_piece(c->spread, &p->box, p->place, tile->data), true};
}

/* `part` is looked at only where the parts are tiles. */
static hd_spread_side own_part(const conversion *c, const hd_view *part)
{
    if (!c->parts.layout)
        return (hd_spread_side){c->spread->local, true};
    const hd_shape shape = {2, {part->shape.dim[1], part->shape.dim[2]}};
    return (hd_spread_side){hd_view_transposed(hd_view_dense(part->data, part->dtype, &shape)),
                            true};
}

static void copy_piece(const conversion *c, const piece *p, hd_spread_side to, hd_spread_side from)
{
    hd_spread_copy(c->spread, &p->box, p->place, to, from);
}

static void sign_receipt(const conversion *c, const hd_call *call)
{
    if (c->receipts.layout)
        *(float *)call->out[0].data = 0;
}

/* In all these routines, `flags` is the number of the launch's first piece. */

static bool pack(const hd_call *call, hd_error *error)
{
    (void)error;
    const conversion *c = call->params;
    const piece p = piece_at(c, call->flags);
    copy_piece(c, &p, packed(c, &p, call->out), own_part(c, call->in));
    return true;
}

static bool assemble(const hd_call *call, hd_error *error)
{
    (void)error;
    const conversion *c = call->params;
    const hd_view *tile = &call->out[call->out_count - 1];
    for (uint32_t i = 0; i < HD_MAX(call->in_count, 1); i++) {
        const piece p = piece_at(c, call->flags + i);
        copy_piece(c, &p, (hd_spread_side){*tile, false},
                   c->pieces.layout ? packed(c, &p, &call->in[i]) : own_part(c, call->in));
    }
    if (c->spread->triangle == HEDDLE_LOWER && tile->origin[0] == tile->origin[1]) {
        const hd_view image = hd_view_transposed(*tile);
        hd_copy_triangle(tile, &image, HEDDLE_UPPER);
    }
    sign_receipt(c, call);
    return true;
}

static const void *lend(const hd_call *call)
{
    const conversion *c = call->params;
    return c->parts.layout || c->receipts.layout ? NULL : hd_spread_packed(c->spread, call->out);
}

static bool split(const hd_call *call, hd_error *error)
{
    (void)error;
    const conversion *c = call->params;
    for (uint32_t i = 0; i < call->out_count; i++) {
        const piece p = piece_at(c, call->flags + i);
        if (p.place >= 0)
            copy_piece(c, &p, packed(c, &p, &call->out[i]), (hd_spread_side){call->in[0], false});
    }
    return true;
}

static bool unpack(const hd_call *call, hd_error *error)
{
    (void)error;
    const conversion *c = call->params;
    /* A tile may have been written where it belongs. */
    if (call->in_count > 0 &&
        (c->parts.layout || call->in->data != hd_spread_packed(c->spread, call->in))) {
        const piece p = piece_at(c, call->flags);
        copy_piece(c, &p, own_part(c, call->out),
                   c->pieces.layout ? packed(c, &p, call->in) : (hd_spread_side){*call->in, false});
    }
    sign_receipt(c, call);
    return true;
}

static const hd_routine pack_routine = {.name = "pack", .cpu = pack, .streams = true};
static const hd_routine split_routine = {.name = "split", .cpu = split, .streams = true};
static const hd_routine unpack_routine = {.name = "unpack", .cpu = unpack, .streams = true};
static const hd_routine assemble_routine = {
    .name = "assemble", .cpu = assemble, .streams = true, .lend = lend};

static void read_at_holder(const conversion *c, const piece *p, hd_launch *launch)
{
    if (!c->spread->everywhere)
        launch->rank = hd_spread_rank(c->spread, p->place);
    if (c->parts.layout)
        hd_launch_read(launch, hd_tile_of(c->parts, p->place));
}

static void pack_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const conversion *c = params;
    const piece p = piece_at(c, chain);
    launch->routine = &pack_routine;
    launch->flags = chain;
    if (p.place >= 0)
        read_at_holder(c, &p, launch);
    hd_launch_write(launch, hd_tile_of(c->pieces, chain));
}

static void assemble_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const conversion *c = params;
    const hd_layout *layout = c->grid.layout;
    const int64_t columns = layout->shape.ndim == 2 ? layout->tiles.dim[1] : 1;
    const hd_place place = c->spread->triangle == HEDDLE_LOWER
                               ? hd_triangle_place(chain)
                               : (hd_place){chain / columns, chain % columns};
    const int64_t first = (place.row * columns + place.column) * c->holders;
    const piece p = piece_at(c, first);
    launch->routine = &assemble_routine;
    launch->flags = (uint32_t)first;
    if (!c->pieces.layout)
        read_at_holder(c, &p, launch);
    for (int64_t i = 0;
         c->pieces.layout && i < c->holders && hd_spread_holder(c->spread, &p.box, i) >= 0; i++)
        hd_launch_read(launch, hd_tile_of(c->pieces, first + i));
    if (layout->shape.ndim == 2)
        hd_launch_home(launch, layout, place);
    /* The receipt is first, since a replay looks there for what was kept, and it is always read. */
    if (c->receipts.layout)
        hd_launch_write(launch, hd_tile_of(c->receipts, chain));
    hd_launch_write(launch, p.tile);
}

static void split_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const conversion *c = params;
    launch->routine = &split_routine;
    launch->flags = (uint32_t)(chain * c->holders);
    hd_launch_read(launch, hd_tile_of(c->grid, chain));
    for (int64_t i = 0; i < c->holders; i++)
        hd_launch_write(launch, hd_tile_of(c->pieces, launch->flags + i));
}

static void unpack_piece(const conversion *c, int64_t number, hd_launch *launch)
{
    const piece p = piece_at(c, number);
    if (p.place < 0)
        return;
    launch->flags = (uint32_t)number;
    launch->rank = c->spread->everywhere ? (uint32_t)(number % c->holders)
                                         : hd_spread_rank(c->spread, p.place);
    hd_launch_read(launch, c->pieces.layout ? hd_tile_of(c->pieces, number) : p.tile);
}

static void unpack_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const conversion *c = params;
    launch->routine = &unpack_routine;
    unpack_piece(c, chain, launch);
    if (c->receipts.layout)
        hd_launch_write(launch, hd_tile_of(c->receipts, chain));
}

/* A part is one tile, so it is one chain, with a step for each tile of the grid. */
static void fill_part_rule(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    const conversion *c = params;
    const hd_view box = hd_tile_view(hd_tile_of(c->grid, step));
    launch->routine = &unpack_routine;
    launch->steps = c->grid.layout->tile_count;
    launch->rank = hd_spread_rank(c->spread, chain);
    for (int64_t i = 0; i < c->holders; i++)
        if (hd_spread_holder(c->spread, &box, i) == chain)
            unpack_piece(c, step * c->holders + i, launch);
    hd_launch_write(launch, hd_tile_of(c->parts, chain));
}

/* Along one axis: the most places that hold some of one tile, and the most indices that one does.
 */
typedef struct reach {
    int64_t holders, length;
} reach;

static reach reach_along(const hd_deal *deal, const hd_layout *layout, int axis)
{
    reach most = {1, 1};
    for (int64_t i = 0; i < layout->tiles.dim[axis]; i++) {
        const int64_t start = i * layout->extent.of[axis];
        const int64_t end = start + hd_tile_length(layout, axis, i);
        int64_t holders = 0;
        for (int64_t place = 0; place < deal->places; place++) {
            const int64_t length =
                hd_deal_count(deal, place, end) - hd_deal_count(deal, place, start);
            holders += length > 0;
            most.length = HD_MAX(most.length, length);
        }
        most.holders = HD_MAX(most.holders, holders);
    }
    return most;
}

/* Counts the holders, and makes the grid of pieces where they are more than `tolerated`. */
static bool cut(const hd_lowering *lowering, conversion *c, int64_t tolerated)
{
    const hd_layout *layout = c->grid.layout;
    if (hd_spread_places(c->spread) == 1)
        return true;
    const reach rows = reach_along(&c->spread->deal[0], layout, 0);
    const reach columns = reach_along(&c->spread->deal[1], layout, 1);
    c->holders = rows.holders * columns.holders;
    const hd_shape shape = {2, {layout->tile_count * c->holders, rows.length * columns.length}};
    return c->holders <= tolerated || hd_new_grid(lowering, &shape, layout->dtype,
                                                  &(hd_extents){{1, shape.dim[1]}}, &c->pieces);
}

static bool new_receipts(const hd_lowering *lowering, conversion *c, int64_t count,
                         hd_grid *receipts)
{
    if (!receipts)
        return true;
    const bool ok =
        hd_new_grid(lowering, &(hd_shape){1, {count}}, HEDDLE_F32, &(hd_extents){{1}}, receipts);
    c->receipts = *receipts;
    return ok;
}

bool hd_collect(const hd_lowering *lowering, const hd_spread *spread, const hd_grid *parts,
                hd_grid grid, hd_grid *receipts)
{
    conversion c = {spread, grid, parts ? *parts : (hd_grid){0}, .holders = 1};
    const bool mirrors = spread->triangle == HEDDLE_LOWER;
    const int64_t count =
        mirrors ? hd_triangle_size(grid.layout->tiles.dim[0]) : grid.layout->tile_count;
    const uint32_t flags =
        HD_STAGE_PLUMBING | HD_STAGE_ON_DEMAND | (lowering->kernel->kept ? HD_STAGE_KEPT : 0U);
    return cut(lowering, &c, 1) && new_receipts(lowering, &c, count, receipts) &&
           (!c.pieces.layout ||
            HD_ADD_STAGE(lowering, c, .rule = pack_rule, .flags = flags,
                         .chains = c.pieces.layout->tile_count, .most_tiles = 1)) &&
           HD_ADD_STAGE(lowering, c, .rule = assemble_rule, .chains = count, .flags = flags,
                        .most_tiles = (uint32_t)c.holders + 1) &&
           (!mirrors || hd_mirror_lower_tiles(lowering, grid));
}

static bool add_split(const hd_lowering *lowering, conversion *c)
{
    return cut(lowering, c, WHOLE_TILE_HOLDERS) &&
           (!c->pieces.layout ||
            HD_ADD_STAGE(lowering, *c, .rule = split_rule, .chains = c->grid.layout->tile_count,
                         .most_tiles = (uint32_t)c->holders,
                         .flags = HD_STAGE_PLUMBING | HD_STAGE_ON_DEMAND));
}

bool hd_distribute(const hd_lowering *lowering, const hd_spread *spread, hd_grid grid,
                   hd_grid *receipts)
{
    conversion c = {spread, grid, .holders = spread->everywhere ? lowering->setup->ranks : 1};
    if (!add_split(lowering, &c))
        return false;
    const int64_t count = grid.layout->tile_count * c.holders;
    return new_receipts(lowering, &c, count, receipts) &&
           HD_ADD_STAGE(lowering, c, .rule = unpack_rule, .chains = count, .most_tiles = 1,
                        .flags = HD_STAGE_PLUMBING);
}

bool hd_new_parts(const hd_lowering *lowering, const hd_spread *spread, const hd_shape *shape,
                  heddle_dtype dtype, hd_grid *parts)
{
    hd_shape all = {3, {hd_spread_places(spread)}};
    for (int axis = 0; axis < 2; axis++) {
        const hd_deal *deal = &spread->deal[axis];
        all.dim[2 - axis] = HD_MAX(hd_deal_count(deal, deal->first, shape->dim[axis]), 1);
    }
    return hd_new_grid(lowering, &all, dtype, &(hd_extents){{1, all.dim[1], all.dim[2]}}, parts);
}

bool hd_distribute_parts(const hd_lowering *lowering, const hd_spread *spread, hd_grid grid,
                         hd_grid parts)
{
    conversion c = {spread, grid, parts, .holders = 1};
    return add_split(lowering, &c) &&
           HD_ADD_STAGE(lowering, c, .rule = fill_part_rule, .chains = parts.layout->tile_count,
                        .most_tiles = 1, .flags = HD_STAGE_PLUMBING);
}
