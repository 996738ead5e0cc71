#include "run/vault.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "base/pages.h"
#include "io/content.h"

#define NAME_START "heddle-%016" PRIx64 "-"
#define NAME NAME_START "%" PRIu32 "-%" PRIu32 ".tiles"

/* After the tiles and their entries. */
typedef struct trailer {
    char magic[8];
    uint64_t version, job, count, entries_hash;
} trailer;

static const trailer blank_trailer = {{'H', 'E', 'D', 'D', 'L', 'E', 'T', 'L'},
                                      .version = HD_CHECKPOINT_VERSION};

typedef struct path {
    char text[PATH_MAX + 64];
} path;

static path path_of(const hd_vault *vault, uint32_t batch, uint32_t rank)
{
    path made;
    (void)snprintf(made.text, sizeof made.text, "%s/" NAME, vault->folder, vault->job, batch, rank);
    return made;
}

static bool cannot_write(const hd_vault *vault, uint32_t batch, hd_error *error)
{
    const char *reason = strerror(errno);
    return hd_fail(error, "cannot write the checkpoint's %s: %s",
                   path_of(vault, batch, vault->rank).text, reason);
}

static bool is_damaged(const hd_vault *vault, uint32_t batch, uint32_t rank, hd_error *error)
{
    return hd_invalid(error, "the checkpoint is damaged: %s is cut short or altered",
                      path_of(vault, batch, rank).text);
}

