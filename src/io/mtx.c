#include "io/mtx.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/pages.h"
#include "base/vector.h"
#include "io/content.h"
#include "io/decimal.h"
#include "io/format.h"
#include "io/sparse.h"

enum { COORDINATE, ARRAY };
enum { REAL, DOUBLE, INTEGER, PATTERN };
enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN };
enum { QUOTED_LENGTH = 40 };

typedef struct reader {
    hd_content content;
    char *at;
    int layout, field, symmetry;
    hd_shape shape;
    int64_t promised; /* entries */
    bool has_lower, has_upper;
    HD_VECTOR(double) values;    /* of an array file */
    HD_VECTOR(hd_entry) entries; /* of a coordinate file */
    hd_error *error;
} reader;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static bool ends_word(char c)
{
    return is_blank(c) || ends_line(c);
}

static void skip_blanks(reader *in)
{
    while (is_blank(*in->at))
        in->at++;
}

static size_t word_length(const reader *in)
{
    return strcspn(in->at, " \t\r\n");
}

/* Skips blank lines and comments. At the end of the file it stays put, and gives false. */
static bool next_line(reader *in)
{
    for (char *c = in->at; *c; c++) {
        if (*c == '%') {
            c += strcspn(c, "\r\n") - 1;
        } else if (!ends_word(*c)) {
            in->at = c;
            return true;
        }
    }
    return false;
}

static bool expected(const reader *in, const char *what)
{
    if (ends_line(*in->at))
        return hd_invalid(in->error, "expected %s, but the %s ends", what,
                          *in->at ? "line" : "file");
    const size_t length = word_length(in);
    return hd_invalid(in->error, "expected %s, not \"%.*s\"", what,
                      (int)HD_MIN(length, QUOTED_LENGTH), in->at);
}

static bool take_line_end(reader *in)
{
    skip_blanks(in);
    return ends_line(*in->at) || *in->at == '%' || expected(in, "the end of the line");
}

static bool take_count(reader *in, const char *what, int64_t *count)
{
    skip_blanks(in);
    char *end = in->at;
    for (*count = 0; *end >= '0' && *end <= '9' && *count <= HD_MAX_ELEMENTS; end++)
        *count = *count * 10 + (*end - '0');
    if (end == in->at || !ends_word(*end))
        return expected(in, what);
    in->at = end;
    return true;
}

static bool take_value(reader *in, double *value)
{
    skip_blanks(in);
    const char *end = hd_decimal_scan(in->at, '.', value);
    if (end && (*end == 'D' || *end == 'd')) {
        in->at[end - in->at] = 'e'; /* Fortran's exponent */
        end = hd_decimal_scan(in->at, '.', value);
    }
    if (!end || !ends_word(*end))
        return expected(in, "a number");
    in->at += end - in->at;
    return true;
}

static bool take_choice(reader *in, const char *what, const char *const *choices, int *choice)
{
    skip_blanks(in);
    const size_t length = word_length(in);
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strlen(choices[*choice]) == length &&
            strncasecmp(choices[*choice], in->at, length) == 0) {
            in->at += length;
            return true;
        }
    return expected(in, what);
}

