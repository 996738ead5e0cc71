/* The bytes of files. */
#ifndef HD_IO_CONTENT_H
#define HD_IO_CONTENT_H

#include <sys/stat.h>

#include "base/error.h"

/* Opens a regular file for reading. */
bool hd_open_input(const char *path, int *file, struct stat *status, hd_error *error);

/* Reads exactly `bytes`, or fails with errno set: to ENODATA where the file ends first. */
bool hd_read_at(int file, void *data, size_t bytes, int64_t offset);

/* Writes exactly `bytes`, or fails with errno set. */
bool hd_write_at(int file, const void *data, size_t bytes, int64_t offset);

/* A whole text file. */
typedef struct hd_content {
    const char *path;
    char *text; /* free() it; a byte order mark is gone, and the only NUL is at the end */
    size_t size;
} hd_content;

bool hd_content_read(const char *path, hd_content *content, hd_error *error);

/* Steps over an LF, a CRLF or a CR. */
static inline const char *hd_past_line_end(const char *at)
{
    at += *at == '\r';
    return at + (*at == '\n');
}

typedef struct hd_text_place {
    size_t line, column; /* from 1 */
} hd_text_place;

/* Counts from the start of the text, so it is for messages only. */
hd_text_place hd_content_place(const hd_content *content, const char *at);

/* Puts "<path>, line <n>: " before the message, and gives false. */
bool hd_content_blame(const hd_content *content, const char *at, hd_error *error);

#endif
