#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/pages.h"

/* Above this, realloc() moves pages and copies nothing. */
#define REMAPPED_BYTES ((size_t)64 << 20)

bool hd_vector_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size)
{
    const size_t held = *capacity * item_size;
    /* Fewer copies are worth the room, which takes no memory until it is used. */
    const bool is_copied = held >= HD_WORTH_A_HUGE_PAGE / 2 && held < REMAPPED_BYTES;
    const size_t wanted = HD_MAX(HD_MAX(needed, *capacity * (is_copied ? 8 : 2)), 16);
    size_t bytes = 0;
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    if (__builtin_mul_overflow(wanted, item_size, &bytes))
        return false;
    const bool moves = bytes >= HD_WORTH_A_HUGE_PAGE && held < REMAPPED_BYTES;
    void *grown = moves ? hd_huge_alloc(bytes) : realloc(items, bytes);
    if (!grown)
        return false;
    if (moves && items) {
        memcpy(grown, items, held);
        free(items);
    }
    memcpy(items_pointer, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}
