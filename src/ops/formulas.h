/* Scalar formulas, written once for the CPU's loops and for device code. They have no branches
 * that stop a compiler from vectorising, and call no function of libm but sqrt and fabs. */
#ifndef HD_OPS_FORMULAS_H
#define HD_OPS_FORMULAS_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compile.h"

HD_FORMULA double hd_double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HD_FORMULA uint64_t hd_bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Output number `counter` of the SplitMix64 generator that starts at `key`. */
HD_FORMULA uint64_t hd_random_bits(uint64_t key, uint64_t counter)
{
    uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* On [0, 1), from the leading 52 bits. */
HD_FORMULA double hd_unit_interval(uint64_t bits)
{
    return hd_double_from_bits(bits >> 12 | 0x3ff0000000000000U) - 1;
}

/* With no more bits than a type with that many in its fraction holds: others could round to 1. */
HD_FORMULA double hd_uniform(uint64_t key, uint64_t index, int fraction_bits)
{
    return hd_unit_interval(hd_random_bits(key, index) & UINT64_MAX << (63 - fraction_bits));
}

/* The logarithm of a positive normal number, as e ln 2 + 2 atanh((m - 1) / (m + 1)) for the
 * m = x / 2^e between the roots of 1/2 and 2. */
HD_FORMULA double hd_series_log(double x)
{
    const uint64_t root_half = 0x3fe6a09e667f3bcdU;
    const uint64_t shifted = hd_bits_of_double(x) + (0x3ff0000000000000U - root_half);
    const double e = hd_double_from_bits(shifted >> 52 | 0x4330000000000000U) - (0x1p52 + 1023);
    const double m = hd_double_from_bits((shifted & 0xfffffffffffffU) + root_half);
    const double s = (m - 1) / (m + 1), t = s * s;
    const double tail = 1. / 11 + t * (1. / 13 + t * (1. / 15 + t * (1. / 17 + t * (1. / 19))));
    const double sum = 1 + t * (1. / 3 + t * (1. / 5 + t * (1. / 7 + t * (1. / 9 + t * tail))));
    return e * 0.6931471805599453 + 2 * s * sum;
}

/* The sine on [-pi/2, pi/2]. */
HD_FORMULA double hd_series_sin(double x)
{
    const double t = -x * x;
    const double far = 1 / 1307674368e3 + t * (1 / 355687428096e3 + t * (1 / 121645100408832e3));
    const double near = 1. / 362880 + t * (1. / 39916800 + t * (1. / 6227020800 + t * far));
    return x * (1 + t * (1. / 6 + t * (1. / 120 + t * (1. / 5040 + t * near))));
}

/* Box and Muller's transform. Half a turn gives the sine the same distribution as a whole one. */
HD_FORMULA double hd_normal(uint64_t key, uint64_t index)
{
    const double radius = sqrt(-2 * hd_series_log(1 - hd_uniform(key, 2 * index, DBL_MANT_DIG)));
    const double angle = (hd_uniform(key, 2 * index + 1, DBL_MANT_DIG) - 0.5) * 3.141592653589793;
    return radius * hd_series_sin(angle);
}

/* Symmetric, and so strongly diagonally dominant that the condition number is below 3. */
HD_FORMULA double hd_spd_entry(uint64_t key, int64_t n, int64_t row, int64_t column)
{
    const uint64_t high = (uint64_t)(row > column ? row : column);
    const uint64_t low = (uint64_t)(row > column ? column : row);
    const uint64_t shift = hd_bits_of_double((double)n) & (0 - (uint64_t)(row == column));
    return hd_uniform(key, high << 24 | low, DBL_MANT_DIG) - 0.5 + hd_double_from_bits(shift);
}

HD_FORMULA bool hd_is_finite(double x)
{
    return fabs(x) <= DBL_MAX;
}

/* Whether the entries (i, j) and (j, i) of a matrix may pass as equal. They may not if either is
 * NaN or infinite, or if they differ by more than rounding explains, both beside their own size
 * and beside that of the diagonal entries (i, i) and (j, j). */
HD_FORMULA bool hd_symmetric_pair(double ij, double ji, double ii, double jj, bool single)
{
    const double tolerance = single ? 1e-4 : 1e-6, gap = fabs(ij - ji);
    /* With && a compiler would keep branches, in case a comparison traps. */
    const bool by_diagonal = gap > tolerance * sqrt(fabs(ii)) * sqrt(fabs(jj));
    const bool by_ij = gap > tolerance * fabs(ij), by_ji = gap > tolerance * fabs(ji);
    const bool ij_finite = hd_is_finite(ij), ji_finite = hd_is_finite(ji);
    return ij_finite & ji_finite & !(by_diagonal & by_ij & by_ji);
}

/* Whether a diagonal entry of a Cholesky factor shows that the factorisation held up to there. */
HD_FORMULA bool hd_good_pivot(double pivot)
{
    return pivot > 0 && hd_is_finite(pivot);
}

/* The w with which I - v transpose(v) / w reflects. Any w will do for a v of zeros. */
HD_FORMULA double hd_reflector_weight(double squared_length)
{
    return squared_length == 0 ? 1 : squared_length / 2;
}

#endif
