/* Text for messages and settings. */
#ifndef HD_BASE_TEXT_H
#define HD_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* A short string returned by value, for use as `hd_bytes_text(n).text` within one call. */
typedef struct hd_text {
    char text[160];
} hd_text;

/* Appends what fits. */
void hd_text_add(hd_text *text, const char *format, ...) HD_PRINTF(2);

/* "1.5 GiB" */
hd_text hd_bytes_text(uint64_t bytes);

/* "12.3 ms" */
hd_text hd_seconds_text(double seconds);

/* Control characters become '?', so that users' text cannot drive a terminal. */
void hd_print_plainly(FILE *file, const char *text);

/* Reads "4096", "512M" or "1.5G", in powers of 1,024. */
bool hd_parse_bytes(const char *text, uint64_t *bytes);

/* Finds the known name nearest to a misspelt one: start from {.word = ...}, offer each name. */
typedef struct hd_suggestion {
    const char *word, *best;
    size_t distance;
} hd_suggestion;

void hd_suggestion_offer(hd_suggestion *suggestion, const char *name);

/* "; did you mean \"x\"?", or nothing where no name is near. */
hd_text hd_suggestion_text(const hd_suggestion *suggestion);

/* The place of `word` among NULL-terminated `choices`. The error lists them. */
bool hd_parse_choice(const char *const *choices, const char *word, int *choice, hd_error *error);

#endif
