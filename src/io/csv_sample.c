#include "io/csv_sample.h"

#include <ctype.h>
#include <string.h>

#include "base/numbers.h"
#include "io/csv_cell.h"

enum { SAMPLE_ROWS = 256, LEAST_SAMPLE_ROWS = 16, SAMPLE_BYTES = 256 << 10 };

/* A row that cannot be parsed only ends the sample: the full read reports it. */
static bool cut_rows(const char *text, char delimiter, hd_arena *arena, hd_sample *out)
{
    *out = (hd_sample){.delimiter = delimiter, .end = text};
    out->rows = hd_arena_alloc(arena, SAMPLE_ROWS * sizeof *out->rows);
    hd_rows rows;
    hd_error ignored;
    hd_rows_open(&rows, text, delimiter);
    bool ok = out->rows;
    while (ok && out->count < SAMPLE_ROWS &&
           (out->count < LEAST_SAMPLE_ROWS || out->end - text < SAMPLE_BYTES) &&
           hd_rows_next(&rows, &ignored) && rows.row.count) {
        hd_row *row = &out->rows[out->count++];
        *row = rows.row;
        row->cells = hd_arena_copy(arena, row->cells, rows.cells.count);
        row->offsets = hd_arena_copy(arena, row->offsets, row->count * sizeof *row->offsets);
        out->end = rows.next;
        ok = row->cells && row->offsets;
    }
    ok = ok && !rows.out_of_memory;
    hd_rows_close(&rows);
    return ok;
}

/* How well a delimiter fits: first by the names it finds, then by the digits that end up in
 * numbers, then by the rows that it cuts. */
static double fitness(const hd_sample *sample, const hd_clues *clues)
{
    size_t names = 0;
    size_t digits = 0;
    size_t wide_rows = 0;
    for (const hd_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const size_t found = hd_clues_in(row, clues);
        names = HD_MAX(names, found);
        wide_rows += row->count > 1;
        /* Under another delimiter, a whole line "1,5" would pass for a number. */
        for (size_t i = 0; i < row->count && (row->count > 1 || sample->delimiter == ','); i++)
            if (!hd_cell_is_text(hd_row_cell(row, i)))
                for (const char *c = hd_row_cell(row, i); *c; c++)
                    digits += isdigit((unsigned char)*c) != 0;
    }
    if (wide_rows == 0 && sample->delimiter != ',')
        return -1;
    /* Per byte, as the samples need not be of one length. */
    const double bytes = sample->count ? (double)(sample->end - sample->rows[0].start) : 1;
    return 2 * (double)names + ((double)digits + (double)wide_rows / (2 * SAMPLE_ROWS)) / bytes;
}

/* Whether `commas` could be one column of numbers with decimal commas, and under what heading. */
static bool may_be_one_column(const hd_sample *commas, const hd_row **heading)
{
    bool has_comma = false;
    *heading = NULL;
    for (const hd_row *row = commas->rows; row < commas->rows + commas->count; row++) {
        const char *first = hd_row_cell(row, 0);
        const char *second = hd_row_cell(row, 1);
        hd_text joined = {""};
        hd_text_add(&joined, "%s,%s", first, second);
        if (row->count == 1 && hd_cell_is_text(first) && !has_comma)
            *heading = *first == '#' ? NULL : row;
        else if (row->count > 2 || (row->count == 2 && (!*second || hd_cell_is_text(joined.text))))
            return false;
        has_comma |= row->count == 2;
    }
    return has_comma;
}

static bool choose_delimiter(const char *text, const hd_dialect *dialect, const hd_clues *clues,
                             hd_arena *arena, hd_sample *best, hd_error *error)
{
    if (dialect->delimiter)
        return cut_rows(text, dialect->delimiter, arena, best) || hd_out_of_memory(error);
    double best_fitness = -1;
    /* The comma comes last and loses ties, as it also turns up within numbers. */
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        hd_sample tried;
        if (!cut_rows(text, *delimiter, arena, &tried))
            return hd_out_of_memory(error);
        const double tried_fitness = fitness(&tried, clues);
        if (tried_fitness > best_fitness) {
            *best = tried;
            best_fitness = tried_fitness;
        }
    }
    const hd_row *heading = NULL;
    if (best->delimiter != ',' || dialect->decimal == '.' || !may_be_one_column(best, &heading))
        return true;
    if (dialect->decimal == ',' || (heading && hd_clues_in(heading, clues)))
        return cut_rows(text, ';', arena, best) || hd_out_of_memory(error);
    best->end = heading ? heading->start : best->end;
    return !heading ||
           hd_invalid(error, "this is either a title above two columns, or the name of one column "
                             "with decimal commas; say \"delimiter\": \",\" or \"decimal\": \",\"");
}

static bool survey_columns(hd_sample *sample, hd_arena *arena)
{
    const hd_row *lower = sample->rows + sample->count / 2;
    const hd_row *end = sample->rows + sample->count;
    for (const hd_row *row = lower; row < end; row++)
        sample->known_columns = HD_MAX(sample->known_columns, row->count);
    sample->numeric = hd_arena_alloc(arena, sample->known_columns * sizeof *sample->numeric);
    if (!sample->numeric)
        return false;
    bool any_numeric = false;
    for (size_t column = 0; column < sample->known_columns; column++) {
        size_t kinds[HD_CELL_TEXT + 1] = {0};
        bool used = false;
        for (const hd_row *row = lower; row < end; row++) {
            kinds[hd_cell_read(hd_row_cell(row, column), 0).kind]++;
            used |= *hd_row_cell(row, column) != '\0';
        }
        sample->used_columns += used;
        sample->numeric[column] = kinds[HD_CELL_NUMBER] >= HD_MAX(kinds[HD_CELL_TEXT], 1);
        any_numeric |= sample->numeric[column];
    }
    if (!any_numeric)
        memset(sample->numeric, true, sample->known_columns);
    return true;
}

bool hd_sample_take(const char *text, const hd_dialect *dialect, const hd_clues *clues,
                    hd_arena *arena, hd_sample *sample, hd_error *error)
{
    *sample = (hd_sample){.end = text};
    return choose_delimiter(text, dialect, clues, arena, sample, error) &&
           (survey_columns(sample, arena) || hd_out_of_memory(error));
}
