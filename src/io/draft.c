#include "io/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/pages.h"
#include "base/paths.h"
#include "io/files.h"

#define TEMPORARY_START ".heddle-"
#define TEMPORARY TEMPORARY_START "%016" PRIx64 "-%016" PRIx64 ".tmp"

/* A process may have only so many mappings. The count orders nothing, so it is relaxed. */
enum { MOST_HOLDS = 16384 };
static atomic_int holds;

typedef struct place {
    const char *path;
    int folder_length;
    uint64_t name; /* a hash, since the name may already be as long as names can be */
} place;

static place place_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return (place){path, (int)(name - path), hd_hash(0, name, strlen(name))};
}

bool hd_draft_name(hd_draft *draft, const char *path, uint64_t token, hd_error *error)
{
    const place at = place_of(path);
    char *temporary = NULL;
    if (asprintf(&temporary, "%.*s" TEMPORARY, at.folder_length, path, token, at.name) < 0)
        return hd_out_of_memory(error);
    *draft = (hd_draft){.path = path, .temporary = temporary};
    return true;
}

bool hd_draft_fail(const hd_draft *draft, hd_error *error)
{
    return hd_fail(error, "cannot write %s: %s", draft->path, strerror(errno));
}

/* The path is the user's mistake, unless the machine has run out of something. */
static bool refuse(const hd_draft *draft, hd_error *error)
{
    const bool exhausted = errno == ENOSPC || errno == EDQUOT || errno == EMFILE ||
                           errno == ENFILE || errno == ENOMEM || errno == EIO;
    hd_draft_fail(draft, error);
    if (!exhausted)
        error->status = HEDDLE_INVALID;
    return false;
}

static int create_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

/* The lock tells later runs that this one is alive. A mapping keeps it without a descriptor. */
static void hold(hd_draft *draft, int file)
{
    if (atomic_load_explicit(&holds, memory_order_relaxed) >= MOST_HOLDS ||
        flock(file, LOCK_EX | LOCK_NB) != 0)
        return;
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0);
    draft->hold = mapping == MAP_FAILED ? NULL : mapping;
    atomic_fetch_add_explicit(&holds, draft->hold != NULL, memory_order_relaxed);
}

static void let_go(hd_draft *draft)
{
    if (draft->hold) {
        munmap(draft->hold, 1);
        atomic_fetch_sub_explicit(&holds, 1, memory_order_relaxed);
    }
    draft->hold = NULL;
}

bool hd_draft_create(hd_draft *draft, hd_error *error)
{
    struct stat earlier;
    const bool replaces = stat(draft->path, &earlier) == 0;
    if (!replaces && errno != ENOENT)
        return refuse(draft, error);
    if (replaces && !S_ISREG(earlier.st_mode))
        return hd_invalid(error, "cannot write %s: it is %s", draft->path,
                          S_ISDIR(earlier.st_mode) ? "a directory" : "a pipe or a device");
    int file = create_file(draft->temporary);
    if (file < 0 && errno == ENOENT && hd_make_folders_above(draft->temporary))
        file = create_file(draft->temporary);
    if (file < 0)
        return refuse(draft, error);
    draft->owned = true;
    hold(draft, file);
    /* A private result stays private. Some file systems have no modes, which is no failure. */
    if (replaces)
        (void)fchmod(file, (earlier.st_mode & ACCESSPERMS) | S_IWUSR);
    close(file);
    return true;
}

static void remove_temporary(hd_draft *draft)
{
    let_go(draft);
    if (draft->owned)
        unlink(draft->temporary);
    draft->owned = false;
}

bool hd_draft_probe(hd_draft *draft, hd_error *error)
{
    const bool ok = hd_draft_create(draft, error);
    remove_temporary(draft);
    return ok;
}

