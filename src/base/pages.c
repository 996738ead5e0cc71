#include "base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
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

void *hd_huge_alloc(size_t bytes)
{
    if (bytes > SIZE_MAX / 2)
        return NULL;
    bytes = hd_round_up(bytes, HD_HUGE_PAGE);
    void *memory = aligned_alloc(HD_HUGE_PAGE, bytes);
    if (memory)
        hd_prefer_huge_pages(memory, bytes);
    return memory;
}

void *hd_zeroed_lines(size_t bytes)
{
    void *memory = aligned_alloc(HD_CACHE_LINE, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *hd_table(size_t count, size_t item_size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes < HD_WORTH_A_HUGE_PAGE)
        return calloc(HD_MAX(count, 1), item_size);
    /* calloc() would clear used memory page by page. This gets zeros at the first touch, if any. */
    void *table = hd_huge_alloc(bytes);
    if (table && madvise(table, hd_round_up(bytes, HD_HUGE_PAGE), MADV_DONTNEED) != 0)
        memset(table, 0, bytes);
    return table;
}
