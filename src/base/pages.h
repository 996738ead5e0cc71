/* Large allocations, for which page faults cost more than the first pass over the data. */
#ifndef HD_BASE_PAGES_H
#define HD_BASE_PAGES_H

#include <stddef.h>

#define HD_HUGE_PAGE ((size_t)2 << 20)

#define HD_WORTH_A_HUGE_PAGE (HD_HUGE_PAGE / 4)

/* A hint; it does nothing for a small range. */
void hd_prefer_huge_pages(void *memory, size_t bytes);

/* Whole huge pages with any contents, to be given to free(). */
void *hd_huge_alloc(size_t bytes);

/* calloc() on those where it pays, which gives a valid pointer for no items too. */
void *hd_table(size_t count, size_t item_size);

/* Zeros that start at a cache line, for a whole number of those. NULL when out of memory. */
void *hd_zeroed_lines(size_t bytes);

#endif
