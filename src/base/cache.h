#ifndef HD_BASE_CACHE_H
#define HD_BASE_CACHE_H

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Where the user's cache keeps the file for `key`. False where there is no such place. */
static inline bool hd_cache_path(const char *kind, uint64_t key, const char *extension,
                                 char path[PATH_MAX])
{
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    const bool is_set = cache && *cache;
    return (is_set || (home && *home)) &&
           snprintf(path, PATH_MAX, "%s%s/heddle/%s-%016" PRIx64 ".%s", is_set ? cache : home,
                    is_set ? "" : "/.cache", kind, key, extension) < PATH_MAX;
}

#endif
