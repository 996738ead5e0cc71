/* Loading inputs and storing outputs are launches, so they stream and run on every rank. */
#include "ops/family.h"
#include "ops/lowering.h"
#include "ops/redistribute.h"
#include "ops/registry.h"

/* Through the page cache. */
#define READ_BYTES_PER_SECOND 6e9
#define WRITTEN_BYTES_PER_SECOND 2e9

/* A file system takes a tile's short rows several times more slowly than long runs. So a launch
 * stores tiles that lie side by side, up to so many bytes, and joins them a slab at a time. */
enum { MOST_STORED_BYTES = 32 << 20, SLAB_BYTES = 512 << 10 };

typedef struct transfer {
    hd_grid grid;
    hd_source *source;
    hd_sink *sink;
    hd_grid receipts; /* its layout is NULL where nothing waits for them */
    int64_t abreast;  /* how many tiles of a matrix's row a launch stores */
} transfer;

static bool load_tile(const hd_call *call, hd_error *error)
{
    hd_source *source = ((const transfer *)call->params)->source;
    return hd_shape_size(&call->out[0].shape) == 0 || source->read(source, &call->out[0], error);
}

static int64_t slab_rows(int64_t columns, heddle_dtype dtype)
{
    return hd_ceil_div(SLAB_BYTES, HD_MAX(columns, 1) * (int64_t)hd_dtype_size(dtype));
}

static bool store_abreast(hd_sink *sink, const hd_call *call, hd_error *error)
{
    const hd_view *first = call->in, *last = &call->in[call->in_count - 1];
    const int64_t columns = last->origin[1] + last->shape.dim[1] - first->origin[1];
    const int64_t rows = first->shape.dim[0], most_rows = slab_rows(columns, first->dtype);
    for (int64_t done = 0; done < rows; done += most_rows) {
        hd_view slab = hd_view_dense(call->scratch, first->dtype,
                                     &(hd_shape){2, {HD_MIN(most_rows, rows - done), columns}});
        slab.origin[0] = first->origin[0] + done;
        slab.origin[1] = first->origin[1];
        for (const hd_view *tile = first; tile <= last; tile++)
            hd_view_copy(&slab, tile);
        if (!sink->write(sink, &slab, error))
            return false;
    }
    return true;
}

static bool store_tile(const hd_call *call, hd_error *error)
{
    hd_sink *sink = ((const transfer *)call->params)->sink;
    if (call->in_count > 1)
        return store_abreast(sink, call, error);
    return (hd_shape_size(&call->in[0].shape) == 0 || sink->write(sink, &call->in[0], error)) &&
           hd_write_tokens(call, error);
}

static const void *lend_tile(const hd_call *call)
{
    const hd_source *source = ((const transfer *)call->params)->source;
    return source->lend ? source->lend(source, &call->out[0]) : NULL;
}

static const hd_routine load_routine = {
    .name = "load", .cpu = load_tile, .streams = true, .lend = lend_tile};
static const hd_routine store_routine = {.name = "store", .cpu = store_tile, .streams = true};

static void describe_load(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const transfer *load = params;
    launch->routine = &load_routine;
    hd_launch_write(launch, hd_tile_of(load->grid, chain));
    if (!load->source->in_memory)
        launch->seconds = (double)hd_tile_bytes(launch->writes[0]) / READ_BYTES_PER_SECOND;
}

static void read_abreast(const transfer *store, uint32_t chain, hd_launch *launch)
{
    const hd_layout *layout = store->grid.layout;
    const int64_t groups = hd_ceil_div(layout->tiles.dim[1], store->abreast);
    const int64_t first = chain % groups * store->abreast;
    int64_t columns = 0;
    for (int64_t j = first; j < HD_MIN(first + store->abreast, layout->tiles.dim[1]); j++) {
        hd_launch_read(launch, hd_tile_2d(store->grid, chain / groups, j));
        columns += hd_tile_length(layout, 1, j);
    }
    const int64_t rows = HD_MIN(slab_rows(columns, layout->dtype), layout->extent.of[0]);
    launch->scratch_bytes = (uint64_t)(rows * columns) * hd_dtype_size(layout->dtype);
}

static void describe_store(const void *params, uint32_t chain, uint32_t step, hd_launch *launch)
{
    (void)step;
    const transfer *store = params;
    launch->routine = &store_routine;
    launch->rank = store->sink->parallel ? HD_NONE : 0;
    if (store->abreast > 1)
        read_abreast(store, chain, launch);
    else
        hd_launch_read(launch, hd_tile_of(store->grid, chain));
    for (uint32_t i = 0; store->sink->path && i < launch->read_count; i++)
        launch->seconds += (double)hd_tile_bytes(launch->reads[i]) / WRITTEN_BYTES_PER_SECOND;
    if (store->receipts.layout)
        hd_launch_write(launch, hd_tile_of(store->receipts, chain));
}

static bool infer_input(const hd_graph *graph, const hd_kernel *kernel, hd_array *results,
                        hd_error *error)
{
    (void)graph;
    (void)error;
    results->shape = kernel->source->shape;
    results->dtype = kernel->source->dtype;
    results->symmetric = kernel->source->symmetric;
    return true;
}

