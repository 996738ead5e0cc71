#include "io/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "io/csv_cell.h"
#include "io/csv_layout.h"
#include "io/csv_names.h"
#include "io/csv_source.h"
#include "io/decimal.h"
#include "io/format.h"

/* A column of the file that some input uses. */
typedef struct used_column {
    size_t position;
    size_t input;     /* to blame */
    bool is_required; /* an input that uses it allows no missing values */
    char mark;        /* the decimal mark; 0 until a cell has proved it */
    /* For '.' and ',': the first cell that was read with that mark on trust. */
    struct doubt {
        const char *row, *cell;
    } doubts[2];
} used_column;

typedef struct reader {
    hd_csv_request *request;
    hd_content content;
    hd_arena arena;
    hd_layout layout;
    hd_pick **picks; /* for each input */
    used_column *columns;
    hd_sheet *sheet;
    bool drops;
    hd_error *error;
} reader;

static size_t pick_count(const reader *in, const hd_csv_input *input)
{
    return input->column_count ? input->column_count : in->layout.width;
}

/* `slots` holds, for each column of the file, its place in the sheet plus one. */
static size_t use_column(reader *in, size_t input, size_t position, size_t *slots)
{
    if (!slots[position]) {
        in->columns[in->sheet->width] = (used_column){
            .position = position, .input = input, .mark = in->request->dialect.decimal};
        slots[position] = ++in->sheet->width;
    }
    used_column *column = &in->columns[slots[position] - 1];
    if (!column->is_required && in->request->inputs[input].missing == HD_MISSING_ERROR) {
        column->is_required = true;
        column->input = input;
    }
    return slots[position] - 1;
}

static bool pick_columns(reader *in, size_t index, size_t *slots)
{
    const hd_csv_input *input = &in->request->inputs[index];
    hd_pick *picks = hd_arena_alloc(&in->arena, pick_count(in, input) * sizeof *picks);
    if (!picks)
        return hd_out_of_memory(in->error);
    in->picks[index] = picks;
    in->drops |= input->missing == HD_MISSING_DROP;
    for (size_t i = 0; i < pick_count(in, input); i++) {
        size_t position = i;
        if (input->column_count && !input->columns[i].name) {
            picks[i] = (hd_pick){.is_constant = true, .constant = input->columns[i].constant};
            continue;
        }
        if (input->column_count && !hd_column_find(&in->layout.header, in->layout.width,
                                                   input->columns[i].name, &position, in->error)) {
            in->request->culprit = index;
            const hd_row *header = &in->layout.header;
            return hd_content_blame(&in->content, header->count ? header->start : in->layout.data,
                                    in->error);
        }
        picks[i].column = use_column(in, index, position, slots);
    }
    return true;
}

static bool pick_all_columns(reader *in)
{
    size_t *slots = hd_arena_alloc(&in->arena, in->layout.width * sizeof *slots);
    in->columns = hd_arena_alloc(&in->arena, in->layout.width * sizeof *in->columns);
    in->picks = hd_arena_alloc(&in->arena, in->request->input_count * sizeof(hd_pick *));
    in->sheet = calloc(1, sizeof *in->sheet);
    if (in->sheet)
        in->sheet->users = 1;
    if (!slots || !in->columns || !in->picks || !in->sheet)
        return hd_out_of_memory(in->error);
    /* With no rows there are no columns to look up; reading then says what is wrong. */
    for (size_t i = 0; in->layout.width && i < in->request->input_count; i++)
        if (!pick_columns(in, i, slots))
            return false;
    return true;
}

static bool blame_cell(const reader *in, const char *row, const used_column *column)
{
    const char *name = hd_row_cell(&in->layout.header, column->position);
    hd_text label = {""};
    if (*name)
        hd_text_add(&label, " (\"%.100s\")", name);
    in->request->culprit = column->input;
    return hd_fail_in(in->error, "%s, line %zu, column %zu%s", in->content.path,
                      hd_content_place(&in->content, row).line, column->position + 1, label.text);
}

