#include "io/csv_cell.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "io/decimal.h"

enum { LONGEST_RESPELT = 80, GROUP = 3 };

static const char digits[] = "0123456789";
static const char minus_sign[] = "\xe2\x88\x92";

static size_t separator_size(const char *text, char mark)
{
    /* Apostrophes, no-break spaces and thin spaces, as spreadsheets use them. */
    static const char *const separators[] = {"'", "\xe2\x80\x99", "\xc2\xa0", "\xe2\x80\xaf",
                                             "\xe2\x80\x89"};
    for (size_t i = 0; i < HD_COUNT(separators); i++)
        if (strncmp(text, separators[i], strlen(separators[i])) == 0)
            return strlen(separators[i]);
    return *text == hd_other_mark(mark);
}

/* Reads a number that may have separators between its thousands, or a typographic minus. */
static bool parse_formatted(const char *text, char mark, double *value)
{
    char plain[LONGEST_RESPELT];
    if (strlen(text) >= sizeof plain)
        return false;
    char *end = plain;
    if (strncmp(text, minus_sign, strlen(minus_sign)) == 0) {
        *end++ = '-';
        text += strlen(minus_sign);
    } else if (*text == '-' || *text == '+') {
        *end++ = *text++;
    }
    size_t count = strspn(text, digits);
    const bool may_group = count >= 1 && count <= GROUP && *text != '0';
    for (size_t size = 0; may_group && (size = separator_size(text + count, mark)); count = GROUP) {
        end = mempcpy(end, text, count);
        text += count + size;
        if (strspn(text, digits) != GROUP)
            return false;
    }
    memcpy(end, text, strlen(text) + 1);
    return hd_decimal_parse(plain, mark, value);
}

static bool parse(const char *text, char mark, double *value)
{
    return hd_decimal_parse(text, mark, value) || parse_formatted(text, mark, value);
}

static bool parse_with_either_mark(const char *text, hd_cell *cell)
{
    if (!strpbrk(text, ".,"))
        return parse(text, '.', &cell->value);
    double with_comma = 0;
    const bool point_fits = parse(text, '.', &cell->value);
    const bool comma_fits = parse(text, ',', &with_comma);
    cell->doubtful = point_fits && comma_fits;
    cell->mark = (char)((cell->doubtful ? strchr(text, '.') != NULL : point_fits) ? '.' : ',');
    if (cell->mark == ',')
        cell->value = with_comma;
    return point_fits || comma_fits;
}

static hd_cell read_word(const char *text)
{
    static const char *const missing[] = {"", "NA", "N/A", "#N/A", "NULL"};
    for (size_t i = 0; i < HD_COUNT(missing); i++)
        if (strcasecmp(text, missing[i]) == 0)
            return (hd_cell){.value = NAN, .kind = HD_CELL_MISSING};
    const bool is_true = strcasecmp(text, "true") == 0;
    if (is_true || strcasecmp(text, "false") == 0)
        return (hd_cell){.value = is_true, .kind = HD_CELL_NUMBER};
    return (hd_cell){.value = NAN, .kind = HD_CELL_TEXT};
}

hd_cell hd_cell_read(const char *text, char mark)
{
    hd_cell cell = {.kind = HD_CELL_NUMBER};
    if (!(mark ? parse(text, mark, &cell.value) : parse_with_either_mark(text, &cell)))
        return read_word(text);
    if (isnan(cell.value))
        cell.kind = HD_CELL_MISSING;
    return cell;
}
