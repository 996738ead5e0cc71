#include "io/csv_layout.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "io/csv_cell.h"

enum { SAMPLE_ROWS = 256, LEAST_SAMPLE_ROWS = 16, SAMPLE_BYTES = 256 << 10, SOUGHT_NAMES = 8 };

/* The first rows, as one delimiter cuts them. */
typedef struct sample {
    char delimiter;
    hd_row *rows;
    size_t count;
    const char *end;
    size_t used_columns; /* that are not empty throughout the lower half */
    size_t known_columns;
    bool *numeric; /* for each known column: whether the lower half has numbers there */
} sample;

/* Some of the names that the job asks for, which give the header away. */
typedef struct clues {
    const char *names[SOUGHT_NAMES];
    size_t count;
    bool wants_names;
} clues;

/* `numbers` and `words` count within the numeric columns. */
typedef struct census {
    size_t filled, numbers, words;
} census;

static bool is_position(const char *name)
{
    return name[0] == '#' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
}

static bool is_text(const char *cell)
{
    return hd_cell_read(cell, 0).kind == HD_CELL_TEXT;
}

/* numpy.savetxt puts "# " before the header. */
static bool is_named(const hd_row *row, size_t column, const char *name)
{
    const char *cell = hd_row_cell(row, column);
    return strcasecmp(cell, name) == 0 ||
           (column == 0 && *cell == '#' && strcasecmp(cell + strspn(cell, "# "), name) == 0);
}

static clues clues_of(const hd_csv_request *request)
{
    clues found = {.count = 0};
    for (size_t i = 0; i < request->input_count; i++)
        for (size_t j = 0; j < request->inputs[i].column_count; j++) {
            const char *name = request->inputs[i].columns[j].name;
            if (!name || is_position(name))
                continue;
            found.wants_names = true;
            /* A name such as "2024" could as well match a row of data. */
            if (found.count < SOUGHT_NAMES && is_text(name))
                found.names[found.count++] = name;
        }
    return found;
}

static size_t names_in(const hd_row *row, const clues *clues)
{
    size_t found = 0;
    for (size_t i = 0; i < clues->count; i++) {
        size_t column = 0;
        while (column < row->count && !is_named(row, column, clues->names[i]))
            column++;
        found += column < row->count;
    }
    return found;
}

/* A row that cannot be parsed only ends the sample: the full read reports it. */
static bool take_sample(const char *text, char delimiter, hd_arena *arena, sample *out)
{
    *out = (sample){.delimiter = delimiter, .end = text};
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
    hd_rows_close(&rows);
    return ok;
}

/* How well a delimiter fits: first by the names it finds, then by the digits that end up in
 * numbers, then by the rows that it cuts. */
static double fitness(const sample *sample, const clues *clues)
{
    size_t names = 0;
    size_t digits = 0;
    size_t cut_rows = 0;
    for (const hd_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const size_t found = names_in(row, clues);
        names = HD_MAX(names, found);
        cut_rows += row->count > 1;
        /* Under another delimiter, a whole line "1,5" would pass for a number. */
        for (size_t i = 0; i < row->count && (row->count > 1 || sample->delimiter == ','); i++)
            if (!is_text(hd_row_cell(row, i)))
                for (const char *c = hd_row_cell(row, i); *c; c++)
                    digits += isdigit((unsigned char)*c) != 0;
    }
    if (cut_rows == 0 && sample->delimiter != ',')
        return -1;
    /* Per byte, as the samples need not be of one length. */
    const double bytes = sample->count ? (double)(sample->end - sample->rows[0].start) : 1;
    return 2 * (double)names + ((double)digits + (double)cut_rows / (2 * SAMPLE_ROWS)) / bytes;
}

/* Whether `commas` could be one column of numbers with decimal commas, and under what heading. */
static bool may_be_one_column(const sample *commas, const hd_row **heading)
{
    bool has_comma = false;
    *heading = NULL;
    for (const hd_row *row = commas->rows; row < commas->rows + commas->count; row++) {
        const char *first = hd_row_cell(row, 0);
        const char *second = hd_row_cell(row, 1);
        hd_text joined = {""};
        hd_text_add(&joined, "%s,%s", first, second);
        if (row->count == 1 && is_text(first) && !has_comma)
            *heading = *first == '#' ? NULL : row;
        else if (row->count > 2 || (row->count == 2 && (!*second || is_text(joined.text))))
            return false;
        has_comma |= row->count == 2;
    }
    return has_comma;
}

static bool choose_sample(const char *text, const hd_dialect *dialect, const clues *clues,
                          hd_arena *arena, sample *best, hd_error *error)
{
    if (dialect->delimiter)
        return take_sample(text, dialect->delimiter, arena, best) || hd_out_of_memory(error);
    double best_fitness = -1;
    /* The comma comes last and loses ties, as it also turns up within numbers. */
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        sample tried;
        if (!take_sample(text, *delimiter, arena, &tried))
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
    if (dialect->decimal == ',' || (heading && names_in(heading, clues)))
        return take_sample(text, ';', arena, best) || hd_out_of_memory(error);
    best->end = heading ? heading->start : best->end;
    return !heading ||
           hd_invalid(error, "this is either a title above two columns, or the name of one column "
                             "with decimal commas; say \"delimiter\": \",\" or \"decimal\": \",\"");
}

