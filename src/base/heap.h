/* A binary heap in a plain array, which the caller owns and keeps large enough. */
#ifndef HD_BASE_HEAP_H
#define HD_BASE_HEAP_H

#include <stddef.h>

/* Defines name_push and name_pop. `before(a, b)` takes two items; items[0] is before all others. */
#define HD_DEFINE_HEAP(name, type, before)                                                         \
    static inline void name##_rise(__typeof__(type) *items, size_t at, type item)                  \
    {                                                                                              \
        for (; at > 0 && before(item, items[(at - 1) / 2]); at = (at - 1) / 2)                     \
            items[at] = items[(at - 1) / 2];                                                       \
        items[at] = item;                                                                          \
    }                                                                                              \
                                                                                                   \
    static inline void name##_push(__typeof__(type) *items, size_t *count, type item)              \
    {                                                                                              \
        name##_rise(items, (*count)++, item);                                                      \
    }                                                                                              \
                                                                                                   \
    static inline type name##_pop(__typeof__(type) *items, size_t *count)                          \
    {                                                                                              \
        const type top = items[0];                                                                 \
        const size_t last = --*count;                                                              \
        size_t at = 0;                                                                             \
        for (size_t child = 1; child < last; at = child, child = 2 * at + 1) {                     \
            child += child + 1 < last && before(items[child + 1], items[child]);                   \
            items[at] = items[child];                                                              \
        }                                                                                          \
        name##_rise(items, at, items[last]);                                                       \
        return top;                                                                                \
    }

#endif
