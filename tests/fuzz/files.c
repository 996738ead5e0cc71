/* Writes each input to $FUZZ_FILE, whose extension picks the reader, and reads it from there. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "io/files.h"
#include "io/job.h"

enum { EDGE = 3 };

/* The last corner is where a wrong size would lead out of bounds. */
static void read_corner(hd_source *source)
{
    hd_shape shape = source->shape;
    for (int axis = 0; axis < shape.ndim; axis++)
        shape.dim[axis] = HD_MIN(shape.dim[axis], EDGE);
    const size_t bytes = (size_t)hd_shape_size(&shape) * hd_dtype_size(source->dtype);
    if (bytes == 0)
        return;
    hd_view box = hd_view_dense(malloc(bytes), source->dtype, &shape);
    for (int axis = 0; axis < shape.ndim; axis++)
        box.origin[axis] = source->shape.dim[axis] - shape.dim[axis];
    hd_error error;
    const bool ok = source->read(source, &box, &error);
    assert(ok);
    free(box.data);
}

static bool read_array(const char *path, hd_error *error)
{
    hd_source *source = NULL;
    if (!hd_file_source(path, &source, error))
        return false;
    read_corner(source);
    source->destroy(source);
    return true;
}

static bool read_job(const char *path, hd_error *error)
{
    hd_graph graph = {0};
    hd_job_facts facts = {0};
    const bool ok = hd_job_load(path, NULL, &graph, &facts, error);
    for (size_t i = 0; i < graph.kernels.count; i++)
        if (graph.kernels.items[i].source)
            read_corner(graph.kernels.items[i].source);
    hd_graph_clear(&graph);
    hd_job_facts_clear(&facts);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = getenv("FUZZ_FILE");
    assert(path);
    /* Truncating the last one instead would make ext4 wait for the disk. */
    remove(path);
    FILE *file = fopen(path, "w");
    const bool written = file && fwrite(data, 1, size, file) == size && fclose(file) == 0;
    assert(written);

    hd_error error = {0};
    if (!(strstr(path, ".json") ? read_job(path, &error) : read_array(path, &error)))
        assert(error.status == HEDDLE_INVALID && strstr(error.message, path));
    return 0;
}
