#include "io/print.h"

#include <inttypes.h>

#include "io/decimal.h"

enum { BUFFER_SIZE = 32 << 10 };

static hd_view as_matrix(const hd_view *array)
{
    hd_shape shape = {2, {1, 1}};
    for (int axis = 0; axis < array->shape.ndim; axis++)
        shape.dim[axis] = array->shape.dim[axis];
    return hd_view_dense(array->data, array->dtype, &shape);
}

static void print_rows(FILE *file, const hd_view *matrix, char delimiter)
{
    if (hd_shape_size(&matrix->shape) == 0)
        return;
    char buffer[BUFFER_SIZE + HD_DECIMAL_SIZE + 1];
    char *end = buffer;
    int64_t index[HEDDLE_MAX_DIMS] = {0};
    for (bool more = true; more;) {
        const double value = hd_element(hd_view_at(matrix, index, 2), matrix->dtype, 0);
        end = hd_decimal_print(end, value, hd_dtype_widened(matrix->dtype));
        more = hd_index_next(index, &matrix->shape, 2);
        *end++ = (char)(index[1] == 0 ? '\n' : delimiter);
        if (!more || end >= buffer + BUFFER_SIZE) {
            more &= fwrite(buffer, (size_t)(end - buffer), 1, file) == 1;
            end = buffer;
        }
    }
}

void hd_csv_print(FILE *file, const hd_view *array)
{
    const hd_view matrix = as_matrix(array);
    print_rows(file, &matrix, ',');
}

void hd_tsv_print(FILE *file, const hd_view *array)
{
    const hd_view matrix = as_matrix(array);
    print_rows(file, &matrix, '\t');
}

void hd_mtx_print(FILE *file, const hd_view *array)
{
    const hd_shape shape = as_matrix(array).shape;
    (void)fprintf(file, "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n",
                  shape.dim[0], shape.dim[1]);
    const hd_view transposed = {.data = array->data,
                                .dtype = array->dtype,
                                .shape = {2, {shape.dim[1], shape.dim[0]}},
                                .stride = {1, shape.dim[1]}};
    print_rows(file, &transposed, '\n');
}
