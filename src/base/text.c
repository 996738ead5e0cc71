#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

enum { LONGEST_COMPARED = 64 };

static const char unit_letters[] = "KMGTPE";

void hd_text_add(hd_text *text, const char *format, ...)
{
    const size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

hd_text hd_bytes_text(uint64_t bytes)
{
    hd_text text = {""};
    double amount = (double)bytes;
    int unit = -1;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    if (unit < 0)
        hd_text_add(&text, "%.0f B", amount);
    else
        hd_text_add(&text, "%.1f %ciB", amount, unit_letters[unit]);
    return text;
}

hd_text hd_seconds_text(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds > 0 && seconds < 0.9995 && unit + 1 < sizeof units / sizeof *units; unit++)
        seconds *= 1000;
    hd_text text = {""};
    hd_text_add(&text, seconds < 100 ? "%.3g %s" : "%.0f %s", seconds, units[unit]);
    return text;
}

void hd_print_plainly(FILE *file, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        (void)fputc(*c < ' ' || *c == 0x7f ? '?' : *c, file);
}

bool hd_parse_bytes(const char *text, uint64_t *bytes)
{
    char *rest = NULL;
    double amount = strtod(text, &rest);
    if (rest == text)
        return false;
    const char *unit = *rest ? strchr(unit_letters, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        amount = ldexp(amount, 10 * (int)(unit - unit_letters + 1));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || !(amount >= 0 && amount < 0x1p63))
        return false;
    *bytes = (uint64_t)amount;
    return true;
}

static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strnlen(a, LONGEST_COMPARED);
    const size_t columns = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= columns; j++)
        row[j] = j;
    for (size_t i = 0; i < rows; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < columns; j++) {
            const size_t replace =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            const size_t insert = HD_MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = HD_MIN(replace, insert);
        }
    }
    return row[columns];
}

void hd_suggestion_offer(hd_suggestion *suggestion, const char *name)
{
    const size_t length = strlen(suggestion->word);
    const size_t shorter = HD_MIN(length, strlen(name));
    size_t distance = edit_distance(suggestion->word, name);
    /* "inputs" for "in": one word starts the other. */
    if (shorter >= 2 && strncasecmp(suggestion->word, name, shorter) == 0)
        distance = HD_MIN(distance, 2);
    if (distance <= (length + 1) / 2 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

hd_text hd_suggestion_text(const hd_suggestion *suggestion)
{
    hd_text text = {""};
    if (suggestion->best)
        hd_text_add(&text, "; did you mean \"%.100s\"?", suggestion->best);
    return text;
}

bool hd_parse_choice(const char *const *choices, const char *word, int *choice, hd_error *error)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], word) == 0) {
            *choice = i;
            return true;
        }
    hd_text list = {""};
    for (int i = 0; choices[i]; i++)
        hd_text_add(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return hd_invalid(error, "must be %s, not \"%.100s\"", list.text, word);
}
