/* Numbers to and from decimal text: correctly rounded, and the same in every locale. */
#ifndef HD_IO_DECIMAL_H
#define HD_IO_DECIMAL_H

#include "heddle.h"

enum { HD_DECIMAL_SIZE = 32 };

/* Reads the number, "inf" or "nan" that starts the NUL-terminated `text`, with `mark` before its
 * fraction, and gives the place after it. NULL where there is none, or it overflows a double. */
const char *hd_decimal_scan(const char *text, char mark, double *value);

/* The same for a text that holds nothing else. */
static inline bool hd_decimal_parse(const char *text, char mark, double *value)
{
    const char *end = hd_decimal_scan(text, mark, value);
    return end && !*end;
}

/* Writes digits that read back as the same value of `dtype`, in at most HD_DECIMAL_SIZE
 * characters and with no NUL, and gives the place after them. */
char *hd_decimal_print(char *text, double value, heddle_dtype dtype);

/* The same for units / 10^places, with all of its at most 9 places. */
char *hd_fixed_print(char *text, uint64_t units, int places);

#endif
