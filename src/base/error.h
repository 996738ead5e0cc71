/* A failure and its readable reason. Functions that can fail return false and fill one in. */
#ifndef HD_BASE_ERROR_H
#define HD_BASE_ERROR_H

#include "heddle.h"

#define HD_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { HD_MESSAGE_SIZE = 1020 };

typedef struct hd_error {
    heddle_status status;
    char message[HD_MESSAGE_SIZE];
} hd_error;

/* Control characters become '?', so that users' text cannot drive a terminal. */
void hd_error_set(hd_error *error, heddle_status status, const char *format, ...) HD_PRINTF(3);

/* Puts "<context>: " before the message. */
void hd_error_prefix(hd_error *error, const char *format, ...) HD_PRINTF(2);

static inline bool hd_false(void)
{
    return false;
}

/* Macros, so that static analysis sees that they give false. */
#define hd_invalid(error, ...) (hd_error_set(error, HEDDLE_INVALID, __VA_ARGS__), hd_false())
#define hd_fail(error, ...) (hd_error_set(error, HEDDLE_FAILED, __VA_ARGS__), hd_false())
#define hd_out_of_memory(error) hd_fail(error, "out of memory")
#define hd_fail_in(error, ...) (hd_error_prefix(error, __VA_ARGS__), hd_false())

#endif