static bool read_banner(reader *in)
{
    static const char *const banners[] = {"%%MatrixMarket", "%MatrixMarket", NULL};
    static const char *const objects[] = {"matrix", NULL};
    static const char *const layouts[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"real", "double", "integer", "pattern", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    int unused = 0;
    in->at += strspn(in->at, " \t\r\n");
    if (!take_choice(in, "the banner %%MatrixMarket", banners, &unused) ||
        !take_choice(in, "matrix", objects, &unused) ||
        !take_choice(in, "coordinate or array", layouts, &in->layout) ||
        !take_choice(in, "real, integer or pattern entries", fields, &in->field) ||
        !take_choice(in, "general, symmetric or skew-symmetric", symmetries, &in->symmetry))
        return false;
    if (in->symmetry == HERMITIAN)
        in->symmetry = SYMMETRIC;
    if (in->layout == ARRAY && in->field == PATTERN)
        return hd_invalid(in->error, "a pattern needs the coordinate layout, not array");
    return take_line_end(in);
}

static bool read_sizes(reader *in)
{
    int64_t dim[2];
    if (!next_line(in))
        return hd_invalid(in->error, "the file ends before the line with the sizes");
    if (!take_count(in, "the number of rows", &dim[0]) ||
        !take_count(in, "the number of columns", &dim[1]) ||
        !hd_shape_make(2, dim, &in->shape, in->error))
        return false;
    if (in->symmetry != GENERAL && dim[0] != dim[1])
        return hd_invalid(in->error, "a symmetric or skew-symmetric matrix must be square, not %s",
                          hd_shape_text(&in->shape).text);
    if (in->layout == COORDINATE)
        return take_count(in, "the number of entries", &in->promised) && take_line_end(in);
    in->promised = in->symmetry == GENERAL
                       ? dim[0] * dim[1]
                       : dim[0] * (dim[0] + (in->symmetry == SKEW ? -1 : 1)) / 2;
    return take_line_end(in);
}

static bool take_index(reader *in, int axis, int64_t *index)
{
    if (!take_count(in, axis ? "a column index" : "a row index", index))
        return false;
    if (*index < 1 || *index > in->shape.dim[axis])
        return hd_invalid(in->error, "%s index %" PRId64 " is out of range (1 to %" PRId64 ")",
                          axis ? "column" : "row", *index, in->shape.dim[axis]);
    --*index;
    return true;
}

static double mirrored(const reader *in, double value)
{
    return in->symmetry == SKEW ? 0 - value : value;
}

static bool add_entry(reader *in, int64_t row, int64_t column, double value)
{
    return hd_vector_push(&in->entries, (hd_entry){row * in->shape.dim[1] + column, value}) ||
           hd_out_of_memory(in->error);
}

static bool read_coordinate_entry(reader *in)
{
    int64_t i = 0;
    int64_t j = 0;
    double value = 1;
    if (!take_index(in, 0, &i) || !take_index(in, 1, &j) ||
        (in->field != PATTERN && !take_value(in, &value)) || !take_line_end(in))
        return false;
    if (in->symmetry == SKEW && i == j && value != 0)
        return hd_invalid(in->error, "a skew-symmetric matrix has only zeros on its diagonal");
    if (in->symmetry == GENERAL || i == j)
        return add_entry(in, i, j, value);
    in->has_lower |= i > j;
    in->has_upper |= i < j;
    /* Mirroring a file that lists both triangles would double its entries. */
    if (in->has_lower && in->has_upper)
        return hd_invalid(in->error, "entries lie on both sides of the diagonal; list one "
                                     "triangle, or call the matrix general in the banner");
    return add_entry(in, i, j, value) && add_entry(in, j, i, mirrored(in, value));
}

static bool read_array_entry(reader *in)
{
    double value = 0;
    return take_value(in, &value) && take_line_end(in) &&
           (hd_vector_push(&in->values, value) || hd_out_of_memory(in->error));
}

/* Memory grows with the entries that are there, whatever the line of sizes promises. */
static bool read_entries(reader *in)
{
    for (int64_t count = 0; count < in->promised; count++) {
        if (!next_line(in))
            return hd_invalid(in->error,
                              "too few entries: the file ends after %" PRId64 " of %" PRId64, count,
                              in->promised);
        if (!(in->layout == ARRAY ? read_array_entry(in) : read_coordinate_entry(in)))
            return false;
    }
    return !next_line(in) ||
           hd_invalid(in->error, "too many entries: the sizes promise %" PRId64, in->promised);
}

/* The file lists columns; of a symmetric matrix, only from the diagonal down. */
static bool make_dense(const reader *in, int dtype, hd_source **source)
{
    const int64_t rows = in->shape.dim[0];
    const int64_t columns = in->shape.dim[1];
    double *matrix = hd_table((size_t)(rows * columns), sizeof *matrix);
    if (!matrix)
        return hd_out_of_memory(in->error);
    size_t next = 0;
    for (int64_t j = 0; next < in->values.count; j++)
        for (int64_t i = in->symmetry == GENERAL ? 0 : j + (in->symmetry == SKEW); i < rows; i++) {
            matrix[i * columns + j] = in->values.items[next++];
            if (in->symmetry != GENERAL)
                matrix[j * columns + i] = mirrored(in, matrix[i * columns + j]);
        }
    return hd_values_source(matrix, &in->shape, dtype, source, in->error);
}

bool hd_mtx_read(const char *path, int dtype, hd_source **source, hd_error *error)
{
    reader in = {.error = error};
    if (!hd_content_read(path, &in.content, error))
        return false;
    in.at = in.content.text;
    bool ok = (read_banner(&in) && read_sizes(&in) && read_entries(&in)) ||
              hd_content_blame(&in.content, in.at, error);
    free(in.content.text);
    if (ok && in.layout == COORDINATE) {
        ok = hd_sparse_source(in.entries.items, in.entries.count, &in.shape,
                              hd_dtype_or(dtype, HEDDLE_F64), source, error);
    } else {
        ok = ok && make_dense(&in, dtype, source);
        free(in.entries.items);
    }
    free(in.values.items);
    if (ok)
        (*source)->symmetric = in.symmetry == SYMMETRIC;
    return ok;
}
