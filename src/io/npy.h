/* NumPy's .npy files. */
#ifndef HD_IO_NPY_H
#define HD_IO_NPY_H

#include <stdio.h>

#include "graph/endpoint.h"

/* How a file stores its elements. */
typedef struct hd_npy_type {
    char kind; /* NumPy's letter */
    size_t size;
    void (*decode)(const unsigned char *bytes, size_t count, double *values);
} hd_npy_type;

/* NULL for a type that is not real, integer or boolean. */
const hd_npy_type *hd_npy_type_find(char kind, int64_t size);

typedef struct hd_npy_header {
    const hd_npy_type *type;
    bool swapped; /* its byte order is not this machine's */
    bool fortran_order;
    hd_shape shape;
    int64_t size; /* in bytes: where the elements start */
} hd_npy_header;

/* Also checks that the file, of `file_size` bytes, holds every element. */
bool hd_npy_header_read(int file, int64_t file_size, hd_npy_header *header, hd_error *error);

typedef struct hd_npy_preamble {
    char bytes[256];
    size_t size;
} hd_npy_preamble;

/* What comes before the elements of a row-major array. */
hd_npy_preamble hd_npy_preamble_of(const hd_shape *shape, heddle_dtype dtype);

/* Reads only the header: the source reads each box from the file as it is asked for. */
bool hd_npy_read(const char *path, int dtype, hd_source **source, hd_error *error);

void hd_npy_print(FILE *file, const hd_view *array);

#endif
