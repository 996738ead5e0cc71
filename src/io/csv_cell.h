/* What one cell of a table means. */
#ifndef HD_IO_CSV_CELL_H
#define HD_IO_CSV_CELL_H

#include <stdbool.h>

typedef struct hd_cell {
    double value; /* NaN unless it is a number */
    enum { HD_CELL_NUMBER, HD_CELL_MISSING, HD_CELL_TEXT } kind;
    char mark;     /* where none was given: the decimal mark that the value rests on, if any */
    bool doubtful; /* as 1.234 is: that mark could also separate thousands */
} hd_cell;

/* `mark` is '.' or ',', or 0 where it is not known yet. */
hd_cell hd_cell_read(const char *text, char mark);

static inline bool hd_cell_is_text(const char *text)
{
    return hd_cell_read(text, 0).kind == HD_CELL_TEXT;
}

static inline char hd_other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

#endif
