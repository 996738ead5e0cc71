#include "io/csv_layout.h"

#include <string.h>

#include "base/numbers.h"
#include "io/csv_cell.h"
#include "io/csv_sample.h"

/* `numbers` and `words` count within the numeric columns. */
typedef struct census {
    size_t filled, numbers, words;
} census;

static census census_of(const hd_sample *sample, const hd_row *row)
{
    census counts = {0};
    for (size_t column = 0; column < row->count; column++) {
        const char *cell = hd_row_cell(row, column);
        counts.filled += *cell != '\0';
        if (column < sample->known_columns && sample->numeric[column]) {
            const hd_cell read = hd_cell_read(cell, 0);
            counts.numbers += read.kind == HD_CELL_NUMBER;
            counts.words += read.kind == HD_CELL_TEXT;
        }
    }
    return counts;
}

static const hd_row *header_by_names(const hd_sample *sample, const hd_clues *clues)
{
    const hd_row *best = NULL;
    size_t most = 0;
    for (const hd_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const size_t found = hd_clues_in(row, clues);
        if (found > most || (best && found == most &&
                             census_of(sample, row).filled > census_of(sample, best).filled &&
                             census_of(sample, row).numbers == 0)) {
            best = row;
            most = found;
        }
    }
    return best;
}

/* Not "#DIV/0!,2", which is bad data. */
static bool is_comment(const hd_row *row)
{
    return *row->start == '#' && strchr("# \t\r\n", row->start[1]);
}

/* The fullest row of words above the first row of data. Of two alike, the second is the header
 * only where the first is set apart: otherwise it may be a row of bad data, to be reported. */
static const hd_row *header_by_look(const hd_sample *sample)
{
    const hd_row *best = NULL;
    size_t most = 0;
    for (const hd_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const census counts = census_of(sample, row);
        const bool is_full = 2 * (counts.filled + !*hd_row_cell(row, 0)) > sample->used_columns;
        if (is_full && counts.numbers && !counts.words && !is_comment(row))
            break;
        if (!is_full && (counts.filled < 2 || is_comment(row)))
            continue;
        if (counts.words && !counts.numbers &&
            (counts.filled > most ||
             (best && counts.filled == most && (row->follows_blank || is_comment(best))))) {
            best = row;
            most = counts.filled;
        }
    }
    return best;
}

static bool is_title(const hd_sample *sample, const hd_row *row)
{
    if (is_comment(row))
        return true;
    const census counts = census_of(sample, row);
    return counts.filled == 1 && sample->used_columns > 1 && hd_cell_is_text(hd_row_cell(row, 0)) &&
           (counts.words || row->count < sample->used_columns);
}

static bool has_text(const hd_row *row)
{
    for (size_t column = 0; column < row->count; column++)
        if (hd_cell_read(hd_row_cell(row, column), 0).kind != HD_CELL_NUMBER)
            return true;
    return false;
}

/* The header, or else the first row of data. */
static const hd_row *find_top(const hd_sample *sample, hd_header said, const hd_clues *clues,
                              bool *is_header)
{
    const hd_row *top = said == HD_HEADER_ABSENT ? NULL : header_by_names(sample, clues);
    if (!top && said != HD_HEADER_ABSENT)
        top = header_by_look(sample);
    *is_header = top;
    if (top)
        return top;
    for (top = sample->rows; top + 1 < sample->rows + sample->count && is_title(sample, top);)
        top++;
    *is_header = said == HD_HEADER_PRESENT ||
                 (said == HD_HEADER_UNKNOWN && clues->wants_names && has_text(top));
    return top;
}

/* A delimiter at the end of every line does not make a column. */
static size_t width_from(const hd_sample *sample, const hd_row *top)
{
    size_t width = 1;
    for (const hd_row *row = top; row < sample->rows + sample->count; row++)
        for (size_t column = width; column < HD_MIN(row->count, top->count); column++)
            if (*hd_row_cell(row, column))
                width = column + 1;
    return width;
}

static const char *skip_lines(const char *text, int64_t count)
{
    for (; count > 0 && *text; count--)
        text = hd_past_line_end(text + strcspn(text, "\r\n"));
    return text;
}

bool hd_layout_find(const hd_content *content, const hd_csv_request *request, hd_arena *arena,
                    hd_layout *layout, hd_error *error)
{
    const char *text = skip_lines(content->text, request->dialect.skip);
    const hd_clues clues = hd_clues_of(request);
    hd_sample sample;
    if (!hd_sample_take(text, &request->dialect, &clues, arena, &sample, error))
        return hd_content_blame(content, sample.end, error);
    *layout = (hd_layout){.delimiter = sample.delimiter, .data = text};
    if (sample.count == 0)
        return true;
    bool is_header = false;
    const hd_row *top = find_top(&sample, request->dialect.header, &clues, &is_header);
    layout->width = width_from(&sample, top);
    layout->data = top->start;
    if (is_header) {
        layout->header = *top;
        layout->data = top + 1 < sample.rows + sample.count ? top[1].start : sample.end;
    }
    return true;
}
