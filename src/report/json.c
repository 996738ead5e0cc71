#include "report/json.h"

#include <math.h>

#include "io/decimal.h"

/* Deeper containers stay on one line. */
enum { DEEPEST_SPREAD = 2 };

/* The bytes of the well-formed UTF-8 character at `text`, or 0. */
static size_t character_length(const unsigned char *text)
{
    if (text[0] < 0x80)
        return 1;
    const size_t length = text[0] < 0xe0 ? 2 : (text[0] < 0xf0 ? 3 : 4);
    uint32_t code = text[0] & (0xffU >> length >> 1);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    const bool leads = text[0] >= 0xc0 && text[0] < 0xf8;
    return leads && code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* File names need not be UTF-8, and JSON must. Without '<', it can stand in a page's <script>. */
static void print_string(FILE *file, const char *text)
{
    (void)putc_unlocked('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        const size_t length = character_length(c);
        if (length == 0 || *c < ' ' || *c == '<') {
            (void)fprintf(file, "\\u%04x", length == 0 ? 0xfffd : *c);
            c++;
            continue;
        }
        if (*c == '"' || *c == '\\')
            (void)putc_unlocked('\\', file);
        for (const unsigned char *end = c + length; c < end; c++)
            (void)putc_unlocked(*c, file);
    }
    (void)putc_unlocked('"', file);
}

static void start_item(hd_json *json, const char *key)
{
    if (json->has_items)
        (void)fputs_unlocked(json->depth > DEEPEST_SPREAD && !json->is_dense ? ", " : ",",
                             json->file);
    if (json->depth > 0 && json->depth <= DEEPEST_SPREAD && !json->is_dense)
        (void)fprintf(json->file, "\n%*s", 2 * json->depth, "");
    if (key) {
        print_string(json->file, key);
        (void)fputs_unlocked(": ", json->file);
    }
    json->has_items = true;
}

void hd_json_open(hd_json *json, const char *key, char bracket)
{
    start_item(json, key);
    (void)putc_unlocked(bracket, json->file);
    json->depth++;
    json->has_items = false;
}

void hd_json_close(hd_json *json, char bracket)
{
    if (json->depth-- <= DEEPEST_SPREAD && json->has_items && !json->is_dense)
        (void)fprintf(json->file, "\n%*s", 2 * json->depth, "");
    (void)putc_unlocked(bracket, json->file);
    if (json->depth == 0)
        (void)putc_unlocked('\n', json->file);
    json->has_items = true;
}

void hd_json_text(hd_json *json, const char *key, const char *text)
{
    start_item(json, key);
    if (text)
        print_string(json->file, text);
    else
        (void)fputs_unlocked("null", json->file);
}

void hd_json_number(hd_json *json, const char *key, double number)
{
    char digits[HD_DECIMAL_SIZE + 1] = "null";
    if (isfinite(number))
        *hd_decimal_print(digits, number, HEDDLE_F64) = '\0';
    start_item(json, key);
    (void)fputs_unlocked(digits, json->file);
}

void hd_json_fixed(hd_json *json, const char *key, uint64_t units, int places)
{
    char digits[HD_DECIMAL_SIZE];
    start_item(json, key);
    (void)fwrite_unlocked(digits, (size_t)(hd_fixed_print(digits, units, places) - digits), 1,
                          json->file);
}

void hd_json_count(hd_json *json, const char *key, uint64_t count)
{
    hd_json_fixed(json, key, count, 0);
}

void hd_json_seconds(hd_json *json, const char *key, double seconds)
{
    hd_json_number(json, key, round(seconds * 1e9) / 1e9);
}
