#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void hd_error_set(hd_error *error, heddle_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    error->status = status;
}

void hd_error_prefix(hd_error *error, const char *format, ...)
{
    char context[HD_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    const hd_error cause = *error;
    hd_error_set(error, cause.status, "%s: %s", context, cause.message);
}
