/* Output files. Every rank writes its own tiles of a large .npy; all else gathers on rank 0.
 * No descriptor stays open between calls, so a job may have any number of outputs. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pages.h"
#include "io/content.h"
#include "io/draft.h"
#include "io/files.h"
#include "io/format.h"
#include "io/npy.h"
#include "io/runs.h"

enum { LARGEST_GATHERED = 4 << 20 };

typedef struct file_sink {
    hd_sink sink;
    const hd_format *format;
    hd_draft draft;
    hd_view array;         /* has data only where the tiles gather */
    int64_t preamble_size; /* of a parallel file */
    char path[];
} file_sink;

static size_t size_in_bytes(const hd_shape *shape, heddle_dtype dtype)
{
    return (size_t)hd_shape_size(shape) * hd_dtype_size(dtype);
}

/* Opens the temporary for one call of `action`, which sets errno when it fails. */
static bool update(const file_sink *out, bool (*action)(const file_sink *, int, const hd_view *),
                   const hd_view *box, hd_error *error)
{
    const int file = open(out->draft.temporary, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return hd_draft_fail(&out->draft, error);
    const bool ok = action(out, file, box) || hd_draft_fail(&out->draft, error);
    /* A network file system may report a full disk only now. */
    const bool closed = close(file) == 0;
    return ok && (closed || hd_draft_fail(&out->draft, error));
}

/* Reserves the room where the file system can, so that a full disk shows before the work. */
static bool lay_out(const file_sink *out, int file, const hd_view *array)
{
    const hd_npy_preamble preamble = hd_npy_preamble_of(&array->shape, array->dtype);
    const off_t size = out->preamble_size + (off_t)size_in_bytes(&array->shape, array->dtype);
    if (fallocate(file, 0, 0, size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || ftruncate(file, size) != 0))
        return false;
    return hd_write_at(file, preamble.bytes, preamble.size, 0);
}

static bool open_parallel(file_sink *out, int rank, hd_error *error)
{
    out->preamble_size = (int64_t)hd_npy_preamble_of(&out->array.shape, out->array.dtype).size;
    if (rank == 0)
        return hd_draft_create(&out->draft, error) && update(out, lay_out, &out->array, error);
    if (access(out->draft.temporary, W_OK) != 0)
        return hd_invalid(error,
                          "cannot write %s: rank %d does not see the file that rank 0 made (%s); "
                          "the folder must be shared by all nodes",
                          out->path, rank, strerror(errno));
    return true;
}

static bool open_sink(hd_sink *sink, const hd_sink_start *start, hd_error *error)
{
    file_sink *out = (file_sink *)sink;
    sink->is_published = false;
    if (out->format->is_text && start->shape.ndim > 2)
        return hd_invalid(error,
                          "cannot write %s: the format holds at most 2 dimensions, and the shape "
                          "is %s; use .npy",
                          out->path, hd_shape_text(&start->shape).text);
    /* NumPy has no bf16 or f8e4m3. */
    const heddle_dtype dtype =
        start->dtype == HEDDLE_F16 ? HEDDLE_F16 : hd_dtype_widened(start->dtype);
    const size_t bytes = size_in_bytes(&start->shape, dtype);
    out->array = hd_view_dense(NULL, dtype, &start->shape);
    sink->parallel = !out->format->is_text && bytes > LARGEST_GATHERED;
    if (start->is_trial)
        return true;
    if (!hd_draft_name(&out->draft, out->path, start->run_token, error))
        return false;
    if (sink->parallel)
        return open_parallel(out, start->rank, error);
    if (start->rank != 0)
        return true;
    if (!hd_draft_probe(&out->draft, error))
        return false;
    out->array.data = hd_table(bytes, 1);
    return out->array.data ||
           hd_fail(error, "out of memory: gathering %s takes %s; a .npy is written tile by tile",
                   out->path, hd_bytes_text(bytes).text);
}

static bool write_runs(const file_sink *out, int file, const hd_view *box)
{
    const size_t size = hd_dtype_size(box->dtype);
    hd_runs runs = hd_runs_of(&out->array.shape, box);
    const size_t bytes = (size_t)runs.length * size;
    const char *data = box->data;
    do {
        if (!hd_write_at(file, data, bytes, out->preamble_size + runs.start * (int64_t)size))
            return false;
        data += bytes;
    } while (hd_runs_next(&runs));
    return true;
}

static bool write_box(hd_sink *sink, const hd_view *box, hd_error *error)
{
    const file_sink *out = (const file_sink *)sink;
    if (!sink->parallel || hd_shape_size(&box->shape) == 0) {
        hd_view_copy(&out->array, box);
        return true;
    }
    hd_view dense = hd_view_dense(NULL, out->array.dtype, &box->shape);
    if (box->dtype == dense.dtype &&
        memcmp(box->stride, dense.stride, (size_t)box->shape.ndim * sizeof *box->stride) == 0)
        return update(out, write_runs, box, error);
    memcpy(dense.origin, box->origin, sizeof dense.origin);
    dense.data = malloc(size_in_bytes(&dense.shape, dense.dtype));
    if (!dense.data)
        return hd_out_of_memory(error);
    hd_view_copy(&dense, box);
    const bool ok = update(out, write_runs, &dense, error);
    free(dense.data);
    return ok;
}

static bool print_gathered(FILE *file, void *context, hd_error *error)
{
    (void)error;
    const file_sink *out = context;
    out->format->print(file, &out->array);
    return true;
}

static bool finish(hd_sink *sink, hd_error *error)
{
    file_sink *out = (file_sink *)sink;
    return !out->array.data || hd_draft_print(&out->draft, print_gathered, out, error);
}

static bool publish(hd_sink *sink, hd_error *error)
{
    file_sink *out = (file_sink *)sink;
    if (hd_is_shown(&out->array.shape)) {
        const hd_view shown = hd_view_dense(sink->shown, HEDDLE_F64, &out->array.shape);
        hd_view_copy(&shown, &out->array);
    }
    return sink->is_published = hd_draft_publish(&out->draft, error);
}

static void close_sink(hd_sink *sink)
{
    file_sink *out = (file_sink *)sink;
    hd_draft_discard(&out->draft);
    free(out->array.data);
    out->array.data = NULL;
}

static void destroy(hd_sink *sink)
{
    close_sink(sink);
    free(sink);
}

bool hd_file_sink(const char *path, hd_sink **sink, hd_error *error)
{
    const hd_format *format = NULL;
    if (!hd_format_of(path, &format, error))
        return false;
    const size_t path_size = strlen(path) + 1;
    file_sink *out = calloc(1, sizeof *out + path_size);
    if (!out)
        return hd_out_of_memory(error);
    out->format = format;
    out->sink = (hd_sink){.path = memcpy(out->path, path, path_size),
                          .open = open_sink,
                          .write = write_box,
                          .finish = finish,
                          .publish = publish,
                          .close = close_sink,
                          .destroy = destroy};
    *sink = &out->sink;
    return true;
}
