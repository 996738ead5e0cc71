#include "graph/attribute.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Above this, a double no longer holds every whole number. */
#define LARGEST_EXACT 0x1p53

static hd_value value_of(const hd_attribute *attribute, double number)
{
    return attribute->kind == HD_NUMBER ? (hd_value){.number = number}
                                        : (hd_value){.integer = (int64_t)number};
}

hd_value hd_attribute_default(const hd_attribute *attribute, const char *const folders[HD_FOLDERS])
{
    if (hd_attribute_is_text(attribute))
        return (hd_value){.text = attribute->kind == HD_PATH ? folders[(int)attribute->fallback]
                                                             : NULL};
    return attribute->kind == HD_LIST ? (hd_value){.list = NULL}
                                      : value_of(attribute, attribute->fallback);
}

static bool check_number(const hd_attribute *attribute, double number, hd_error *error)
{
    const bool whole = attribute->kind != HD_NUMBER;
    if (whole && number != floor(number))
        return hd_invalid(error, "must be a whole number, not %.15g", number);
    const bool bounded = attribute->least != 0 || attribute->most != 0;
    if (!bounded && !whole)
        return true;
    const double least = bounded ? attribute->least : -LARGEST_EXACT;
    const double most = bounded ? attribute->most : LARGEST_EXACT;
    if (!(number >= least && number <= most))
        return hd_invalid(error, "must be from %.16g to %.16g, not %.16g", least, most, number);
    return true;
}

static bool parse_item(const hd_attribute *attribute, double given, int64_t *item, hd_error *error)
{
    if (isnan(given)) {
        *item = HEDDLE_OPEN;
        return attribute->has_open_ends || hd_invalid(error, "cannot hold null");
    }
    if (attribute->has_open_ends)
        given = fmin(fmax(given, -LARGEST_EXACT), LARGEST_EXACT);
    if (!check_number(attribute, given, error))
        return false;
    *item = (int64_t)given;
    return true;
}

static bool parse_list(const hd_attribute *attribute, const double *items, size_t count,
                       hd_arena *arena, hd_value *value, hd_error *error)
{
    hd_list *list = hd_arena_alloc(arena, sizeof *list + count * sizeof list->items[0]);
    if (!list)
        return hd_out_of_memory(error);
    for (; list->count < count; list->count++) {
        if (!parse_item(attribute, items[list->count], &list->items[list->count], error))
            return false;
    }
    value->list = list;
    return true;
}

static bool parse_size(const hd_given *given, hd_value *value, hd_error *error)
{
    uint64_t bytes = 0;
    const double number = given->number;
    if (given->kind == HD_GIVEN_NUMBER && number >= 0 && number <= LARGEST_EXACT)
        bytes = (uint64_t)ceil(number);
    else if (given->kind != HD_GIVEN_TEXT || !hd_parse_bytes(given->text, &bytes) ||
             bytes > (uint64_t)LARGEST_EXACT)
        return hd_invalid(error, "must be a size, such as \"512M\", or a number of bytes");
    value->integer = (int64_t)bytes;
    return true;
}

static bool parse_text(const hd_attribute *attribute, const hd_given *given, hd_arena *arena,
                       hd_value *value, hd_error *error)
{
    if (given->kind != HD_GIVEN_TEXT)
        return hd_invalid(error, "must be a string");
    if (attribute->kind == HD_PATH && !given->text[0])
        return hd_invalid(error, "cannot be empty");
    const bool joined = attribute->kind == HD_PATH && given->folder && given->text[0] != '/';
    const size_t size = (joined ? strlen(given->folder) + 1 : 0) + strlen(given->text) + 1;
    char *text = hd_arena_alloc(arena, size);
    if (!text)
        return hd_out_of_memory(error);
    (void)snprintf(text, size, "%s%s%s", joined ? given->folder : "", joined ? "/" : "",
                   given->text);
    value->text = text;
    return true;
}

static bool parse_texts(const hd_given *given, hd_arena *arena, hd_value *value, hd_error *error)
{
    if (given->kind != HD_GIVEN_LIST || !given->texts || given->count == 0)
        return hd_invalid(error, "must be a list of one or more strings");
    const char **texts = hd_arena_alloc(arena, (given->count + 1) * sizeof(const char *));
    if (!texts)
        return hd_out_of_memory(error);
    for (size_t i = 0; i < given->count; i++)
        if (!(texts[i] = hd_arena_text(arena, given->texts[i])))
            return hd_out_of_memory(error);
    value->texts = texts;
    return true;
}

bool hd_attribute_parse(const hd_attribute *attribute, const hd_given *given, hd_arena *arena,
                        hd_value *value, hd_error *error)
{
    int choice = 0;
    switch (attribute->kind) {
    case HD_FLAG:
        if (given->kind > HD_GIVEN_NUMBER || (given->number != 0 && given->number != 1))
            return hd_invalid(error, "must be true or false");
        break;
    case HD_INTEGER:
    case HD_NUMBER:
        if (given->kind != HD_GIVEN_NUMBER)
            return hd_invalid(error, "must be a number");
        if (!check_number(attribute, given->number, error))
            return false;
        break;
    case HD_CHOICE:
        if (given->kind != HD_GIVEN_TEXT)
            return hd_invalid(error, "must be a string, such as \"%s\"", attribute->choices[0]);
        if (!hd_parse_choice(attribute->choices, given->text, &choice, error))
            return false;
        value->integer = choice;
        return true;
    case HD_SIZE:
        return parse_size(given, value, error);
    case HD_TEXT:
    case HD_PATH:
        return parse_text(attribute, given, arena, value, error);
    case HD_TEXTS:
        return parse_texts(given, arena, value, error);
    case HD_LIST:
        if (given->kind == HD_GIVEN_NUMBER)
            return parse_list(attribute, &given->number, 1, arena, value, error);
        if (given->kind != HD_GIVEN_LIST || given->texts)
            return hd_invalid(error, "must be a list of whole numbers");
        return parse_list(attribute, given->items, given->count, arena, value, error);
    }
    *value = value_of(attribute, given->number);
    return true;
}
