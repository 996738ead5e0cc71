#include "run/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/pages.h"
#include "io/content.h"
#include "run/vault.h"

static const char magic[] = {'H', 'E', 'D', 'D', 'L', 'E', 'C', 'P'};

enum { PARTS = 4 };

typedef struct layout {
    struct {
        void *data;
        size_t bytes;
    } parts[PARTS];
    char path[PATH_MAX + 64], draft[PATH_MAX + 64];
} layout;

static layout layout_of(const char *folder, const hd_manifest *manifest)
{
    const hd_manifest_head *head = &manifest->head;
    layout made = {.parts = {{(void *)head, sizeof *head},
                             {manifest->batches, head->batch_count * sizeof *manifest->batches},
                             {manifest->steps, head->chain_count * sizeof *manifest->steps},
                             {manifest->verdicts, head->chain_count * sizeof *manifest->verdicts}}};
    (void)snprintf(made.path, sizeof made.path, "%s/" HD_MANIFEST_NAME, folder);
    (void)snprintf(made.draft, sizeof made.draft, "%s/heddle-%016" PRIx64 ".draft", folder,
                   head->job);
    return made;
}

static bool read_body(int file, uint64_t size, const char *folder, hd_manifest *manifest)
{
    const hd_manifest_head *head = &manifest->head;
    if (head->batch_count > size || head->chain_count > size)
        return false;
    manifest->batches = hd_table(head->batch_count, sizeof *manifest->batches);
    manifest->steps = hd_table(head->chain_count, sizeof *manifest->steps);
    manifest->verdicts = hd_table(head->chain_count, sizeof *manifest->verdicts);
    const layout in = layout_of(folder, manifest);
    uint64_t hash = 0;
    uint64_t stored = 0;
    size_t at = 0;
    for (int i = 0; i < PARTS; at += in.parts[i++].bytes) {
        if (!in.parts[i].data ||
            !hd_read_at(file, in.parts[i].data, in.parts[i].bytes, (int64_t)at))
            return false;
        hash = XXH3_64bits_withSeed(in.parts[i].data, in.parts[i].bytes, hash);
    }
    return at + sizeof stored == size && hd_read_at(file, &stored, sizeof stored, (int64_t)at) &&
           stored == hash && head->generation > 0;
}

bool hd_manifest_read(const char *folder, hd_manifest *manifest, hd_error *error)
{
    const layout in = layout_of(folder, manifest);
    struct stat status;
    int file = -1;
    if (access(in.path, F_OK) != 0 && errno == ENOENT)
        return true;
    if (!hd_open_input(in.path, &file, &status, error))
        return false;
    const hd_manifest_head *head = &manifest->head;
    const bool has_head = hd_read_at(file, &manifest->head, sizeof *head, 0) &&
                          memcmp(head->magic, magic, sizeof magic) == 0;
    const bool is_known = has_head && head->version == HD_CHECKPOINT_VERSION;
    const bool ok = is_known && read_body(file, (uint64_t)status.st_size, folder, manifest);
    close(file);
    if (has_head && !is_known)
        return hd_invalid(error,
                          "%s has format %" PRIu64 ", and this heddle reads format %d; it is "
                          "newer or damaged",
                          in.path, head->version, HD_CHECKPOINT_VERSION);
    return ok ||
           hd_invalid(error, "the checkpoint is damaged: %s is cut short or altered", in.path);
}

/* Some file systems cannot sync a folder, and need not. */
static void sync_folder(const char *folder)
{
    const int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file >= 0) {
        (void)fsync(file);
        close(file);
    }
}

bool hd_manifest_write(const char *folder, hd_manifest *manifest, hd_error *error)
{
    memcpy(manifest->head.magic, magic, sizeof magic);
    manifest->head.version = HD_CHECKPOINT_VERSION;
    const layout out = layout_of(folder, manifest);
    const int file = open(out.draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    uint64_t hash = 0;
    size_t at = 0;
    bool ok = file >= 0;
    for (int i = 0; ok && i < PARTS; at += out.parts[i++].bytes) {
        ok = hd_write_at(file, out.parts[i].data, out.parts[i].bytes, (int64_t)at);
        hash = XXH3_64bits_withSeed(out.parts[i].data, out.parts[i].bytes, hash);
    }
    ok = ok && hd_write_at(file, &hash, sizeof hash, (int64_t)at) && fsync(file) == 0;
    ok = file >= 0 && close(file) == 0 && ok;
    if (ok) {
        sync_folder(folder); /* the names of the files of tiles come first */
        ok = rename(out.draft, out.path) == 0;
    }
    if (!ok) {
        (void)hd_fail(error, "cannot write the checkpoint's %s: %s", out.path, strerror(errno));
        (void)unlink(out.draft);
    }
    sync_folder(folder);
    return ok;
}

void hd_manifest_remove(const char *folder, const hd_manifest *manifest)
{
    const layout out = layout_of(folder, manifest);
    (void)unlink(out.path);
    (void)unlink(out.draft);
    sync_folder(folder);
}

void hd_manifest_clear(hd_manifest *manifest)
{
    free(manifest->batches);
    free(manifest->steps);
    free(manifest->verdicts);
}
