/* A hash table from strings, which it does not own, to indices. All zeros is an empty one. */
#ifndef HD_BASE_NAMES_H
#define HD_BASE_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct hd_names {
    struct hd_name *entries;
    size_t count, capacity;
} hd_names;

/* Folds bytes into a running hash. */
uint64_t hd_hash(uint64_t hash, const void *data, size_t bytes);

/* The index stored for the first `length` characters of `name`, or HD_NONE. */
uint32_t hd_names_find(const hd_names *names, const char *name, size_t length);

/* `name` must be new. False when out of memory. */
bool hd_names_add(hd_names *names, const char *name, uint32_t index);
void hd_names_clear(hd_names *names);

#endif
