#include "io/input_spec.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/format.h"

enum { PATH, VALUES, DTYPE, COLUMNS, COLUMN, MISSING, DELIMITER, DECIMAL, HEADER, SKIP };

static const char *const keys[] = {"file",      "values",  "dtype",  "columns", "column", "missing",
                                   "delimiter", "decimal", "header", "skip",    NULL};

typedef struct flattener {
    const hd_loader *job;
    const hd_shape *shape;
    HD_VECTOR(double) values;
} flattener;

static bool check_string(const cJSON *value, hd_error *error)
{
    return cJSON_IsString(value) ||
           hd_invalid(error, "must be a string, not %s", hd_json_kind(value));
}

static bool read_path(hd_loader *job, const cJSON *value, hd_input_spec *spec, hd_error *error)
{
    if (!check_string(value, error))
        return false;
    const char *folder = job->content.path;
    const char *slash = strrchr(folder, '/');
    const size_t length = slash && *value->valuestring != '/' ? (size_t)(slash + 1 - folder) : 0;
    spec->path = hd_job_path(job, folder, length, value->valuestring);
    return spec->path || hd_out_of_memory(error);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most HEDDLE_MAX_DIMS deep */
static bool flatten(flattener *flat, const cJSON *value, int axis, hd_error *error)
{
    if (axis == flat->shape->ndim) {
        double number = cJSON_IsTrue(value);
        return (cJSON_IsBool(value) || hd_job_number(flat->job, value, &number, error)) &&
               (hd_vector_push(&flat->values, number) || hd_out_of_memory(error));
    }
    if (!cJSON_IsArray(value) || cJSON_GetArraySize(value) != flat->shape->dim[axis])
        return hd_invalid(error, "the rows differ in length: expected a list of %" PRId64,
                          flat->shape->dim[axis]);
    int place = 1;
    for (const cJSON *item = value->child; item; item = item->next, place++)
        if (!flatten(flat, item, axis + 1, error))
            return hd_fail_in(error, "entry %d", place);
    return true;
}

static bool read_values(const hd_loader *job, const cJSON *value, hd_input_spec *spec,
                        hd_error *error)
{
    int64_t dim[HEDDLE_MAX_DIMS];
    size_t ndim = 0;
    for (const cJSON *list = value; cJSON_IsArray(list); list = list->child, ndim++)
        if (ndim < HEDDLE_MAX_DIMS)
            dim[ndim] = cJSON_GetArraySize(list);
    if (!hd_shape_make(ndim, dim, &spec->shape, error))
        return false;
    flattener flat = {.job = job, .shape = &spec->shape};
    const bool ok = (hd_vector_reserve(&flat.values, 1) || hd_out_of_memory(error)) &&
                    flatten(&flat, value, 0, error);
    spec->values = flat.values.items;
    return ok;
}

static bool read_column(hd_loader *job, const cJSON *value, hd_column *column, hd_error *error)
{
    /* A header may well start with '$', so only a declared param counts as one. */
    if (hd_job_has_number(job, value))
        return hd_job_number(job, value, &column->constant, error);
    if (!cJSON_IsString(value))
        return hd_invalid(error, "expected a column's name, not %s", hd_json_kind(value));
    column->name = hd_arena_text(&job->arena, value->valuestring);
    return column->name || hd_out_of_memory(error);
}

static bool read_columns(hd_loader *job, const cJSON *value, bool is_vector, hd_csv_input *table,
                         hd_error *error)
{
    if (table->columns)
        return hd_invalid(error, "give either \"columns\" or \"column\", not both");
    if (!is_vector && !cJSON_IsArray(value))
        return hd_invalid(error, "must be a list, not %s", hd_json_kind(value));
    const size_t count = is_vector ? 1 : (size_t)cJSON_GetArraySize(value);
    hd_column *columns = hd_arena_alloc(&job->arena, count * sizeof *columns);
    if (!columns)
        return hd_out_of_memory(error);
    bool has_name = false;
    const cJSON *item = is_vector ? value : value->child;
    for (size_t i = 0; i < count; i++, item = item->next) {
        if (!read_column(job, item, &columns[i], error))
            return false;
        has_name |= columns[i].name != NULL;
    }
    table->columns = columns;
    table->column_count = count;
    table->is_vector = is_vector;
    return has_name || hd_invalid(error, "names no column of the file: a number is a constant "
                                         "column, and the third column is \"#3\"");
}

static bool read_choice(const cJSON *value, const char *const *choices, int *choice,
                        hd_error *error)
{
    return check_string(value, error) &&
           hd_parse_choice(choices, value->valuestring, choice, error);
}

static bool read_character(const cJSON *value, const char *allowed, char *character,
                           hd_error *error)
{
    const char *text = cJSON_GetStringValue(value);
    if (text && strlen(text) == 1 && strchr(allowed, *text)) {
        *character = *text;
        return true;
    }
    hd_text list = {""};
    for (; *allowed; allowed++)
        hd_text_add(&list, *allowed == '\t' ? " \"\\t\"" : " \"%c\"", *allowed);
    return hd_invalid(error, "must be one of%s", list.text);
}

static bool read_skip(const hd_loader *job, const cJSON *value, int64_t *skip, hd_error *error)
{
    double lines = 0;
    if (!hd_job_number(job, value, &lines, error))
        return false;
    if (lines < 0 || lines > (double)HD_MAX_ELEMENTS || lines != floor(lines))
        return hd_invalid(error, "must be a number of lines, not %.15g", lines);
    *skip = (int64_t)lines;
    return true;
}

static bool read_member(hd_loader *job, int key, const cJSON *value, hd_input_spec *spec,
                        hd_error *error)
{
    static const char *const missing_names[] = {"error", "nan", "drop", NULL};
    int choice = 0;
    switch (key) {
    case PATH:
        return read_path(job, value, spec, error);
    case VALUES:
        return read_values(job, value, spec, error);
    case DTYPE:
        return read_choice(value, hd_dtype_names, &spec->dtype, error);
    case COLUMNS:
    case COLUMN:
        return read_columns(job, value, key == COLUMN, &spec->table, error);
    case MISSING:
        if (!read_choice(value, missing_names, &choice, error))
            return false;
        spec->table.missing = (hd_missing)choice;
        return true;
    case DELIMITER:
        return read_character(value, ",;\t|: ", &spec->dialect.delimiter, error);
    case DECIMAL:
        return read_character(value, ".,", &spec->dialect.decimal, error);
    case HEADER:
        spec->dialect.header = cJSON_IsTrue(value) ? HD_HEADER_PRESENT : HD_HEADER_ABSENT;
        return cJSON_IsBool(value) || hd_invalid(error, "must be true or false");
    default:
        return read_skip(job, value, &spec->dialect.skip, error);
    }
}

bool hd_input_spec_parse(hd_loader *job, const cJSON *value, hd_input_spec *spec, hd_error *error)
{
    *spec = (hd_input_spec){.dtype = HD_OWN_DTYPE};
    if (cJSON_IsString(value))
        return read_path(job, value, spec, error);
    if (!cJSON_IsObject(value))
        return hd_invalid(error,
                          "expected a path, or an object with \"file\" or \"values\", not %s",
                          hd_json_kind(value));
    for (const cJSON *member = value->child; member; member = member->next) {
        int key = 0;
        if (!hd_json_find_key(keys, member->string, &key, error))
            return false;
        if (!read_member(job, key, member, spec, error))
            return hd_fail_in(error, "\"%s\"", keys[key]);
        if (key >= COLUMNS)
            spec->table_key = keys[key];
    }
    spec->table.dtype = hd_dtype_or(spec->dtype, HEDDLE_F64);
    return !spec->path != !spec->values || hd_invalid(error, "give either \"file\" or \"values\"%s",
                                                      spec->path ? ", not both" : "");
}
