/* Many small allocations that end together. All zeros is an empty arena. */
#ifndef HD_BASE_ARENA_H
#define HD_BASE_ARENA_H

#include <stddef.h>

typedef struct hd_arena {
    struct hd_arena_block *blocks;
    char *next;
    size_t left, total;
} hd_arena;

/* Zeroed and aligned to 8 bytes; NULL when out of memory. */
void *hd_arena_alloc(hd_arena *arena, size_t bytes);
void *hd_arena_copy(hd_arena *arena, const void *data, size_t bytes);
char *hd_arena_text(hd_arena *arena, const char *text);
void hd_arena_clear(hd_arena *arena);

#endif
