/* The types of elements, and reading and writing one of any type. The formulas serve the CPU and
 * device code alike. They choose with masks, since a branch would keep loops from vectorising. */
#ifndef HD_BASE_DTYPE_H
#define HD_BASE_DTYPE_H

#include <math.h>
#include <string.h>

#include "base/compile.h"
#include "heddle.h"

/* Indexed by dtype, and NULL-terminated. */
extern const char *const hd_dtype_names[];

static inline bool hd_dtype_is_known(heddle_dtype dtype)
{
    return (unsigned)dtype <= HEDDLE_F8E4M3;
}

/* The types below f32 only store numbers: arithmetic on them is done in f32. */
HD_FORMULA bool hd_dtype_is_narrow(heddle_dtype dtype)
{
    return dtype > HEDDLE_F32;
}

static inline heddle_dtype hd_dtype_widened(heddle_dtype dtype)
{
    return hd_dtype_is_narrow(dtype) ? HEDDLE_F32 : dtype;
}

HD_FORMULA size_t hd_dtype_size(heddle_dtype dtype)
{
    return dtype == HEDDLE_F8E4M3 ? 1 : hd_dtype_is_narrow(dtype) ? 2 : (size_t)8 >> dtype;
}

/* The bits of the fraction, without the leading one. */
HD_FORMULA int hd_fraction_bits(heddle_dtype dtype)
{
    if (!hd_dtype_is_narrow(dtype))
        return dtype == HEDDLE_F64 ? 52 : 23;
    return dtype == HEDDLE_F16 ? 10 : dtype == HEDDLE_BF16 ? 7 : 3;
}

/* The narrowest type that holds every value of both. */
static inline heddle_dtype hd_dtype_promote(heddle_dtype a, heddle_dtype b)
{
    if (a != b && hd_dtype_size(a) == hd_dtype_size(b))
        return HEDDLE_F32;
    return hd_dtype_size(a) > hd_dtype_size(b) ? a : b;
}

HD_FORMULA float hd_f32_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HD_FORMULA uint32_t hd_f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HD_FORMULA uint32_t hd_choose_bits(bool condition, uint32_t yes, uint32_t no)
{
    return no ^ ((yes ^ no) & (0U - condition));
}

typedef struct hd_narrow_format {
    uint32_t sign, bias; /* the sign's place, and the exponent's bias */
    uint32_t overflow;   /* what too large a magnitude becomes: infinity, or else the largest */
    uint32_t nan;
} hd_narrow_format;

HD_FORMULA hd_narrow_format hd_narrow_format_of(heddle_dtype dtype)
{
    const hd_narrow_format f16 = {15, 15, 0x7c00, 0x7e00}, bf16 = {15, 127, 0x7f80, 0x7fc0};
    const hd_narrow_format f8 = {7, 7, 0x7e, 0x7f};
    return dtype == HEDDLE_F16 ? f16 : dtype == HEDDLE_BF16 ? bf16 : f8;
}

/* The value of a narrow type's bits. */
HD_FORMULA float hd_narrow_value(heddle_dtype dtype, uint32_t code)
{
    if (dtype == HEDDLE_BF16)
        return hd_f32_of_bits(code << 16);
    const hd_narrow_format format = hd_narrow_format_of(dtype);
    const uint32_t fraction = (uint32_t)hd_fraction_bits(dtype);
    const uint32_t size = code & ((1U << format.sign) - 1);
    const uint32_t normal = (size << (23 - fraction)) + ((127 - format.bias) << 23);
    const float tiny = (float)(int32_t)size * hd_f32_of_bits((128 - format.bias - fraction) << 23);
    const uint32_t finite = hd_choose_bits(size >> fraction, normal, hd_f32_bits(tiny));
    const bool is_finite = size < (dtype == HEDDLE_F16 ? format.overflow : format.nan);
    return hd_f32_of_bits(hd_choose_bits(is_finite, finite, normal | 0x7f800000) |
                          code >> format.sign << 31);
}

/* The bits of a narrow type's nearest value, with ties to even. */
HD_FORMULA uint32_t hd_narrow_code(heddle_dtype dtype, float value)
{
    const hd_narrow_format format = hd_narrow_format_of(dtype);
    const uint32_t dropped = 23 - (uint32_t)hd_fraction_bits(dtype);
    const uint32_t bits = hd_f32_bits(value), size = bits & 0x7fffffff;
    const uint32_t below_half = (1U << (dropped - 1)) - 1, odd = size >> dropped & 1;
    uint32_t code = (size - ((127 - format.bias) << 23) + below_half + odd) >> dropped;
    if (dtype != HEDDLE_BF16) {
        /* The last bit of this number is worth the least subnormal, so adding it rounds. */
        const uint32_t anchor = (128 - format.bias + dropped) << 23;
        const uint32_t tiny = hd_f32_bits(hd_f32_of_bits(size) + hd_f32_of_bits(anchor)) - anchor;
        code = hd_choose_bits(size < (128 - format.bias) << 23, tiny, code);
        code = code < format.overflow ? code : format.overflow;
    }
    return hd_choose_bits(size > 0x7f800000, format.nan, code) | bits >> 31 << format.sign;
}

/* Rounds towards zero, and sets the last bit if that was inexact. Rounding the result to a narrow
 * type then gives what rounding the double itself would. */
HD_FORMULA float hd_round_to_odd(double value)
{
    const float nearest = (float)value;
    /* Scaled so that the gap cannot vanish as a float, which keeps the rest in 32-bit lanes. */
    const float gap = (float)((fabs((double)nearest) - fabs(value)) * 0x1p100);
    return hd_f32_of_bits((hd_f32_bits(nearest) - (gap > 0)) | (gap > 0) | (gap < 0));
}

HD_FORMULA float hd_narrow_element(const void *data, heddle_dtype dtype, int64_t index)
{
    return hd_narrow_value(dtype, dtype == HEDDLE_F8E4M3 ? ((const uint8_t *)data)[index]
                                                         : ((const uint16_t *)data)[index]);
}

HD_FORMULA void hd_narrow_element_set(void *data, heddle_dtype dtype, int64_t index, float value)
{
    if (dtype == HEDDLE_F8E4M3)
        ((uint8_t *)data)[index] = (uint8_t)hd_narrow_code(dtype, value);
    else
        ((uint16_t *)data)[index] = (uint16_t)hd_narrow_code(dtype, value);
}

HD_FORMULA double hd_element(const void *data, heddle_dtype dtype, int64_t index)
{
    if (hd_dtype_is_narrow(dtype))
        return hd_narrow_element(data, dtype, index);
    return dtype == HEDDLE_F64 ? ((const double *)data)[index] : ((const float *)data)[index];
}

HD_FORMULA void hd_element_set(void *data, heddle_dtype dtype, int64_t index, double value)
{
    if (dtype == HEDDLE_F64)
        ((double *)data)[index] = value;
    else if (dtype == HEDDLE_F32)
        ((float *)data)[index] = (float)value;
    else
        hd_narrow_element_set(data, dtype, index, hd_round_to_odd(value));
}

/* A double has so many more digits than the other types that the sum is in effect rounded once. */
HD_FORMULA void hd_element_add(void *data, heddle_dtype dtype, int64_t index, double value)
{
    hd_element_set(data, dtype, index, hd_element(data, dtype, index) + value);
}

/* Copies `count` consecutive elements that do not overlap, rounding each once. */
void hd_convert(void *to, heddle_dtype to_dtype, const void *from, heddle_dtype from_dtype,
                int64_t count);

#endif
