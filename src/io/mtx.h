/* Matrix Market files. */
#ifndef HD_IO_MTX_H
#define HD_IO_MTX_H

#include "graph/endpoint.h"

bool hd_mtx_read(const char *path, int dtype, hd_source **source, hd_error *error);

#endif
