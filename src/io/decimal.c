/* strtod() and printf() take several times as long as all else in reading or writing a table.
 * Exact 128-bit arithmetic covers the usual magnitudes here, and they get the rest. */
#include "io/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    WORD_DIGITS = 19,      /* any number this long fits in 64 bits */
    WORD_POWER = 27,       /* 5^27 is the last that fits in 63 bits */
    EXACT_POWER = 22,      /* 10^22 is the last that a double holds exactly */
    DECIDING_DIGITS = 768, /* later ones only break a tie */
    LARGEST_EXPONENT = 1 << 30
};

#define FOUR_POWERS(first, base)                                                                   \
    (first), (first) * (base), (first) * (base) * (base), (first) * (base) * (base) * (base)

static const uint64_t five_to[] = {
    FOUR_POWERS(1ULL, 5),
    FOUR_POWERS(625ULL, 5),
    FOUR_POWERS(390625ULL, 5),
    FOUR_POWERS(244140625ULL, 5),
    FOUR_POWERS(152587890625ULL, 5),
    FOUR_POWERS(95367431640625ULL, 5),
    FOUR_POWERS(59604644775390625ULL, 5),
};

static uint64_t ten_to(int power)
{
    return five_to[power] << power;
}

static double two_to(int power)
{
    const uint64_t bits = (uint64_t)(power + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static double divide_by_power(uint64_t digits, int power)
{
    const int digits_shift = __builtin_clzll(digits);
    const int divisor_shift = __builtin_clzll(five_to[power]);
    const uint64_t divisor = five_to[power] << divisor_shift;
    const uint128 dividend = (uint128)(digits << digits_shift) << 62;
    const uint64_t quotient = (uint64_t)(dividend / divisor);
    /* The quotient has bits to spare, so its last one can stand for the remainder. */
    const bool inexact = quotient * divisor != (uint64_t)dividend;
    return (double)(int64_t)(quotient | inexact) *
           two_to(divisor_shift - digits_shift - 62 - power);
}

/* The double nearest to digits * 10^power. */
static double compose(uint64_t digits, int64_t power)
{
    if (digits == 0 || power == 0)
        return (double)digits;
    if (power < 0 && power >= -EXACT_POWER && digits >> DBL_MANT_DIG == 0)
        return (double)digits / (double)five_to[-power] * two_to((int)power);
    if (power < 0 && power >= -WORD_POWER)
        return divide_by_power(digits, (int)-power);
    if (power > 0 && power <= WORD_POWER)
        return (double)((uint128)digits * five_to[power]) * two_to((int)power);
    /* Without a decimal mark, the locale has no say. */
    char text[2 * HD_DECIMAL_SIZE];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%" PRId64, digits, power);
    return strtod(text, NULL);
}

/* The same for more digits than a word holds, from the first that is not zero. */
static double compose_long(const char *first, const char *end, int64_t power)
{
    char text[DECIDING_DIGITS + HD_DECIMAL_SIZE];
    size_t length = 0;
    bool has_tail = false;
    for (const char *c = first; c < end; c++) {
        if (!is_digit(*c))
            continue;
        if (length < DECIDING_DIGITS) {
            text[length++] = *c;
        } else {
            has_tail |= *c != '0';
            power++;
        }
    }
    (void)snprintf(text + length, sizeof text - length, "%de%" PRId64, has_tail, power - 1);
    return strtod(text, NULL);
}

static const char *scan_digits(const char *text, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(*text); text++)
        sum = sum * 10 + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

static const char *scan_exponent(const char *text, int64_t *power)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *c = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*c))
        return text;
    int64_t exponent = 0;
    for (; is_digit(*c); c++)
        exponent = HD_MIN(exponent * 10 + (*c - '0'), LARGEST_EXPONENT);
    *power += text[1] == '-' ? -exponent : exponent;
    return c;
}

static const char *scan_word(const char *text, double *value)
{
    static const char *const words[] = {"nan", "infinity", "inf"};
    for (size_t i = 0; i < HD_COUNT(words); i++)
        if (strncasecmp(text, words[i], strlen(words[i])) == 0) {
            *value = i == 0 ? NAN : INFINITY;
            return text + strlen(words[i]);
        }
    return NULL;
}

