/* Many small allocations that end together. All zeros is an empty arena. */
#ifndef HD_BASE_ARENA_H
#define HD_BASE_ARENA_H

#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"

typedef struct hd_arena {
    struct hd_arena_block *blocks;
    char *next;
    size_t left, total;
} hd_arena;

bool hd_arena_grow(hd_arena *arena, size_t bytes);

/* Zeroed and aligned to 8 bytes; NULL when out of memory. */
static inline void *hd_arena_alloc(hd_arena *arena, size_t bytes)
{
    bytes = hd_round_up(bytes, 8);
    if (bytes >= arena->left && !hd_arena_grow(arena, bytes + 8))
        return NULL;
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

static inline void *hd_arena_copy(hd_arena *arena, const void *data, size_t bytes)
{
    void *copy = hd_arena_alloc(arena, bytes);
    if (copy && bytes)
        memcpy(copy, data, bytes);
    return copy;
}

char *hd_arena_text(hd_arena *arena, const char *text);
void hd_arena_clear(hd_arena *arena);

#endif