/* Stands for an input's memory having been read. They form a list. */
typedef struct hd_reading {
    hd_tile token;
    struct hd_reading *next;
} hd_reading;

static bool collect_input(const hd_lowering *lowering, const hd_spread *spread)
{
    const hd_extents square = {{lowering->tile, lowering->tile}};
    hd_grid receipts;
    if (!hd_new_result(lowering, spread->triangle == HEDDLE_WHOLE ? &lowering->wish : &square) ||
        !hd_collect(lowering, spread, NULL, lowering->results[0],
                    spread->is_shared ? &receipts : NULL))
        return false;
    if (!spread->is_shared)
        return true;
    hd_reading *reading = hd_lowering_alloc(lowering, sizeof *reading);
    if (!reading || !hd_join(lowering, receipts, &reading->token))
        return false;
    reading->next = lowering->tiler->readings;
    lowering->tiler->readings = reading;
    return true;
}

static bool lower_input(const hd_lowering *lowering)
{
    transfer load = {.source = lowering->kernel->source};
    const hd_spread *spread = load.source->spread;
    if (spread && (!spread->everywhere || spread->triangle != HEDDLE_WHOLE || spread->is_shared))
        return collect_input(lowering, spread);
    if (!hd_new_grid(lowering, &load.source->shape, load.source->dtype, &lowering->wish,
                     &load.grid))
        return false;
    lowering->results[0] = load.grid;
    const uint32_t flags = HD_STAGE_SOURCE | HD_STAGE_ON_DEMAND | HD_STAGE_PLUMBING |
                           (load.source->in_memory ? HD_STAGE_EVERYWHERE : 0U) |
                           (lowering->kernel->kept ? HD_STAGE_KEPT : 0U);
    return hd_add_stage(lowering,
                        &(hd_stage_spec){describe_load, &load, sizeof load,
                                         load.grid.layout->tile_count, 1, .flags = flags});
}

static const hd_op input_op = {
    .signature = {.name = "input", .unlisted = true, .infer = infer_input},
    .lower = lower_input,
    .takes_narrow = true};

bool hd_graph_add_input(hd_graph *graph, const char *id, hd_source *source, uint32_t *array,
                        hd_error *error)
{
    uint32_t kernel = 0;
    if (!hd_graph_add(graph, &input_op.signature, id, &kernel, error)) {
        source->destroy(source);
        return false;
    }
    graph->kernels.items[kernel].source = source;
    *array = graph->kernels.items[kernel].first_result;
    return !source->spread || hd_vector_push(&graph->spreads, source->spread) ||
           hd_out_of_memory(error);
}

static bool distribute_output(const hd_lowering *lowering, hd_grid grid, const hd_spread *spread,
                              hd_grid *receipts)
{
    hd_tiler *tiler = lowering->tiler;
    const size_t gates = tiler->gates.count;
    for (const hd_reading *reading = tiler->readings; reading && spread->is_shared;
         reading = reading->next)
        if (!hd_vector_push(&tiler->gates, reading->token))
            return hd_out_of_memory(lowering->error);
    const bool ok = (spread->local.shape.ndim != 2 || hd_as_matrix(lowering, grid, true, &grid)) &&
                    hd_distribute(lowering, spread, grid, receipts);
    tiler->gates.count = gates;
    return ok;
}

static int64_t tiles_abreast(const hd_setup *setup, hd_grid grid, const hd_sink *sink)
{
    if (!sink->parallel || grid.layout->shape.ndim != 2)
        return 1;
    const uint64_t room = HD_MIN(setup->spare_room, MOST_STORED_BYTES);
    const int64_t fitting = (int64_t)HD_MAX(room / hd_tile_bytes(hd_tile_of(grid, 0)), 1);
    const int64_t across = grid.layout->tiles.dim[1];
    return hd_ceil_div(across, hd_ceil_div(across, fitting));
}

bool hd_store(const hd_lowering *lowering, hd_grid grid, hd_sink *sink, hd_grid *receipts)
{
    if (sink->spread)
        return distribute_output(lowering, grid, sink->spread, receipts);
    /* Receipts are tiles, whose numbers a checkpoint needs to be the same with any memory. */
    transfer store = {grid, .sink = sink,
                      .abreast = receipts ? 1 : tiles_abreast(lowering->setup, grid, sink)};
    const hd_shape *tiles = &grid.layout->tiles;
    const int64_t count = store.abreast > 1
                              ? tiles->dim[0] * hd_ceil_div(tiles->dim[1], store.abreast)
                              : grid.layout->tile_count;
    if (receipts) {
        if (!hd_new_grid(lowering, &(hd_shape){1, {count}}, HEDDLE_F32, &(hd_extents){{1}},
                         receipts))
            return false;
        store.receipts = *receipts;
    }
    return hd_add_stage(lowering,
                        &(hd_stage_spec){describe_store, &store, sizeof store, count,
                                         (uint32_t)store.abreast, .flags = HD_STAGE_PLUMBING});
}
