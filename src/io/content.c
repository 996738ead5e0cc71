#include "io/content.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/pages.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

bool hd_open_input(const char *path, int *file, struct stat *status, hd_error *error)
{
    /* Without O_NONBLOCK, a pipe with no writer would hang the run. */
    const int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (opened < 0)
        return hd_invalid(error, "cannot open %s: %s", path, strerror(errno));
    if (fstat(opened, status) != 0 || !S_ISREG(status->st_mode)) {
        close(opened);
        return hd_invalid(error, "cannot read %s: it is a folder, a pipe or a device", path);
    }
    *file = opened;
    return true;
}

bool hd_read_at(int file, void *data, size_t bytes, int64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = pread(file, (char *)data + done, bytes - done, offset + (off_t)done);
        if (got == 0)
            errno = ENODATA;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool read_text(int file, hd_content *content, hd_error *error)
{
    char start[sizeof byte_order_mark] = "";
    const bool marked =
        hd_read_at(file, start, sizeof start - 1, 0) && strcmp(start, byte_order_mark) == 0;
    const size_t skipped = marked && content->size >= strlen(start) ? strlen(start) : 0;
    content->size -= skipped;
    content->text = hd_table(content->size + 1, 1);
    if (!content->text)
        return hd_fail(error, "out of memory for %s", content->path);
    if (!hd_read_at(file, content->text, content->size, (int64_t)skipped))
        return hd_invalid(error, "cannot read %s: %s", content->path, strerror(errno));
    const char *zero = memchr(content->text, 0, content->size);
    if (!zero)
        return true;
    hd_error_set(error, HEDDLE_INVALID,
                 "a zero byte, so this is UTF-16 or binary data; save it as UTF-8 text");
    return hd_content_blame(content, zero, error);
}

bool hd_content_read(const char *path, hd_content *content, hd_error *error)
{
    int file = -1;
    struct stat status;
    if (!hd_open_input(path, &file, &status, error))
        return false;
    hd_content made = {.path = path, .size = (size_t)status.st_size};
    const bool ok = read_text(file, &made, error);
    close(file);
    if (ok)
        *content = made;
    else
        free(made.text);
    return ok;
}

hd_text_place hd_content_place(const hd_content *content, const char *at)
{
    hd_text_place place = {1, 1};
    for (const char *c = content->text; c < at; c++) {
        const bool continues_character = (*c & 0xc0) == 0x80;
        if (*c == '\n' || (*c == '\r' && c[1] != '\n'))
            place = (hd_text_place){place.line + 1, 1};
        else if (!continues_character)
            place.column++;
    }
    return place;
}

bool hd_content_blame(const hd_content *content, const char *at, hd_error *error)
{
    return hd_fail_in(error, "%s, line %zu", content->path, hd_content_place(content, at).line);
}

bool hd_write_at(int file, const void *data, size_t bytes, int64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t put =
            pwrite(file, (const char *)data + done, bytes - done, offset + (off_t)done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}
