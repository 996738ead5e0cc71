/* Whole row-major arrays of at most two dimensions, as text. A vector is a column. */
#ifndef HD_IO_PRINT_H
#define HD_IO_PRINT_H

#include <stdio.h>

#include "base/view.h"

void hd_csv_print(FILE *file, const hd_view *array);
void hd_tsv_print(FILE *file, const hd_view *array);
void hd_mtx_print(FILE *file, const hd_view *array);

#endif