static bool refuse_cell(const reader *in, const hd_row *row, const used_column *column)
{
    const char *text = hd_row_cell(row, column->position);
    const hd_cell cell = hd_cell_read(text, 0);
    const bool is_first = row->start == in->layout.data;
    if (cell.kind == HD_CELL_MISSING)
        hd_error_set(in->error, HEDDLE_INVALID,
                     "the cell is %s; say \"missing\": \"drop\" to leave out such rows, or "
                     "\"missing\": \"nan\" to read NaN",
                     *text ? text : "empty");
    else if (cell.kind == HD_CELL_NUMBER)
        hd_error_set(in->error, HEDDLE_INVALID,
                     "\"%.60s\" is not a number where the decimal mark is \"%c\"", text,
                     column->mark);
    else
        hd_error_set(
            in->error, HEDDLE_INVALID,
            "\"%.60s\" is not a number (\"missing\" covers only empty cells, NA and NaN)%s", text,
            is_first ? "; \"columns\" chooses the columns to read, and \"header\" and "
                       "\"skip\" tell where the data start"
                     : "");
    return blame_cell(in, row->start, column);
}

static bool note_mark(reader *in, const hd_row *row, used_column *column, const hd_cell *cell)
{
    struct doubt *doubt = &column->doubts[cell->mark == ','];
    if (!cell->doubtful)
        column->mark = cell->mark;
    else if (!doubt->row)
        *doubt = (struct doubt){row->start,
                                hd_arena_text(&in->arena, hd_row_cell(row, column->position))};
    return !doubt->row || doubt->cell || hd_out_of_memory(in->error);
}

static bool read_cell(reader *in, const hd_row *row, used_column *column, double *value)
{
    const char *text = hd_row_cell(row, column->position);
    /* Nearly every cell is a plain number that tells nothing new about its column. */
    if (hd_decimal_parse(text, column->mark == ',' ? ',' : '.', value) && !isnan(*value) &&
        (column->mark || !strchr(text, '.')))
        return true;
    const hd_cell cell = hd_cell_read(text, column->mark);
    *value = cell.value;
    if (cell.kind == HD_CELL_TEXT ||
        (cell.kind == HD_CELL_MISSING && column->is_required && !in->drops))
        return refuse_cell(in, row, column);
    return !cell.mark || note_mark(in, row, column, &cell);
}

/* A row of another length may have lost or gained a delimiter anywhere, so no cell is safe. */
static bool check_width(const reader *in, const hd_row *row)
{
    size_t count = row->count;
    while (count > in->layout.width && !*hd_row_cell(row, count - 1))
        count--;
    if (count == in->layout.width)
        return true;
    const char delimiter[] = {in->layout.delimiter, '\0'};
    hd_error_set(in->error, HEDDLE_INVALID,
                 "this row has %zu cell%s, but the %s has %zu (the delimiter is \"%s\")", count,
                 count == 1 ? "" : "s", in->layout.header.count ? "header" : "first row",
                 in->layout.width, *delimiter == '\t' ? "\\t" : delimiter);
    return hd_content_blame(&in->content, row->start, in->error);
}

static bool read_row(reader *in, const hd_row *row)
{
    hd_sheet *sheet = in->sheet;
    if (!check_width(in, row))
        return false;
    if (!hd_vector_reserve(&sheet->values, sheet->width))
        return hd_out_of_memory(in->error);
    double *values = sheet->values.items + sheet->values.count;
    bool has_gap = false;
    for (size_t i = 0; i < sheet->width; i++) {
        if (!read_cell(in, row, &in->columns[i], &values[i]))
            return false;
        has_gap |= isnan(values[i]) != 0;
    }
    if (has_gap && in->drops)
        in->request->dropped_rows++;
    else
        sheet->values.count += sheet->width;
    return true;
}