static const char *scan_magnitude(const char *text, char mark, double *value)
{
    uint64_t digits = 0;
    int64_t power = 0;
    const char *end = scan_digits(text, &digits);
    int64_t count = end - text;
    if (*end == mark) {
        const char *fraction = end + 1;
        end = scan_digits(fraction, &digits);
        power = fraction - end;
        count -= power;
    }
    if (count == 0)
        return scan_word(text, value);
    const char *after = scan_exponent(end, &power);
    for (; count > WORD_DIGITS && (*text == '0' || *text == mark); text++)
        count -= *text == '0';
    *value = count > WORD_DIGITS ? compose_long(text, end, power) : compose(digits, power);
    return isinf(*value) ? NULL : after;
}

const char *hd_decimal_scan(const char *text, char mark, double *value)
{
    /* Signs come at random, and a table is faster than a mispredicted branch. */
    static const double signs[] = {1, -1};
    const bool negative = *text == '-';
    double magnitude = 0;
    const char *end = scan_magnitude(text + (negative | (*text == '+')), mark, &magnitude);
    if (end)
        *value = magnitude * signs[negative];
    return end;
}

/* digits * 10^power */
typedef struct decimal {
    uint64_t digits;
    int power;
} decimal;

/* The first 17 or 18 digits of a positive value, which are enough to tell it from any other. */
static decimal leading_digits(double value)
{
    int exponent = 0;
    const uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * two_to(DBL_MANT_DIG));
    const int scale = DBL_DECIMAL_DIG - 1 - (int)floor((exponent - 1) * (M_LN2 / M_LN10));
    const int shift = DBL_MANT_DIG - exponent - scale;
    if (scale >= 0 && scale <= WORD_POWER && shift > 0) {
        const uint128 doubled = (uint128)mantissa * five_to[scale] >> (shift - 1);
        return (decimal){(uint64_t)((doubled + 1) / 2), -scale};
    }
    char text[2 * HD_DECIMAL_SIZE];
    (void)snprintf(text, sizeof text, "%.*e", DBL_DECIMAL_DIG - 1, value);
    const char *suffix = strrchr(text, 'e');
    uint64_t digits = (uint64_t)(text[0] - '0');
    int64_t power = 1 - DBL_DECIMAL_DIG;
    scan_exponent(scan_digits(suffix + power, &digits), &power);
    return (decimal){digits, (int)power};
}

static decimal fewest_digits(double value, heddle_dtype dtype)
{
    const decimal full = leading_digits(value);
    const int count = DBL_DECIMAL_DIG + (full.digits >= ten_to(DBL_DECIMAL_DIG));
    for (int cut = count - (dtype == HEDDLE_F32 ? FLT_DIG : DBL_DIG); cut > 0; cut--) {
        const decimal brief = {(full.digits + ten_to(cut) / 2) / ten_to(cut), full.power + cut};
        const double back = compose(brief.digits, brief.power);
        if (dtype == HEDDLE_F32 ? (float)back == (float)value : back == value)
            return brief;
    }
    return full;
}

/* Writes at least `least` digits, with a point before the last `fraction` of them. */
static char *print_digits(char *text, uint64_t digits, int least, int fraction)
{
    char buffer[HD_DECIMAL_SIZE];
    char *first = buffer + sizeof buffer;
    for (int place = 1; digits || place <= least; place++, digits /= 10) {
        *--first = (char)('0' + digits % 10);
        if (place == fraction)
            *--first = '.';
    }
    return mempcpy(text, first, (size_t)(buffer + sizeof buffer - first));
}

char *hd_fixed_print(char *text, uint64_t units, int places)
{
    return print_digits(text, units, places + 1, places);
}

char *hd_decimal_print(char *text, double value, heddle_dtype dtype)
{
    if (isnan(value))
        return mempcpy(text, "nan", 3);
    *text = '-';
    text += signbit(value) != 0;
    if (isinf(value))
        return mempcpy(text, "inf", 3);
    if (value == 0)
        return mempcpy(text, "0", 1);

    decimal number = fewest_digits(fabs(value), dtype);
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.power++;
    int count = DBL_DECIMAL_DIG + 1;
    while (number.digits < ten_to(count - 1))
        count--;
    const int exponent = number.power + count - 1;
    if (exponent < -4 || exponent > DBL_DIG) {
        text = print_digits(text, number.digits, 1, count - 1);
        text = mempcpy(text, exponent < 0 ? "e-" : "e+", 2);
        return print_digits(text, (uint64_t)abs(exponent), 2, 0);
    }
    if (number.power >= 0)
        return print_digits(text, number.digits * ten_to(number.power), 1, 0);
    return print_digits(text, number.digits, 1 - number.power, -number.power);
}
