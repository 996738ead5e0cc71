/* The formats of array files, and the reader and writer of each. */
#ifndef HD_IO_FORMAT_H
#define HD_IO_FORMAT_H

#include <stdio.h>

#include "graph/endpoint.h"

/* In place of a heddle_dtype: the file's own where it has one, and else f64. */
enum { HD_OWN_DTYPE = -1 };

typedef struct hd_format {
    const char *extension;
    bool is_table; /* its inputs can choose columns */
    bool is_text;  /* it holds at most two dimensions, and is written from start to end */
    bool (*read)(const char *path, int dtype, hd_source **source, hd_error *error);
    /* Prints a whole row-major array. A failure shows in ferror(). */
    void (*print)(FILE *file, const hd_view *array);
} hd_format;

bool hd_format_of(const char *path, const hd_format **format, hd_error *error);

static inline heddle_dtype hd_dtype_or(int dtype, heddle_dtype own)
{
    return dtype == HD_OWN_DTYPE ? own : (heddle_dtype)dtype;
}

/* A source over row-major `values` from malloc(), which it owns from here on, also on failure. */
bool hd_values_source(double *values, const hd_shape *shape, int dtype, hd_source **source,
                      hd_error *error);

#endif