static bool read_rows(reader *in)
{
    in->sheet->values.count = 0;
    in->request->dropped_rows = 0;
    hd_rows rows;
    hd_rows_open(&rows, in->layout.data, in->layout.delimiter);
    bool ok = true;
    do {
        ok = (hd_rows_next(&rows, in->error) ||
              hd_content_blame(&in->content, rows.row.start, in->error)) &&
             (rows.row.count == 0 || read_row(in, &rows.row));
    } while (ok && rows.row.count);
    hd_rows_close(&rows);
    if (!ok || in->sheet->values.count)
        return ok;
    if (in->request->dropped_rows)
        return hd_invalid(in->error,
                          "%s: \"missing\": \"drop\" leaves none of its %" PRId64 " rows",
                          in->content.path, in->request->dropped_rows);
    return hd_invalid(in->error, "%s has no rows of data", in->content.path);
}

/* The mark for columns that prove none: that of all other columns, or else the one that goes with
 * the delimiter. 0 where they disagree. */
static char usual_mark(const reader *in)
{
    char mark = 0;
    for (size_t i = 0; i < in->sheet->width; i++) {
        if (mark && in->columns[i].mark == hd_other_mark(mark))
            return 0;
        if (in->columns[i].mark)
            mark = in->columns[i].mark;
    }
    return (char)(mark ? mark : in->layout.delimiter == ';' ? ',' : '.');
}

/* A cell such as 1.234 has been read as a fraction. It is taken for thousands instead only where
 * its own column proves so, and then the rows are read once more. */
static bool settle_doubts(reader *in)
{
    const char usual = usual_mark(in);
    bool misread = false;
    for (size_t i = 0; i < in->sheet->width; i++)
        for (const char *mark = ".,"; *mark; mark++) {
            const used_column *column = &in->columns[i];
            const struct doubt *doubt = &column->doubts[*mark == ','];
            if (!doubt->row || *mark == (column->mark ? column->mark : usual))
                continue;
            misread = true;
            if (column->mark)
                continue;
            hd_error_set(in->error, HEDDLE_INVALID,
                         "\"%s\" is ambiguous: \"%c\" may start a fraction or separate thousands; "
                         "say \"decimal\": \".\" or \"decimal\": \",\"",
                         doubt->cell, *mark);
            return blame_cell(in, doubt->row, column);
        }
    return !misread || read_rows(in);
}

static bool make_sources(const reader *in)
{
    hd_csv_input *inputs = in->request->inputs;
    for (size_t i = 0; i < in->request->input_count; i++) {
        hd_shape shape = {1, {(int64_t)(in->sheet->values.count / HD_MAX(in->sheet->width, 1))}};
        if (!inputs[i].is_vector)
            shape.dim[shape.ndim++] = (int64_t)pick_count(in, &inputs[i]);
        inputs[i].source = hd_sheet_source(in->sheet, in->picks[i], &shape, inputs[i].dtype);
        if (inputs[i].source)
            continue;
        while (i-- > 0) {
            inputs[i].source->destroy(inputs[i].source);
            inputs[i].source = NULL;
        }
        return hd_out_of_memory(in->error);
    }
    return true;
}

bool hd_csv_read(hd_csv_request *request, hd_error *error)
{
    reader in = {.request = request, .error = error};
    request->culprit = 0;
    if (!hd_content_read(request->path, &in.content, error))
        return false;
    const bool ok = hd_layout_find(&in.content, request, &in.arena, &in.layout, error) &&
                    pick_all_columns(&in) && read_rows(&in) && settle_doubts(&in) &&
                    make_sources(&in);
    hd_sheet_release(in.sheet);
    hd_arena_clear(&in.arena);
    free(in.content.text);
    return ok;
}

bool hd_csv_read_all(const char *path, int dtype, hd_source **source, hd_error *error)
{
    hd_csv_input input = {.dtype = hd_dtype_or(dtype, HEDDLE_F64)};
    hd_csv_request request = {.path = path, .inputs = &input, .input_count = 1};
    if (!hd_csv_read(&request, error))
        return false;
    *source = input.source;
    return true;
}
