/* Device and pinned memory, as work on a stream refers to it. */
#ifndef HD_TESTS_CUDA_DOUBLE_MEMORY_H
#define HD_TESTS_CUDA_DOUBLE_MEMORY_H

#include "tests/cuda_double/machine.h"

/* In place of a device's number. */
enum { CD_PINNED = -1 };

/* The serial number tells an allocation from a later one at the same address. */
typedef struct cd_reference {
    const void *address;
    uint64_t serial;
} cd_reference;

/* False unless the bytes lie within one allocation in that place, which has not been freed. */
bool cd_refer(const void *address, size_t bytes, int place, cd_reference *reference);

/* Lets the host touch the memory, or no longer. False where it does not exist at this point of
 * the streams' order. */
bool cd_expose(cd_reference reference, bool exposed);

/* Fills with what is NaN as an f32 and as an f64. */
void cd_poison(void *data, size_t bytes);

#endif
