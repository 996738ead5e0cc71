#include "io/sparse.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "io/format.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

typedef struct sparse_source {
    hd_source source;
    hd_entry *entries; /* by index, with one for each */
    size_t count;
} sparse_source;

/* A radix sort: it is stable, so that duplicates sum alike everywhere. */
static bool sort_entries(sparse_source *sparse)
{
    hd_entry *spare = hd_table(sparse->count, sizeof *spare);
    if (!spare)
        return false;
    const int64_t size = hd_shape_size(&sparse->source.shape);
    for (int shift = 0; size >> shift; shift += RADIX_BITS) {
        hd_entry *from = sparse->entries;
        size_t starts[RADIX + 1] = {0};
        for (size_t i = 0; i < sparse->count; i++)
            starts[(from[i].index >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < RADIX; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < sparse->count; i++)
            spare[starts[(from[i].index >> shift) % RADIX]++] = from[i];
        sparse->entries = spare;
        spare = from;
    }
    free(spare);
    return true;
}

static void sum_duplicates(sparse_source *sparse)
{
    hd_entry *entries = sparse->entries;
    size_t kept = 0;
    for (size_t i = 0; i < sparse->count; i++) {
        if (kept > 0 && entries[kept - 1].index == entries[i].index)
            entries[kept - 1].value += entries[i].value;
        else
            entries[kept++] = entries[i];
    }
    sparse->count = kept;
}

static size_t first_from(const sparse_source *sparse, size_t low, int64_t index)
{
    for (size_t high = sparse->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (sparse->entries[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool read_box(hd_source *source, const hd_view *box, hd_error *error)
{
    (void)error;
    const sparse_source *sparse = (const sparse_source *)source;
    const int64_t width = box->shape.dim[1];
    size_t next = 0;
    for (int64_t row = 0; row < box->shape.dim[0]; row++) {
        void *out = hd_view_at(box, &row, 1);
        memset(out, 0, (size_t)width * hd_dtype_size(box->dtype));
        const int64_t start = (box->origin[0] + row) * source->shape.dim[1] + box->origin[1];
        for (next = first_from(sparse, next, start);
             next < sparse->count && sparse->entries[next].index < start + width; next++)
            hd_element_set(out, box->dtype, sparse->entries[next].index - start,
                           sparse->entries[next].value);
    }
    return true;
}

static void destroy(hd_source *source)
{
    free(((sparse_source *)source)->entries);
    free(source);
}

bool hd_sparse_source(hd_entry *entries, size_t count, const hd_shape *shape, heddle_dtype dtype,
                      hd_source **source, hd_error *error)
{
    sparse_source made = {
        {.shape = *shape, .dtype = dtype, .read = read_box, .destroy = destroy}, entries, count};
    sparse_source *sparse = sort_entries(&made) ? malloc(sizeof *sparse) : NULL;
    if (!sparse) {
        free(made.entries);
        return hd_out_of_memory(error);
    }
    sum_duplicates(&made);
    *sparse = made;
    *source = &sparse->source;
    return true;
}
