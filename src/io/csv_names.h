/* Finds the columns that a job names. */
#ifndef HD_IO_CSV_NAMES_H
#define HD_IO_CSV_NAMES_H

#include "io/csv.h"
#include "io/csv_rows.h"

enum { HD_MOST_CLUES = 8 };

/* Some of the names that the job asks for, which give the header away. */
typedef struct hd_clues {
    const char *names[HD_MOST_CLUES];
    size_t count;
    bool wants_names; /* also where none of them makes a clue */
} hd_clues;

hd_clues hd_clues_of(const hd_csv_request *request);

/* How many of the names `row` holds. */
size_t hd_clues_in(const hd_row *row, const hd_clues *clues);

/* The place, among `width` columns, of the one that `name` stands for. */
bool hd_column_find(const hd_row *header, size_t width, const char *name, size_t *column,
                    hd_error *error);

#endif
