#include "io/npy.h"

#include <string.h>

#include "base/numbers.h"

#define DEFINE_DECODE(name, type, value)                                                           \
    static void name(const unsigned char *bytes, size_t count, double *values)                     \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            type stored;                                                                           \
            memcpy(&stored, bytes + i * sizeof stored, sizeof stored);                             \
            values[i] = (double)(value);                                                           \
        }                                                                                          \
    }

DEFINE_DECODE(decode_bool, uint8_t, stored != 0)
DEFINE_DECODE(decode_i8, int8_t, stored)
DEFINE_DECODE(decode_i16, int16_t, stored)
DEFINE_DECODE(decode_i32, int32_t, stored)
DEFINE_DECODE(decode_i64, int64_t, stored)
DEFINE_DECODE(decode_u8, uint8_t, stored)
DEFINE_DECODE(decode_u16, uint16_t, stored)
DEFINE_DECODE(decode_u32, uint32_t, stored)
DEFINE_DECODE(decode_u64, uint64_t, stored)
DEFINE_DECODE(decode_f16, uint16_t, hd_narrow_value(HEDDLE_F16, stored))
DEFINE_DECODE(decode_f32, float, stored)
DEFINE_DECODE(decode_f64, double, stored)
DEFINE_DECODE(decode_long_double, long double, stored)

const hd_npy_type *hd_npy_type_find(char kind, int64_t size)
{
    static const hd_npy_type types[] = {
        {'b', 1, decode_bool},
        {'i', 1, decode_i8},
        {'i', 2, decode_i16},
        {'i', 4, decode_i32},
        {'i', 8, decode_i64},
        {'u', 1, decode_u8},
        {'u', 2, decode_u16},
        {'u', 4, decode_u32},
        {'u', 8, decode_u64},
        {'f', 2, decode_f16},
        {'f', 4, decode_f32},
        {'f', 8, decode_f64},
        {'f', sizeof(long double), decode_long_double},
    };
    for (size_t i = 0; i < HD_COUNT(types); i++)
        if (types[i].kind == kind && (int64_t)types[i].size == size)
            return &types[i];
    return NULL;
}
