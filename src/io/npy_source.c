/* Reads boxes of a .npy file. Each read opens the file anew, so a job may have any number. */
#include "io/npy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "io/content.h"
#include "io/format.h"
#include "io/runs.h"

enum {
    WINDOW_SIZE = 64 << 10,
    SLAB_ELEMENTS = 64 << 10,
    THINNEST_SLAB = 16,  /* so that it fills whole cache lines of the box */
    CHEAP_GAP = 2 << 10, /* reading this many unwanted bytes costs less than a system call */
    BATCH = 512          /* elements that are decoded at a time */
};

typedef struct npy_source {
    hd_source source;
    hd_npy_header header;
    struct stat status;
    char *path; /* absolute, in case the working directory changes */
} npy_source;

/* One read's buffer on the file. */
typedef struct file_window {
    const npy_source *npy;
    int file;
    int64_t start, end; /* the part of the file that `bytes` holds */
    unsigned char *bytes;
} file_window;

static void swap_bytes(unsigned char *bytes, size_t count, size_t size)
{
    for (unsigned char *element = bytes; element < bytes + count * size; element += size) {
        if (size == sizeof(uint64_t)) {
            uint64_t word = 0;
            memcpy(&word, element, sizeof word);
            word = __builtin_bswap64(word);
            memcpy(element, &word, sizeof word);
            continue;
        }
        for (size_t i = 0; i < size / 2; i++) {
            const unsigned char first = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = first;
        }
    }
}

static heddle_dtype own_dtype(const hd_npy_type *type)
{
    if (type->kind != 'f' || type->size > sizeof(float))
        return HEDDLE_F64;
    return type->size == sizeof(float) ? HEDDLE_F32 : HEDDLE_F16;
}

static bool is_native(const npy_source *npy)
{
    const hd_npy_type *type = npy->header.type;
    return type->kind == 'f' && type->size <= sizeof(double) &&
           npy->source.dtype == own_dtype(type);
}

static void convert(const npy_source *npy, unsigned char *bytes, size_t count, void *out)
{
    const hd_npy_type *type = npy->header.type;
    if (npy->header.swapped)
        swap_bytes(bytes, count, type->size);
    if (is_native(npy)) {
        memcpy(out, bytes, count * type->size);
    } else if (npy->source.dtype == HEDDLE_F64) {
        type->decode(bytes, count, out);
    } else {
        double values[BATCH];
        type->decode(bytes, count, values);
        hd_convert(out, npy->source.dtype, values, HEDDLE_F64, (int64_t)count);
    }
}

/* Converts the `count` elements at `offset`, and reads ahead no further than `limit`. */
static bool read_through(file_window *window, int64_t offset, int64_t count, int64_t limit,
                         char *out)
{
    const npy_source *npy = window->npy;
    const int64_t size = (int64_t)npy->header.type->size;
    while (count > 0) {
        if (offset >= window->end) {
            window->start = offset;
            window->end = HD_MIN(offset + WINDOW_SIZE / size * size, limit);
            if (!hd_read_at(window->file, window->bytes, (size_t)(window->end - offset), offset))
                return false;
        }
        const int64_t held = (window->end - offset) / size;
        const int64_t batch = HD_MIN(HD_MIN(count, BATCH), held);
        convert(npy, window->bytes + (offset - window->start), (size_t)batch, out);
        out += (size_t)batch * hd_dtype_size(npy->source.dtype);
        offset += batch * size;
        count -= batch;
    }
    return true;
}

