#include "graph/endpoint.h"

#include <stdlib.h>

typedef struct memory_source {
    hd_source source;
    hd_spread spread;
    void (*release)(void *);
} memory_source;

static bool read_memory(hd_source *source, const hd_view *box, hd_error *error)
{
    (void)error;
    hd_view_copy(box, &((memory_source *)source)->spread.local);
    return true;
}

void *hd_spread_packed(const hd_spread *spread, const hd_view *box)
{
    const hd_view *whole = &spread->local;
    if (spread->has_descriptor || hd_spread_places(spread) > 1 ||
        spread->triangle != HEDDLE_WHOLE || whole->dtype != box->dtype ||
        whole->shape.ndim != box->shape.ndim)
        return NULL;
    for (int axis = 0; axis < box->shape.ndim; axis++)
        if (box->shape.dim[axis] > 1 && box->stride[axis] != whole->stride[axis])
            return NULL;
    return hd_view_at(whole, box->origin, box->shape.ndim);
}

static const void *lend_memory(const hd_source *source, const hd_view *box)
{
    return hd_spread_packed(&((const memory_source *)source)->spread, box);
}

static void destroy_source(hd_source *source)
{
    memory_source *memory = (memory_source *)source;
    if (memory->release)
        memory->release(memory->spread.local.data);
    free(memory->spread.ranks);
    free(memory);
}

hd_source *hd_spread_source(const hd_spread *spread, const hd_shape *shape)
{
    memory_source *memory = malloc(sizeof *memory);
    if (!memory)
        return NULL;
    *memory = (memory_source){.source = {.shape = *shape,
                                         .dtype = spread->local.dtype,
                                         .symmetric = spread->triangle != HEDDLE_WHOLE,
                                         .in_memory = true,
                                         .spread = &memory->spread,
                                         .lend = lend_memory,
                                         .read = read_memory,
                                         .destroy = destroy_source},
                              .spread = *spread};
    return &memory->source;
}

hd_source *hd_memory_source(const void *data, heddle_dtype dtype, const hd_shape *shape,
                            void (*release)(void *))
{
    const hd_spread everywhere = {{HD_UNDIVIDED, HD_UNDIVIDED},
                                  .everywhere = true,
                                  .local = hd_view_dense((void *)data, dtype, shape)};
    hd_source *source = hd_spread_source(&everywhere, shape);
    if (source && release) {
        ((memory_source *)source)->release = release;
        source->spread = NULL;
    } else if (release) {
        release((void *)data);
    }
    return source;
}

typedef struct memory_sink {
    hd_sink sink;
    hd_spread spread;
    hd_shape shape; /* that it expects; or else */
    size_t bytes;   /* the room for whatever comes */
} memory_sink;

static bool open_bytes(hd_sink *sink, const hd_sink_start *start, hd_error *error)
{
    const size_t bytes = ((memory_sink *)sink)->bytes;
    const size_t needed = (size_t)hd_shape_size(&start->shape) * hd_dtype_size(start->dtype);
    if (start->rank == 0 && needed > bytes)
        return hd_invalid(error, "an output of shape %s in %s needs %zu bytes, but has %zu",
                          hd_shape_text(&start->shape).text, hd_dtype_names[start->dtype], needed,
                          bytes);
    sink->spread->local = hd_view_dense(sink->spread->local.data, start->dtype, &start->shape);
    return true;
}

static bool open_shaped(hd_sink *sink, const hd_sink_start *start, hd_error *error)
{
    const hd_shape *shape = &((memory_sink *)sink)->shape;
    const hd_shape column = {2, {start->shape.dim[0], 1}};
    return hd_shape_equal(shape, &start->shape) ||
           (start->shape.ndim == 1 && hd_shape_equal(shape, &column)) ||
           hd_invalid(error, "an output has shape %s, but its layout has %s",
                      hd_shape_text(&start->shape).text, hd_shape_text(shape).text);
}

static bool already_there(hd_sink *sink, hd_error *error)
{
    (void)sink;
    (void)error;
    return true;
}

static void close_memory(hd_sink *sink)
{
    (void)sink;
}

static void destroy_sink(hd_sink *sink)
{
    free(sink->spread->ranks);
    free(sink);
}

hd_sink *hd_spread_sink(const hd_spread *spread, const hd_shape *shape)
{
    memory_sink *memory = malloc(sizeof *memory);
    if (!memory)
        return NULL;
    *memory = (memory_sink){.sink = {.spread = &memory->spread,
                                     .open = open_shaped,
                                     .finish = already_there,
                                     .publish = already_there,
                                     .close = close_memory,
                                     .destroy = destroy_sink},
                            .spread = *spread,
                            .shape = *shape};
    return &memory->sink;
}

hd_sink *hd_memory_sink(void *data, size_t bytes)
{
    const hd_spread on_root = {{HD_UNDIVIDED, HD_UNDIVIDED}, .is_output = true, .local.data = data};
    hd_sink *sink = hd_spread_sink(&on_root, &(hd_shape){0});
    if (sink) {
        sink->open = open_bytes;
        ((memory_sink *)sink)->bytes = data ? bytes : 0;
    }
    return sink;
}
