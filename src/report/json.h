/* JSON written as it goes, since a report can have millions of entries. */
#ifndef HD_REPORT_JSON_H
#define HD_REPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start from {file}. A `key` is NULL for an item of a list and for the whole document. */
typedef struct hd_json {
    FILE *file;
    int depth;
    bool has_items;
    bool is_dense; /* all on one line */
} hd_json;

/* `bracket` is '{' or '[', and then '}' or ']'. */
void hd_json_open(hd_json *json, const char *key, char bracket);
void hd_json_close(hd_json *json, char bracket);

/* NULL, and a number that is not finite, become null. */
void hd_json_text(hd_json *json, const char *key, const char *text);
void hd_json_number(hd_json *json, const char *key, double number);
void hd_json_count(hd_json *json, const char *key, uint64_t count);
/* units / 10^places, which is far quicker to print than a double. */
void hd_json_fixed(hd_json *json, const char *key, uint64_t units, int places);
/* To the nanosecond: more digits would only make the file longer. */
void hd_json_seconds(hd_json *json, const char *key, double seconds);

#endif
