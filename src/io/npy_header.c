/* The header: a magic string, a version, a length, and a Python dictionary as text. */
#include "io/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/content.h"

enum {
    MAGIC_SIZE = 6,
    LENGTH_AT = 8,
    ALIGNMENT = 64,
    LONGEST_DICTIONARY = 1 << 20,
    NUMPY_MAX_DIMS = 64
};

static const char magic[] = "\x93NUMPY";
static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static bool damaged(hd_error *error)
{
    return hd_invalid(error, "its header is damaged");
}

static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static bool take_string(const char **at, hd_text *string)
{
    if (!take(at, "'") && !take(at, "\""))
        return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end)
        return false;
    hd_text_add(string, "%.*s", (int)(end - *at), *at);
    *at = end + 1;
    return true;
}

static const char *refused_kind_name(char kind)
{
    switch (kind) {
    case 'c':
        return "complex numbers";
    case 'O':
        return "Python objects";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or durations";
    default:
        return "elements of an unknown type";
    }
}

static bool take_type(const char **at, hd_npy_header *header, hd_error *error)
{
    static const char accepted[] = "only real, integer and boolean arrays can be read";
    if (take(at, "["))
        return hd_invalid(error, "it holds a structured array; %s", accepted);
    hd_text name = {""};
    if (!take_string(at, &name))
        return damaged(error);
    const char order = name.text[0];
    const char *kind = name.text + (order && strchr("<>|=", order));
    char *end = NULL;
    header->type = hd_npy_type_find(*kind, strtoll(kind + 1, &end, 10));
    if (!header->type || *end)
        return hd_invalid(error, "it holds %s (dtype %s); %s", refused_kind_name(*kind), name.text,
                          accepted);
    header->swapped = (order == '<' || order == '>') && order != native_order;
    return true;
}

static bool take_order(const char **at, hd_npy_header *header, hd_error *error)
{
    header->fortran_order = take(at, "True");
    return header->fortran_order || take(at, "False") || damaged(error);
}

static bool take_shape(const char **at, hd_npy_header *header, hd_error *error)
{
    int64_t dim[NUMPY_MAX_DIMS];
    size_t ndim = 0;
    if (!take(at, "("))
        return damaged(error);
    for (bool more = true; !take(at, ")"); more = take(at, ",")) {
        if (!more || ndim == NUMPY_MAX_DIMS || !isdigit((unsigned char)**at))
            return damaged(error);
        char *end = NULL;
        dim[ndim++] = strtoll(*at, &end, 10);
        *at = end + (*end == 'L'); /* as Python 2 wrote them */
    }
    return hd_shape_make(ndim, dim, &header->shape, error);
}

static bool parse_dictionary(const char *at, hd_npy_header *header, hd_error *error)
{
    static const struct {
        const char *key;
        bool (*take)(const char **at, hd_npy_header *header, hd_error *error);
    } fields[] = {{"descr", take_type}, {"fortran_order", take_order}, {"shape", take_shape}};
    unsigned absent = (1U << HD_COUNT(fields)) - 1;
    if (!take(&at, "{"))
        return damaged(error);
    for (bool more = true; !take(&at, "}"); more = take(&at, ",")) {
        hd_text key = {""};
        if (!more || !take_string(&at, &key) || !take(&at, ":"))
            return damaged(error);
        size_t field = 0;
        while (field < HD_COUNT(fields) && strcmp(fields[field].key, key.text) != 0)
            field++;
        if (field == HD_COUNT(fields) || !(absent >> field & 1))
            return damaged(error);
        absent &= ~(1U << field);
        if (!fields[field].take(&at, header, error))
            return false;
    }
    return !absent || damaged(error);
}

/* Finds where the dictionary starts and ends. */
static bool read_frame(int file, int64_t file_size, int64_t *start, int64_t *end, hd_error *error)
{
    unsigned char frame[LENGTH_AT + sizeof(uint32_t)] = {0};
    const bool whole = hd_read_at(file, frame, sizeof frame, 0);
    if (memcmp(frame, "PK", 2) == 0)
        return hd_invalid(error, "this is a .npz archive; save one array with numpy.save");
    if (memcmp(frame, magic, (size_t)HD_MIN(file_size, MAGIC_SIZE)) != 0)
        return hd_invalid(error, "not a .npy file: it does not start with \\x93NUMPY");
    const int version = frame[MAGIC_SIZE];
    if (whole && (version < 1 || version > 3))
        return hd_invalid(error, "its format is version %d; versions 1 to 3 can be read", version);
    *start = LENGTH_AT + (version == 1 ? 2 : 4);
    int64_t length = 0;
    for (int64_t byte = *start - 1; byte >= LENGTH_AT; byte--)
        length = length << 8 | frame[byte];
    *end = *start + length;
    if (!whole || *end > file_size)
        return hd_invalid(error, "it is truncated: the file ends within its header");
    return length <= LONGEST_DICTIONARY || damaged(error);
}

bool hd_npy_header_read(int file, int64_t file_size, hd_npy_header *header, hd_error *error)
{
    int64_t start = 0;
    if (!read_frame(file, file_size, &start, &header->size, error))
        return false;
    const size_t length = (size_t)(header->size - start);
    char *dictionary = calloc(length + 1, 1);
    if (!dictionary)
        return hd_out_of_memory(error);
    const bool ok = hd_read_at(file, dictionary, length, start)
                        ? parse_dictionary(dictionary, header, error)
                        : damaged(error);
    free(dictionary);
    if (!ok)
        return false;
    const int64_t needed = hd_shape_size(&header->shape) * (int64_t)header->type->size;
    if (file_size - header->size < needed)
        return hd_invalid(error,
                          "it is truncated: shape %s needs %" PRId64 " bytes, but %" PRId64
                          " follow the header",
                          hd_shape_text(&header->shape).text, needed, file_size - header->size);
    return true;
}

hd_npy_preamble hd_npy_preamble_of(const hd_shape *shape, heddle_dtype dtype)
{
    enum { START = LENGTH_AT + 2 };
    hd_text tuple = hd_shape_text(shape);
    if (shape->ndim == 1)
        (void)snprintf(tuple.text, sizeof tuple.text, "(%" PRId64 ",)", shape->dim[0]);
    hd_npy_preamble preamble = {.size = 0};
    const size_t end =
        START + (size_t)snprintf(preamble.bytes + START, sizeof preamble.bytes - START,
                                 "{'descr': '%cf%zu', 'fortran_order': False, 'shape': %s, }",
                                 native_order, hd_dtype_size(dtype), tuple.text);
    preamble.size = hd_round_up(end + 1, ALIGNMENT);
    memcpy(preamble.bytes, magic, MAGIC_SIZE);
    preamble.bytes[MAGIC_SIZE] = 1;
    preamble.bytes[LENGTH_AT] = (char)(preamble.size - START);
    memset(preamble.bytes + end, ' ', preamble.size - end);
    preamble.bytes[preamble.size - 1] = '\n';
    return preamble;
}

void hd_npy_print(FILE *file, const hd_view *array)
{
    const hd_npy_preamble preamble = hd_npy_preamble_of(&array->shape, array->dtype);
    (void)fwrite(preamble.bytes, 1, preamble.size, file);
    (void)fwrite(array->data, hd_dtype_size(array->dtype), (size_t)hd_shape_size(&array->shape),
                 file);
}
