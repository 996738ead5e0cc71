#include "io/format.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/pages.h"
#include "io/csv.h"
#include "io/files.h"
#include "io/mtx.h"
#include "io/npy.h"
#include "io/print.h"

static const hd_format formats[] = {
    {".npy", .read = hd_npy_read, .print = hd_npy_print},
    {".mtx", .is_text = true, .read = hd_mtx_read, .print = hd_mtx_print},
    {".csv", .is_table = true, .is_text = true, .read = hd_csv_read_all, .print = hd_csv_print},
    {".tsv", .is_table = true, .is_text = true, .read = hd_csv_read_all, .print = hd_tsv_print},
};

bool hd_format_of(const char *path, const hd_format **format, hd_error *error)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < HD_COUNT(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0) {
            *format = &formats[i];
            return true;
        }
    return hd_invalid(error, "%s: unknown format; the extension must be .npy, .mtx, .csv or .tsv",
                      path);
}

bool hd_file_source(const char *path, hd_source **source, hd_error *error)
{
    const hd_format *format = NULL;
    return hd_format_of(path, &format, error) && format->read(path, HD_OWN_DTYPE, source, error);
}

bool hd_values_source(double *values, const hd_shape *shape, int dtype, hd_source **source,
                      hd_error *error)
{
    hd_view array = hd_view_dense(values, HEDDLE_F64, shape);
    if (hd_dtype_or(dtype, HEDDLE_F64) != HEDDLE_F64) {
        const hd_view wide = array;
        array.dtype = (heddle_dtype)dtype;
        array.data = hd_table((size_t)hd_shape_size(shape), hd_dtype_size(array.dtype));
        if (array.data)
            hd_view_copy(&array, &wide);
        free(values);
    }
    hd_source *made = array.data ? hd_memory_source(array.data, array.dtype, shape, free) : NULL;
    if (!made)
        return hd_out_of_memory(error);
    *source = made;
    return true;
}
