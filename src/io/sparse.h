/* A matrix that is kept as its entries, and made dense a box at a time. */
#ifndef HD_IO_SPARSE_H
#define HD_IO_SPARSE_H

#include "graph/endpoint.h"

typedef struct hd_entry {
    int64_t index; /* row * columns + column */
    double value;
} hd_entry;

/* Owns `entries`, from malloc(), from here on, also on failure. They may come in any order, and
 * those of one index are summed in the order given. */
bool hd_sparse_source(hd_entry *entries, size_t count, const hd_shape *shape, heddle_dtype dtype,
                      hd_source **source, hd_error *error);

#endif
