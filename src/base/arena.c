#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/pages.h"

enum { SMALLEST_BLOCK = 16 << 10, LARGEST_BLOCK = (8 << 20) - 64 };

struct hd_arena_block {
    struct hd_arena_block *previous;
};

bool hd_arena_grow(hd_arena *arena, size_t bytes)
{
    const size_t usual = HD_MIN(arena->total * 3 + SMALLEST_BLOCK, LARGEST_BLOCK);
    const size_t size = HD_MAX(bytes, usual);
    struct hd_arena_block *block = hd_table(1, sizeof *block + size);
    if (!block)
        return false;
    block->previous = arena->blocks;
    *arena = (hd_arena){block, (char *)(block + 1), size, arena->total + size};
    return true;
}

char *hd_arena_text(hd_arena *arena, const char *text)
{
    return hd_arena_copy(arena, text, strlen(text) + 1);
}

void hd_arena_clear(hd_arena *arena)
{
    while (arena->blocks) {
        struct hd_arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (hd_arena){0};
}
