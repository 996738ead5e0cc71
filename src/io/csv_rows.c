#include "io/csv_rows.h"

#include <string.h>

enum { GROWTH_STEP = 64 << 10 };

static const char no_break_space[] = "\xc2\xa0";

/* The bytes of the space that starts or, with a `direction` of -1, ends a text; or 0. */
static size_t space_size(const char *text, size_t length, int direction)
{
    if (length == 0)
        return 0;
    const char edge = text[direction < 0 ? length - 1 : 0];
    if (edge == ' ' || edge == '\t')
        return 1;
    const size_t size = sizeof no_break_space - 1;
    if (length >= size &&
        memcmp(text + (direction < 0 ? length - size : 0), no_break_space, size) == 0)
        return size;
    return 0;
}

static void add_cell(void *data, size_t length, void *context)
{
    hd_rows *rows = context;
    const char *text = data;
    for (size_t size = 0; (size = space_size(text, length, 1)); length -= size)
        text += size;
    for (size_t size = 0; (size = space_size(text, length, -1));)
        length -= size;
    if (!hd_vector_push(&rows->offsets, rows->cells.count) ||
        !hd_vector_reserve(&rows->cells, length + 1)) {
        rows->out_of_memory = true;
        return;
    }
    char *cell = rows->cells.items + rows->cells.count;
    if (length)
        memcpy(cell, text, length);
    cell[length] = '\0';
    rows->cells.count += length + 1;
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

/* libcsv gets a line at a time, which tells where each row starts. */
static bool read_row(hd_rows *rows, hd_error *error)
{
    rows->cells.count = rows->offsets.count = 0;
    rows->row_ended = false;
    rows->row.start = rows->next;
    /* A stray quote, as in 5" pipe, is harmless within a line. Beyond, it would swallow rows. */
    bool ok = true;
    for (unsigned char options = CSV_REPALL_NL; ok && !rows->row_ended; options |= CSV_STRICT) {
        const char *line = rows->next;
        const size_t length = strcspn(line, "\r\n");
        const size_t ending = line[length] == '\r' && line[length + 1] == '\n' ? 2 : !!line[length];
        rows->next += length + ending;
        csv_set_opts(&rows->parser, options);
        ok = ending ? feed(rows, line, length + 1)
                    : feed(rows, line, length) && feed(rows, "\n", 1) && rows->row_ended;
    }
    if (rows->out_of_memory || csv_error(&rows->parser) > CSV_EPARSE)
        return hd_out_of_memory(error);
    return ok || hd_invalid(error, "a quoted cell is not closed properly");
}

/* A lone "" is how a table of one column shows an empty cell. */
static bool is_blank(const hd_rows *rows)
{
    return rows->cells.count == rows->offsets.count &&
           !(rows->offsets.count == 1 && *rows->row.start == '"');
}

bool hd_rows_next(hd_rows *rows, hd_error *error)
{
    for (rows->row = (hd_row){.start = rows->next}; *rows->next; rows->row.follows_blank = true) {
        if (!read_row(rows, error))
            return false;
        if (!is_blank(rows)) {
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
