#include "io/csv_source.h"

#include <stdlib.h>
#include <string.h>

#include "io/format.h"

typedef struct sheet_source {
    hd_source source;
    hd_sheet *sheet;
    hd_pick picks[];
} sheet_source;

void hd_sheet_release(hd_sheet *sheet)
{
    if (sheet && --sheet->users == 0) {
        free(sheet->values.items);
        free(sheet);
    }
}

static bool read_box(hd_source *source, const hd_view *box, hd_error *error)
{
    (void)error;
    const sheet_source *from = (const sheet_source *)source;
    const bool is_matrix = box->shape.ndim == 2;
    const hd_pick *picks = from->picks + (is_matrix ? box->origin[1] : 0);
    const int64_t width = is_matrix ? box->shape.dim[1] : 1;
    for (int64_t row = 0; row < box->shape.dim[0]; row++) {
        const double *values =
            from->sheet->values.items + (size_t)(box->origin[0] + row) * from->sheet->width;
        void *out = hd_view_at(box, &row, 1);
        for (int64_t i = 0; i < width; i++)
            hd_element_set(out, box->dtype, i,
                           picks[i].is_constant ? picks[i].constant : values[picks[i].column]);
    }
    return true;
}

static void destroy(hd_source *source)
{
    hd_sheet_release(((sheet_source *)source)->sheet);
    free(source);
}

hd_source *hd_sheet_source(hd_sheet *sheet, const hd_pick *picks, const hd_shape *shape,
                           heddle_dtype dtype)
{
    const size_t bytes = (size_t)(shape->ndim == 2 ? shape->dim[1] : 1) * sizeof *picks;
    sheet_source *made = malloc(sizeof *made + bytes);
    if (!made)
        return NULL;
    made->source =
        (hd_source){.shape = *shape, .dtype = dtype, .read = read_box, .destroy = destroy};
    made->sheet = sheet;
    sheet->users++;
    memcpy(made->picks, picks, bytes);
    return &made->source;
}
