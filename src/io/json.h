/* Strict JSON, a piece at a time. A tree of a million kernels would take most of a gigabyte, so
 * the outer objects and lists are walked here, and cJSON parses each of their entries alone.
 * Every failure names the file and the line. */
#ifndef HD_IO_JSON_H
#define HD_IO_JSON_H

#include <cJSON.h>

#include "io/content.h"

typedef struct hd_json_entry {
    const char *at;    /* where its value starts in the text */
    const char *key;   /* NULL in a list */
    const cJSON *tree; /* NULL for a list or an object in an outline */
} hd_json_entry;

/* What it is given lasts for the call only. The walk puts the line before a failure's message. */
typedef bool hd_json_visit(void *context, const hd_json_entry *entry, hd_error *error);

/* Visits the members of the object that is the whole text, and skips over what they contain. */
bool hd_json_outline(const hd_content *content, hd_json_visit *visit, void *context,
                     hd_error *error);

/* Visits the entries of the object or list that starts at `at`. */
bool hd_json_walk(const hd_content *content, const char *at, hd_json_visit *visit, void *context,
                  hd_error *error);

/* Visits the one value that starts at `at`. */
bool hd_json_visit_value(const hd_content *content, const char *at, hd_json_visit *visit,
                         void *context, hd_error *error);

/* "a string", "a list", ... */
const char *hd_json_kind(const cJSON *value);

/* Finds `key` among the NULL-terminated `keys`. The error suggests the nearest. */
bool hd_json_find_key(const char *const *keys, const char *key, int *index, hd_error *error);

#endif
