#include "io/csv_rows.h"

#include <string.h>

#include "io/content.h"

enum { GROWTH_STEP = 64 << 10 };

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_no_break_space(const char *text)
{
    return text[0] == '\xc2' && text[1] == '\xa0';
}

/* Trims and lists the cell that lies from `start` to `end` within rows->cells. */
static inline void list_cell(hd_rows *rows, char *start, char *end)
{
    *end = '\0';
    while (is_space(*start) || is_no_break_space(start))
        start += is_space(*start) ? 1 : 2;
    while (end > start && (is_space(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
        end -= is_space(end[-1]) ? 1 : 2;
    *end = '\0';
    rows->has_content |= end > start;
    rows->out_of_memory |= !hd_vector_push(&rows->offsets, (size_t)(start - rows->cells.items));
}

/* Appends a text and one more byte to rows->cells. NULL when out of memory. */
static char *keep(hd_rows *rows, const char *text, size_t length)
{
    if (!hd_vector_reserve(&rows->cells, length + 1)) {
        rows->out_of_memory = true;
        return NULL;
    }
    char *copy = rows->cells.items + rows->cells.count;
    rows->cells.count += length + 1;
    return length ? memcpy(copy, text, length) : copy;
}

static void add_cell(void *text, size_t length, void *context)
{
    char *cell = keep(context, text, length);
    if (cell)
        list_cell(context, cell, cell + length);
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((hd_rows *)context)->row_ended = true;
}

void hd_rows_open(hd_rows *rows, const char *text, char delimiter)
{
    *rows = (hd_rows){.next = text};
    csv_init(&rows->parser, 0);
    csv_set_delim(&rows->parser, (unsigned char)delimiter);
    csv_set_blk_size(&rows->parser, GROWTH_STEP);
}

static bool feed(hd_rows *rows, const char *text, size_t length)
{
    return csv_parse(&rows->parser, text, length, add_cell, end_row, rows) == length;
}

/* libcsv gets a line at a time, which tells where each row ends. */
static bool read_quoted_row(hd_rows *rows)
{
    rows->row_ended = false;
    /* A stray quote, as in 5" pipe, is harmless within a line. Beyond, it would swallow rows. */
    bool ok = true;
    for (unsigned char options = CSV_REPALL_NL; ok && !rows->row_ended; options |= CSV_STRICT) {
        const char *line = rows->next;
        const size_t length = strcspn(line, "\r\n");
        rows->next = hd_past_line_end(line + length);
        csv_set_opts(&rows->parser, options);
        ok = line[length] ? feed(rows, line, length + 1)
                          : feed(rows, line, length) && feed(rows, "\n", 1) && rows->row_ended;
    }
    rows->out_of_memory |= csv_error(&rows->parser) > CSV_EPARSE;
    /* A lone "" is how a table of one column shows an empty cell. */
    rows->has_content |= rows->offsets.count == 1;
    return ok;
}

/* A line without quotes needs only cutting, which takes a fraction of libcsv's time. */
static void read_plain_row(hd_rows *rows, size_t length)
{
    const int delimiter = csv_get_delim(&rows->parser);
    char *cell = keep(rows, rows->next, length);
    rows->next = hd_past_line_end(rows->next + length);
    if (!cell)
        return;
    char *line_end = cell + length;
    for (char *end = NULL; (end = memchr(cell, delimiter, (size_t)(line_end - cell)));
         cell = end + 1)
        list_cell(rows, cell, end);
    list_cell(rows, cell, line_end);
}

static bool read_row(hd_rows *rows, hd_error *error)
{
    rows->cells.count = rows->offsets.count = 0;
    rows->has_content = false;
    rows->row.start = rows->next;
    const size_t length = strcspn(rows->next, "\r\n\"");
    bool ok = true;
    if (rows->next[length] == '"')
        ok = read_quoted_row(rows);
    else
        read_plain_row(rows, length);
    if (rows->out_of_memory)
        return hd_out_of_memory(error);
    return ok || hd_invalid(error, "a quoted cell is not closed properly");
}

bool hd_rows_next(hd_rows *rows, hd_error *error)
{
    for (rows->row = (hd_row){.start = rows->next}; *rows->next; rows->row.follows_blank = true) {
        if (!read_row(rows, error))
            return false;
        if (rows->has_content) {
            rows->row.count = rows->offsets.count;
            rows->row.cells = rows->cells.items;
            rows->row.offsets = rows->offsets.items;
            break;
        }
    }
    return true;
}

void hd_rows_close(hd_rows *rows)
{
    csv_free(&rows->parser);
    free(rows->cells.items);
    free(rows->offsets.items);
}
