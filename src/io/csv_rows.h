/* The rows of a table, one at a time. */
#ifndef HD_IO_CSV_ROWS_H
#define HD_IO_CSV_ROWS_H

#include <csv.h>

#include "base/error.h"
#include "base/vector.h"

typedef struct hd_row {
    const char *start; /* in the file's text */
    bool follows_blank;
    size_t count;
    const char *cells; /* unquoted and trimmed, each with its NUL */
    const size_t *offsets;
} hd_row;

static inline const char *hd_row_cell(const hd_row *row, size_t column)
{
    return column < row->count ? row->cells + row->offsets[column] : "";
}

typedef struct hd_rows {
    hd_row row; /* valid until the next; it has no cells at the end of the text */
    const char *next;
    struct csv_parser parser;
    HD_VECTOR(char) cells;
    HD_VECTOR(size_t) offsets;
    bool row_ended, has_content, out_of_memory;
} hd_rows;

void hd_rows_open(hd_rows *rows, const char *text, char delimiter);

/* Skips blank rows. After a failure, row.start tells where it lies. */
bool hd_rows_next(hd_rows *rows, hd_error *error);
void hd_rows_close(hd_rows *rows);

#endif
