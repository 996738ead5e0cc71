#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/pages.h"

bool hd_vector_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size)
{
    const size_t wanted = HD_MAX(HD_MAX(needed, *capacity * 2), 16);
    void *items = NULL;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    hd_prefer_huge_pages(items, wanted * item_size);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return true;
}
