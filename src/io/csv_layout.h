/* What the first rows tell about a table: its delimiter, its header, and where its data start. */
#ifndef HD_IO_CSV_LAYOUT_H
#define HD_IO_CSV_LAYOUT_H

#include "base/arena.h"
#include "io/content.h"
#include "io/csv.h"
#include "io/csv_rows.h"

typedef struct hd_layout {
    char delimiter;
    size_t width;
    hd_row header;    /* with no cells where there is none */
    const char *data; /* in the file's text */
} hd_layout;

/* The header's cells live in `arena`. */
bool hd_layout_find(const hd_content *content, const hd_csv_request *request, hd_arena *arena,
                    hd_layout *layout, hd_error *error);

#endif
