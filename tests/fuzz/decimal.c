/* Compares the number parser and printer with the C library's. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/decimal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    double value = 0;
    if (text && hd_decimal_parse(text, '.', &value) && !isnan(value)) {
        assert(value == strtod(text, NULL));
        char digits[HD_DECIMAL_SIZE + 1];
        *hd_decimal_print(digits, value, HEDDLE_F64) = '\0';
        assert(value == strtod(digits, NULL));
    }
    free(text);
    return 0;
}
