#include "report/json.h"

#include <cJSON.h>
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "io/decimal.h"

/* Deeper containers stay on one line. */
enum { DEEPEST_SPREAD = 2 };

static void print_string(FILE *file, const char *text)
{
    char quoted[6 * HD_MESSAGE_SIZE + 8];
    cJSON string = {.type = cJSON_String, .valuestring = (char *)text};
    (void)fputs(cJSON_PrintPreallocated(&string, quoted, sizeof quoted, false) ? quoted : "null",
                file);
}

static void start_item(hd_json *json, const char *key)
{
    if (json->has_items)
        (void)fputs(json->depth > DEEPEST_SPREAD ? ", " : ",", json->file);
    if (json->depth > 0 && json->depth <= DEEPEST_SPREAD)
        (void)fprintf(json->file, "\n%*s", 2 * json->depth, "");
    if (key) {
        print_string(json->file, key);
        (void)fputs(": ", json->file);
    }
    json->has_items = true;
}

void hd_json_open(hd_json *json, const char *key, char bracket)
{
    start_item(json, key);
    (void)fputc(bracket, json->file);
    json->depth++;
    json->has_items = false;
}

void hd_json_close(hd_json *json, char bracket)
{
    if (json->depth-- <= DEEPEST_SPREAD && json->has_items)
        (void)fprintf(json->file, "\n%*s", 2 * json->depth, "");
    (void)fputc(bracket, json->file);
    if (json->depth == 0)
        (void)fputc('\n', json->file);
    json->has_items = true;
}

void hd_json_text(hd_json *json, const char *key, const char *text)
{
    start_item(json, key);
    if (text)
        print_string(json->file, text);
    else
        (void)fputs("null", json->file);
}

void hd_json_number(hd_json *json, const char *key, double number)
{
    char digits[HD_DECIMAL_SIZE + 1] = "null";
    if (isfinite(number))
        *hd_decimal_print(digits, number, HEDDLE_F64) = '\0';
    start_item(json, key);
    (void)fputs(digits, json->file);
}

void hd_json_count(hd_json *json, const char *key, uint64_t count)
{
    start_item(json, key);
    (void)fprintf(json->file, "%" PRIu64, count);
}