bool hd_draft_print(hd_draft *draft, bool (*print)(FILE *file, void *context, hd_error *error),
                    void *context, hd_error *error)
{
    if (!hd_draft_create(draft, error))
        return false;
    /* Not "w": ext4 writes a truncated file out at once when it is closed. */
    FILE *file = fopen(draft->temporary, "r+e");
    if (!file)
        return hd_draft_fail(draft, error);
    bool ok = print(file, context, error);
    if (ferror(file))
        ok = hd_draft_fail(draft, error);
    if (fclose(file) != 0 && ok)
        ok = hd_draft_fail(draft, error);
    return ok;
}

bool hd_draft_publish(hd_draft *draft, hd_error *error)
{
    if (rename(draft->temporary, draft->path) != 0)
        return hd_draft_fail(draft, error);
    draft->owned = false;
    return true;
}

void hd_draft_discard(hd_draft *draft)
{
    remove_temporary(draft);
    free(draft->temporary);
    *draft = (hd_draft){0};
}

static int compare_folders(const place *a, const place *b)
{
    return a->folder_length != b->folder_length
               ? a->folder_length - b->folder_length
               : memcmp(a->path, b->path, (size_t)a->folder_length);
}

static int compare_places(const void *first, const void *second)
{
    const place *a = first;
    const place *b = second;
    const int order = compare_folders(a, b);
    return order ? order : (a->name > b->name) - (a->name < b->name);
}

static bool is_temporary_of(const char *name, const place *places, size_t count)
{
    if (strncmp(name, TEMPORARY_START, strlen(TEMPORARY_START)) != 0)
        return false;
    char *rest = NULL;
    char exact[NAME_MAX + 1];
    place wanted = places[0];
    const uint64_t token = strtoull(name + strlen(TEMPORARY_START), &rest, 16);
    wanted.name = *rest ? strtoull(rest + 1, NULL, 16) : 0;
    (void)snprintf(exact, sizeof exact, TEMPORARY, token, wanted.name);
    return strcmp(name, exact) == 0 &&
           bsearch(&wanted, places, count, sizeof wanted, compare_places);
}

/* The places are sorted, and in one folder. */
static void sweep_folder(const place *places, size_t count)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s.", places->folder_length, places->path);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        if (!is_temporary_of(entry->d_name, places, count))
            continue;
        const int file = openat(dirfd(folder), entry->d_name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (file < 0)
            continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0)
            (void)unlinkat(dirfd(folder), entry->d_name, 0);
        close(file);
    }
    closedir(folder);
}

bool hd_files_sweep(const hd_output *outputs, size_t count, hd_error *error)
{
    place *places = hd_table(count, sizeof *places);
    if (!places)
        return hd_out_of_memory(error);
    size_t files = 0;
    for (size_t i = 0; i < count; i++)
        if (outputs[i].sink->path)
            places[files++] = place_of(outputs[i].sink->path);
    qsort(places, files, sizeof *places, compare_places);
    for (size_t first = 0, end = 0; first < files; first = end) {
        while (end < files && compare_folders(&places[first], &places[end]) == 0)
            end++;
        sweep_folder(places + first, end - first);
    }
    free(places);
    return true;
}

static uint64_t fresh_token(void)
{
    const double now = hd_now();
    return hd_hash((uint64_t)gettid(), &now, sizeof now);
}

bool hd_file_replace(const char *path, bool (*print)(FILE *file, void *context, hd_error *error),
                     void *context, hd_error *error)
{
    hd_draft draft = {0};
    const bool ok = hd_draft_name(&draft, path, fresh_token(), error) &&
                    hd_draft_print(&draft, print, context, error) &&
                    hd_draft_publish(&draft, error);
    hd_draft_discard(&draft);
    return ok;
}

bool hd_file_check_writable(const char *path, hd_error *error)
{
    const place at = place_of(path);
    sweep_folder(&at, 1);
    hd_draft draft = {0};
    const bool ok =
        hd_draft_name(&draft, path, fresh_token(), error) && hd_draft_probe(&draft, error);
    hd_draft_discard(&draft);
    return ok;
}