/* Fills a dense `box` of the row-major `array` that the file holds. */
static bool read_runs(const npy_source *npy, int file, const hd_shape *array, const hd_view *box)
{
    const int64_t size = (int64_t)npy->header.type->size;
    const int64_t array_end = npy->header.size + hd_shape_size(array) * size;
    hd_runs runs = hd_runs_of(array, box);
    const bool read_gaps = runs.step && (runs.step - runs.length) * size <= CHEAP_GAP;
    const bool direct = is_native(npy) && !npy->header.swapped && !read_gaps;
    file_window window = {.npy = npy, .file = file, .bytes = direct ? NULL : malloc(WINDOW_SIZE)};
    bool ok = direct || window.bytes;
    char *out = box->data;
    for (bool more = ok; more; more = ok && hd_runs_next(&runs)) {
        const int64_t offset = npy->header.size + runs.start * size;
        const int64_t limit = read_gaps ? array_end : offset + runs.length * size;
        ok = direct ? hd_read_at(file, out, (size_t)(runs.length * size), offset)
                    : read_through(&window, offset, runs.length, limit, out);
        out += (size_t)runs.length * hd_dtype_size(box->dtype);
    }
    free(window.bytes);
    return ok;
}

static hd_view transposed(const hd_view *view)
{
    hd_view result = *view;
    for (int axis = 0, mirror = view->shape.ndim - 1; mirror >= 0; axis++, mirror--) {
        result.shape.dim[axis] = view->shape.dim[mirror];
        result.stride[axis] = view->stride[mirror];
        result.origin[axis] = view->origin[mirror];
    }
    return result;
}

/* A file in Fortran order holds the transposed array in row-major order. It is turned round in
 * slabs that stay in the cache. */
static bool read_transposed(const npy_source *npy, int file, const hd_view *box)
{
    const hd_view array = transposed(&(hd_view){.shape = npy->source.shape});
    const hd_view wanted = transposed(box);
    hd_view slab = hd_view_dense(NULL, box->dtype, &wanted.shape);
    memcpy(slab.origin, wanted.origin, sizeof slab.origin);
    const int64_t fitting = HD_MAX(SLAB_ELEMENTS / slab.stride[0], THINNEST_SLAB);
    const int64_t thickness = HD_MIN(fitting, wanted.shape.dim[0]);
    slab.data = malloc((size_t)(thickness * slab.stride[0]) * hd_dtype_size(box->dtype));
    bool ok = slab.data;
    for (int64_t done = 0; ok && done < wanted.shape.dim[0]; done += thickness) {
        slab.origin[0] = wanted.origin[0] + done;
        slab.shape.dim[0] = HD_MIN(thickness, wanted.shape.dim[0] - done);
        ok = read_runs(npy, file, &array.shape, &slab);
        const hd_view turned = transposed(&slab);
        if (ok)
            hd_view_copy(box, &turned);
    }
    free(slab.data);
    return ok;
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool read_box(hd_source *source, const hd_view *box, hd_error *error)
{
    const npy_source *npy = (const npy_source *)source;
    if (hd_shape_size(&box->shape) == 0)
        return true;
    int file = -1;
    struct stat status;
    if (!hd_open_input(npy->path, &file, &status, error))
        return false;
    bool ok = is_same_version(&status, &npy->status) ||
              hd_invalid(error, "%s has changed since the job was loaded", npy->path);
    const bool is_transposed = npy->header.fortran_order && source->shape.ndim > 1;
    if (ok && !(is_transposed ? read_transposed(npy, file, box)
                              : read_runs(npy, file, &source->shape, box)))
        ok = hd_fail(error, "cannot read %s: %s", npy->path, strerror(errno));
    close(file);
    return ok;
}

static void destroy(hd_source *source)
{
    free(((npy_source *)source)->path);
    free(source);
}

bool hd_npy_read(const char *path, int dtype, hd_source **source, hd_error *error)
{
    npy_source made = {.source = {.read = read_box, .destroy = destroy}};
    int file = -1;
    if (!hd_open_input(path, &file, &made.status, error))
        return false;
    const bool ok = hd_npy_header_read(file, made.status.st_size, &made.header, error);
    close(file);
    if (!ok)
        return hd_fail_in(error, "%s", path);
    made.source.dtype = hd_dtype_or(dtype, own_dtype(made.header.type));
    made.source.shape = made.header.shape;
    made.path = realpath(path, NULL);
    npy_source *npy = made.path ? malloc(sizeof *npy) : NULL;
    if (!npy) {
        free(made.path);
        return hd_fail(error, "cannot read %s: %s", path, strerror(errno));
    }
    *npy = made;
    *source = &npy->source;
    return true;
}
