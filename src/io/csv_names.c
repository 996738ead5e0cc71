#include "io/csv_names.h"

#include <string.h>
#include <strings.h>

#include "io/csv_cell.h"

static bool is_position(const char *name)
{
    return name[0] == '#' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
}

/* numpy.savetxt puts "# " before the header. */
static bool is_named(const hd_row *row, size_t column, const char *name)
{
    const char *cell = hd_row_cell(row, column);
    return strcasecmp(cell, name) == 0 ||
           (column == 0 && *cell == '#' && strcasecmp(cell + strspn(cell, "# "), name) == 0);
}

hd_clues hd_clues_of(const hd_csv_request *request)
{
    hd_clues found = {.count = 0};
    for (size_t i = 0; i < request->input_count; i++)
        for (size_t j = 0; j < request->inputs[i].column_count; j++) {
            const char *name = request->inputs[i].columns[j].name;
            if (!name || is_position(name))
                continue;
            found.wants_names = true;
            /* A name such as "2024" could as well match a row of data. */
            if (found.count < HD_MOST_CLUES && hd_cell_is_text(name))
                found.names[found.count++] = name;
        }
    return found;
}

size_t hd_clues_in(const hd_row *row, const hd_clues *clues)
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

static bool refuse_name(const hd_row *header, size_t width, const char *name, hd_error *error)
{
    if (header->count == 0)
        return hd_invalid(error,
                          "no column \"%.100s\": there is no header; choose columns by position, "
                          "as \"#1\", or say \"header\": true",
                          name);
    hd_suggestion nearest = {.word = name};
    hd_text names = {""};
    for (size_t column = 0; column < width; column++) {
        hd_suggestion_offer(&nearest, hd_row_cell(header, column));
        hd_text_add(&names, "%s%s", column ? ", " : "", hd_row_cell(header, column));
    }
    return hd_invalid(error, "no column \"%.100s\" in the header (%s%s)%s", name, names.text,
                      strlen(names.text) + 1 == sizeof names.text ? "..." : "",
                      hd_suggestion_text(&nearest).text);
}

bool hd_column_find(const hd_row *header, size_t width, const char *name, size_t *column,
                    hd_error *error)
{
    if (is_position(name)) {
        *column = strtoull(name + 1, NULL, 10) - 1;
        return *column < width ||
               hd_invalid(error, "no column \"%.100s\": the columns are #1 to #%zu", name, width);
    }
    /* The exact spelling comes before another letter case. */
    int best = 0;
    size_t rival = 0;
    for (size_t i = 0; header->count && i < width; i++) {
        if (!is_named(header, i, name))
            continue;
        const int closeness = 1 + (strcmp(hd_row_cell(header, i), name) == 0);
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
    return best || refuse_name(header, width, name, error);
}
