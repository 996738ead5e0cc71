#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/pages.h"

struct hd_name {
    const char *name; /* NULL in an empty entry */
    uint32_t hash, index;
};

static uint64_t fold(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t hd_hash(uint64_t hash, const void *data, size_t bytes)
{
    const unsigned char *next = data;
    uint64_t word = 0;
    for (; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = fold(hash, word);
    }
    for (word = 1; bytes > 0; bytes--)
        word = word << 8 | *next++;
    return fold(hash, word);
}

uint32_t hd_names_find(const hd_names *names, const char *name, size_t length)
{
    if (names->count == 0)
        return HD_NONE;
    const uint32_t hash = (uint32_t)hd_hash(0, name, length);
    for (size_t at = hash;; at++) {
        const struct hd_name *entry = &names->entries[at & (names->capacity - 1)];
        if (!entry->name)
            return HD_NONE;
        if (entry->hash == hash && strncmp(entry->name, name, length) == 0 && !entry->name[length])
            return entry->index;
    }
}

static void place(hd_names *names, struct hd_name entry)
{
    size_t at = entry.hash;
    while (names->entries[at & (names->capacity - 1)].name)
        at++;
    names->entries[at & (names->capacity - 1)] = entry;
    names->count++;
}

bool hd_names_add(hd_names *names, const char *name, uint32_t index)
{
    if (names->count * 2 >= names->capacity) {
        hd_names larger = {.capacity = HD_MAX(names->capacity * 4, 64)};
        larger.entries = hd_table(larger.capacity, sizeof *larger.entries);
        if (!larger.entries)
            return false;
        for (size_t at = 0; at < names->capacity; at++)
            if (names->entries[at].name)
                place(&larger, names->entries[at]);
        free(names->entries);
        *names = larger;
    }
    place(names, (struct hd_name){name, (uint32_t)hd_hash(0, name, strlen(name)), index});
    return true;
}

void hd_names_clear(hd_names *names)
{
    free(names->entries);
    *names = (hd_names){0};
}
