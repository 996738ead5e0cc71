#include "graph/endpoint.h"

#include <stdlib.h>

typedef struct memory_source {
    hd_source source;
    hd_view whole;
    void (*release)(void *);
} memory_source;

static bool read_memory(hd_source *source, const hd_view *box, hd_error *error)
{
    (void)error;
    hd_view_copy(box, &((memory_source *)source)->whole);
    return true;
}

static const void *lend_memory(const hd_source *source, const hd_view *box)
{
    const hd_view *whole = &((const memory_source *)source)->whole;
    for (int axis = 0; axis < box->shape.ndim; axis++)
        if (box->shape.dim[axis] > 1 && box->stride[axis] != whole->stride[axis])
            return NULL;
    return hd_view_at(whole, box->origin, box->shape.ndim);
}

static void destroy_source(hd_source *source)
{
    memory_source *memory = (memory_source *)source;
    if (memory->release)
        memory->release(memory->whole.data);
    free(memory);
}

hd_source *hd_memory_source(const void *data, heddle_dtype dtype, const hd_shape *shape,
                            void (*release)(void *))
{
    memory_source *memory = malloc(sizeof *memory);
    if (!memory) {
        if (release)
            release((void *)data);
        return NULL;
    }
    *memory = (memory_source){{.shape = *shape,
                               .dtype = dtype,
                               .in_memory = true,
                               .lend = lend_memory,
                               .read = read_memory,
                               .destroy = destroy_source},
                              hd_view_dense((void *)data, dtype, shape),
                              release};
    return &memory->source;
}

typedef struct memory_sink {
    hd_sink sink;
    hd_view whole;
    size_t bytes;
} memory_sink;

static bool open_memory(hd_sink *sink, const hd_sink_start *start, hd_error *error)
{
    memory_sink *memory = (memory_sink *)sink;
    const size_t needed = (size_t)hd_shape_size(&start->shape) * hd_dtype_size(start->dtype);
    if (start->rank == 0 && needed > memory->bytes)
        return hd_invalid(error, "an output of shape %s in %s needs %zu bytes, but has %zu",
                          hd_shape_text(&start->shape).text, hd_dtype_names[start->dtype], needed,
                          memory->bytes);
    memory->whole = hd_view_dense(memory->whole.data, start->dtype, &start->shape);
    return true;
}

static bool write_memory(hd_sink *sink, const hd_view *box, hd_error *error)
{
    (void)error;
    hd_view_copy(&((memory_sink *)sink)->whole, box);
    return true;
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
    free(sink);
}

hd_sink *hd_memory_sink(void *data, size_t bytes)
{
    memory_sink *memory = malloc(sizeof *memory);
    if (!memory)
        return NULL;
    *memory = (memory_sink){.sink = {.open = open_memory,
                                     .write = write_memory,
                                     .finish = already_there,
                                     .publish = already_there,
                                     .close = close_memory,
                                     .destroy = destroy_sink},
                            .whole.data = data,
                            .bytes = data ? bytes : 0};
    return &memory->sink;
}
