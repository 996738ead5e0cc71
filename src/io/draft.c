#include "io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/paths.h"
#include "io/files.h"

bool hd_draft_name(hd_draft *draft, const char *path, uint64_t token, hd_error *error)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    /* A hash stands for the name, which may already be as long as names can be. */
    char *temporary = NULL;
    if (asprintf(&temporary, "%.*s.heddle-%016" PRIx64 "-%016" PRIx64 ".tmp", (int)(name - path),
                 path, token, hd_hash(0, name, strlen(name))) < 0)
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
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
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
    /* A private result stays private. Some file systems have no modes, which is no failure. */
    if (replaces)
        (void)fchmod(file, (earlier.st_mode & ACCESSPERMS) | S_IWUSR);
    close(file);
    return true;
}

static void remove_temporary(hd_draft *draft)
{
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
    hd_draft draft = {0};
    const bool ok =
        hd_draft_name(&draft, path, fresh_token(), error) && hd_draft_probe(&draft, error);
    hd_draft_discard(&draft);
    return ok;
}
