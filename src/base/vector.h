/* A typed array that grows. All zeros is an empty one; free() its items to destroy it. */
#ifndef HD_BASE_VECTOR_H
#define HD_BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>

#define HD_VECTOR(type)                                                                            \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

bool hd_vector_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. False, with the vector unchanged, when out of memory. */
#define hd_vector_reserve(vector, extra)                                                           \
    ((vector)->count + (extra) <= (vector)->capacity ||                                            \
     hd_vector_grow(&(vector)->items, &(vector)->capacity, (vector)->count + (extra),              \
                    sizeof(__typeof__(*(vector)->items))))

#define hd_vector_push(vector, ...)                                                                \
    (hd_vector_reserve(vector, 1) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))

#endif