/* The lower half of the sample is the least likely to hold titles. */
static bool survey_columns(sample *sample, hd_arena *arena)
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

static census census_of(const sample *sample, const hd_row *row)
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

static const hd_row *header_by_names(const sample *sample, const clues *clues)
{
    const hd_row *best = NULL;
    size_t most = 0;
    for (const hd_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const size_t found = names_in(row, clues);
        if (found > most || (best && found == most &&
                             census_of(sample, row).filled > census_of(sample, best).filled &&
                             census_of(sample, row).numbers == 0)) {
            best = row;
            most = found;
        }
    }
    return best;
}

static bool is_comment(const hd_row *row)
{
    return *row->start == '#' && is_text(hd_row_cell(row, 0));
}

/* The fullest row of words above the first row of data. Of two alike, the second is the header
 * only where the first is set apart: otherwise it may be a row of bad data, to be reported. */
static const hd_row *header_by_look(const sample *sample)
{
    const hd_row *best = NULL;
    size_t most = 0;
    for (const hd_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        const census counts = census_of(sample, row);
        if (2 * (counts.filled + !*hd_row_cell(row, 0)) <= sample->used_columns)
            continue;
        if (counts.numbers && !counts.words && !is_comment(row))
            break;
        if (counts.words && !counts.numbers &&
            (counts.filled > most ||
             (best && counts.filled == most && (row->follows_blank || is_comment(best))))) {
            best = row;
            most = counts.filled;
        }
    }
    return best;
}

static bool is_title(const sample *sample, const hd_row *row)
{
    const census counts = census_of(sample, row);
    if (is_comment(row))
        return counts.words || row->count != sample->known_columns;
    return counts.filled == 1 && sample->used_columns > 1 && is_text(hd_row_cell(row, 0)) &&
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
static const hd_row *find_top(const sample *sample, hd_header said, const clues *clues,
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
static size_t width_from(const sample *sample, const hd_row *top)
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
    for (; count > 0 && *text; count--) {
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';
    }
    return text;
}

bool hd_layout_find(const hd_content *content, const hd_csv_request *request, hd_arena *arena,
                    hd_layout *layout, hd_error *error)
{
    const char *text = skip_lines(content->text, request->dialect.skip);
    const clues clues = clues_of(request);
    sample sample = {.end = text};
    if (!choose_sample(text, &request->dialect, &clues, arena, &sample, error))
        return hd_content_blame(content, sample.end, error);
    *layout = (hd_layout){.delimiter = sample.delimiter, .data = text};
    if (sample.count == 0)
        return true;
    if (!survey_columns(&sample, arena))
        return hd_out_of_memory(error);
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

static bool refuse_name(const hd_layout *layout, const char *name, hd_error *error)
{
    if (layout->header.count == 0)
        return hd_invalid(error,
                          "no column \"%.100s\": there is no header; choose columns by position, "
                          "as \"#1\", or say \"header\": true",
                          name);
    hd_suggestion nearest = {.word = name};
    hd_text names = {""};
    for (size_t column = 0; column < layout->width; column++) {
        hd_suggestion_offer(&nearest, hd_row_cell(&layout->header, column));
        hd_text_add(&names, "%s%s", column ? ", " : "", hd_row_cell(&layout->header, column));
    }
    return hd_invalid(error, "no column \"%.100s\" in the header (%s%s)%s", name, names.text,
                      strlen(names.text) + 1 == sizeof names.text ? "..." : "",
                      hd_suggestion_text(&nearest).text);
}

bool hd_layout_column(const hd_layout *layout, const char *name, size_t *column, hd_error *error)
{
    if (is_position(name)) {
        *column = strtoull(name + 1, NULL, 10) - 1;
        return *column < layout->width ||
               hd_invalid(error, "no column \"%.100s\": the columns are #1 to #%zu", name,
                          layout->width);
    }
    /* The exact spelling comes before another letter case. */
    int best = 0;
    size_t rival = 0;
    for (size_t i = 0; layout->header.count && i < layout->width; i++) {
        if (!is_named(&layout->header, i, name))
            continue;
        const int closeness = 1 + (strcmp(hd_row_cell(&layout->header, i), name) == 0);
        if (closeness > best) {
            best = closeness;
            *column = i;
            rival = 0;
        } else if (closeness == best) {
            rival = i;
        }
    }
    if (rival)
        return hd_invalid(error,
                          "columns %zu and %zu are both called \"%.100s\"; choose one by its "
                          "position, as \"#%zu\"",
                          *column + 1, rival + 1, name, *column + 1);
    return best || refuse_name(layout, name, error);
}
