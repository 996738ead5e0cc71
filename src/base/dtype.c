#include "base/dtype.h"

#include "base/numbers.h"

/* Between two narrow types, this many elements at a time go through f32. */
enum { BATCH = 1024 };

const char *const hd_dtype_names[] = {"f64", "f32", "f16", "bf16", "f8e4m3", NULL};

typedef void converter(void *to, const void *from, int64_t count);

#define DEFINE_CONVERTER(name, statement)                                                          \
    HD_VECTORISED static void name(void *to, const void *from, int64_t count)                      \
    {                                                                                              \
        _Pragma("omp simd") for (int64_t i = 0; i < count; i++)(void)(statement);                  \
    }

#define DEFINE_CONVERTERS(name, dtype)                                                             \
    DEFINE_CONVERTER(name##_to_f64, ((double *)to)[i] = hd_element(from, dtype, i))                \
    DEFINE_CONVERTER(name##_to_f32, ((float *)to)[i] = hd_narrow_element(from, dtype, i))          \
    DEFINE_CONVERTER(f64_to_##name, hd_element_set(to, dtype, i, ((const double *)from)[i]))       \
    DEFINE_CONVERTER(f32_to_##name, hd_narrow_element_set(to, dtype, i, ((const float *)from)[i]))

DEFINE_CONVERTER(f32_to_f64, ((double *)to)[i] = ((const float *)from)[i])
DEFINE_CONVERTER(f64_to_f32, ((float *)to)[i] = (float)((const double *)from)[i])
DEFINE_CONVERTERS(f16, HEDDLE_F16)
DEFINE_CONVERTERS(bf16, HEDDLE_BF16)
DEFINE_CONVERTERS(f8, HEDDLE_F8E4M3)

/* By the dtype that they read, then the one that they write. */
static converter *const converters[][HEDDLE_F8E4M3 + 1] = {
    {NULL, f64_to_f32, f64_to_f16, f64_to_bf16, f64_to_f8},
    {f32_to_f64, NULL, f32_to_f16, f32_to_bf16, f32_to_f8},
    {f16_to_f64, f16_to_f32},
    {bf16_to_f64, bf16_to_f32},
    {f8_to_f64, f8_to_f32},
};

void hd_convert(void *to, heddle_dtype to_dtype, const void *from, heddle_dtype from_dtype,
                int64_t count)
{
    if (to_dtype == from_dtype) {
        memcpy(to, from, (size_t)count * hd_dtype_size(to_dtype));
        return;
    }
    if (converters[from_dtype][to_dtype]) {
        converters[from_dtype][to_dtype](to, from, count);
        return;
    }
    float wide[BATCH];
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = HD_MIN(count - done, BATCH);
        converters[from_dtype][HEDDLE_F32](
            wide, (const char *)from + (size_t)done * hd_dtype_size(from_dtype), batch);
        converters[HEDDLE_F32][to_dtype]((char *)to + (size_t)done * hd_dtype_size(to_dtype), wide,
                                         batch);
    }
}
