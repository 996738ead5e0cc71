#include "base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"

void hd_prefer_huge_pages(void *memory, size_t bytes)
{
    if (bytes < HD_HUGE_PAGE)
        return;
    /* Whole pages, so that the mapping is not split and realloc() can still move it. */
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t lead = (uintptr_t)memory % page;
    (void)madvise((char *)memory - lead, hd_round_up(bytes + lead, page), MADV_HUGEPAGE);
}

void *hd_table(size_t count, size_t item_size)
{
    void *table = calloc(HD_MAX(count, 1), item_size);
    if (table)
        hd_prefer_huge_pages(table, count * item_size);
    return table;
}
