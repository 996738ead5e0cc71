/* The inputs that read one table share its numbers, and each picks its columns from them. */
#ifndef HD_IO_CSV_SOURCE_H
#define HD_IO_CSV_SOURCE_H

#include "base/vector.h"
#include "graph/endpoint.h"

typedef struct hd_sheet {
    size_t users;
    size_t width;
    HD_VECTOR(double) values; /* row by row */
} hd_sheet;

/* Frees a sheet from malloc() along with its last user. Accepts NULL. */
void hd_sheet_release(hd_sheet *sheet);

typedef struct hd_pick {
    bool is_constant;
    double constant;
    size_t column; /* of the sheet */
} hd_pick;

/* A vector has one pick, and a matrix one for each column. NULL when out of memory. */
hd_source *hd_sheet_source(hd_sheet *sheet, const hd_pick *picks, const hd_shape *shape,
                           heddle_dtype dtype);

#endif