/* With the lock held. NULL, with errno set, on failure. */
static hd_vault_file *file_of(hd_vault *vault, uint32_t batch)
{
    for (size_t i = 0; i < vault->unsealed.count; i++)
        if (vault->unsealed.items[i].batch == batch)
            return &vault->unsealed.items[i];
    if (!hd_vector_reserve(&vault->unsealed, 1))
        return NULL;
    const int descriptor = open(path_of(vault, batch, vault->rank).text,
                                O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    vault->unsealed.items[vault->unsealed.count] = (hd_vault_file){batch, descriptor, .end = 0};
    return &vault->unsealed.items[vault->unsealed.count++];
}

bool hd_vault_save(hd_vault *vault, uint32_t batch, uint32_t tile, const void *data,
                   hd_error *error)
{
    const uint64_t bytes = vault->tile_bytes[tile];
    hd_vault_entry entry = {tile, 0, bytes, XXH3_64bits(data, bytes)};
    pthread_mutex_lock(&vault->lock);
    hd_vault_file *file = file_of(vault, batch);
    const int descriptor = file ? file->descriptor : -1;
    entry.offset = file ? file->end : 0;
    const bool listed = file && hd_vector_push(&file->entries, entry);
    if (listed)
        file->end += bytes;
    pthread_mutex_unlock(&vault->lock);
    return (listed && hd_write_at(descriptor, data, bytes, (int64_t)entry.offset)) ||
           cannot_write(vault, batch, error);
}

bool hd_vault_seal(hd_vault *vault, uint32_t batch, hd_error *error)
{
    pthread_mutex_lock(&vault->lock);
    hd_vault_file *found = file_of(vault, batch);
    const hd_vault_file file = found ? *found : (hd_vault_file){0};
    if (found)
        *found = vault->unsealed.items[--vault->unsealed.count];
    pthread_mutex_unlock(&vault->lock);
    if (!found)
        return cannot_write(vault, batch, error);
    const size_t bytes = file.entries.count * sizeof(hd_vault_entry);
    trailer last = blank_trailer;
    last.job = vault->job;
    last.count = file.entries.count;
    last.entries_hash = XXH3_64bits(file.entries.items, bytes);
    bool ok = (hd_write_at(file.descriptor, file.entries.items, bytes, (int64_t)file.end) &&
               hd_write_at(file.descriptor, &last, sizeof last, (int64_t)(file.end + bytes)) &&
               fsync(file.descriptor) == 0) ||
              cannot_write(vault, batch, error);
    ok = (close(file.descriptor) == 0 || cannot_write(vault, batch, error)) && ok;
    free(file.entries.items);
    return ok;
}

bool hd_vault_restore(const hd_vault *vault, uint32_t tile, void *data, hd_error *error)
{
    const hd_saved_tile *saved = &vault->saved[tile];
    const uint64_t bytes = vault->tile_bytes[tile];
    struct stat status;
    int descriptor = -1;
    if (!hd_open_input(path_of(vault, saved->batch, saved->rank).text, &descriptor, &status, error))
        return false;
    const bool ok = hd_read_at(descriptor, data, bytes, (int64_t)saved->offset) &&
                    XXH3_64bits(data, bytes) == saved->hash;
    close(descriptor);
    return ok || is_damaged(vault, saved->batch, saved->rank, error);
}

static bool note_entries(hd_vault *vault, const hd_vault_entry *entries, const trailer *last,
                         uint32_t batch, uint32_t rank)
{
    if (XXH3_64bits(entries, last->count * sizeof *entries) != last->entries_hash)
        return false;
    for (const hd_vault_entry *entry = entries; entry < entries + last->count; entry++) {
        if (entry->tile >= vault->tile_count || entry->bytes != vault->tile_bytes[entry->tile])
            return false;
        vault->saved[entry->tile] = (hd_saved_tile){batch, rank, entry->offset, entry->hash};
    }
    return true;
}

bool hd_vault_list(hd_vault *vault, uint32_t batch, uint32_t rank, hd_error *error)
{
    struct stat status;
    int descriptor = -1;
    if (!hd_open_input(path_of(vault, batch, rank).text, &descriptor, &status, error))
        return hd_fail_in(error, "the checkpoint is damaged");
    trailer last = {0};
    const int64_t at = status.st_size - (int64_t)sizeof last;
    bool ok = at >= 0 && hd_read_at(descriptor, &last, sizeof last, at) &&
              memcmp(&last, &blank_trailer, offsetof(trailer, job)) == 0 &&
              last.job == vault->job &&
              last.count <= HD_MIN((uint64_t)at / sizeof(hd_vault_entry), vault->tile_count);
    const size_t bytes = ok ? last.count * sizeof(hd_vault_entry) : 0;
    hd_vault_entry *entries = hd_table(bytes, 1);
    ok = ok && entries && hd_read_at(descriptor, entries, bytes, at - (int64_t)bytes) &&
         note_entries(vault, entries, &last, batch, rank);
    close(descriptor);
    if (!entries)
        return hd_out_of_memory(error);
    free(entries);
    return ok || is_damaged(vault, batch, rank, error);
}

bool hd_vault_probe(const hd_vault *vault, uint32_t token, hd_error *error)
{
    enum { UNUSED_BATCH = 1 };
    const int file = open(path_of(vault, UNUSED_BATCH, token).text,
                          O_WRONLY | O_CLOEXEC | (vault->rank == 0 ? O_CREAT : 0), 0666);
    if (file < 0 && vault->rank > 0)
        return hd_invalid(error,
                          "its %s is not the one that rank 0 sees; all nodes must share the folder",
                          vault->folder);
    if (file < 0)
        return hd_fail(error, "cannot keep checkpoints in %s: %s", vault->folder, strerror(errno));
    close(file);
    return true;
}

/* The batch of a file that is named exactly as one of this job's, or else 0. */
static uint32_t batch_named(const hd_vault *vault, const char *name)
{
    char expected[NAME_MAX + 1];
    const int length = snprintf(expected, sizeof expected, NAME_START, vault->job);
    if (strncmp(name, expected, (size_t)length) != 0)
        return 0;
    char *rest = NULL;
    const uint32_t batch = (uint32_t)strtoul(name + length, &rest, 10);
    const uint32_t rank = *rest ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    (void)snprintf(expected, sizeof expected, NAME, vault->job, batch, rank);
    return strcmp(name, expected) == 0 ? batch : 0;
}

void hd_vault_sweep(const hd_vault *vault, const uint32_t *kept, size_t count, uint32_t first_kept)
{
    DIR *folder = opendir(vault->folder);
    if (!folder)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        const uint32_t batch = batch_named(vault, entry->d_name);
        bool stays = batch == 0 || batch >= first_kept;
        for (size_t i = 0; i < count; i++)
            stays |= kept[i] == batch;
        if (!stays)
            (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

void hd_vault_clear(hd_vault *vault)
{
    for (size_t i = 0; i < vault->unsealed.count; i++) {
        close(vault->unsealed.items[i].descriptor);
        free(vault->unsealed.items[i].entries.items);
    }
    free(vault->unsealed.items);
    free(vault->saved);
}
