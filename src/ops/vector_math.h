/* exp, log and the like over arrays, through glibc's vector library. Where that or one of its
 * functions is missing, the scalar function does the work. */
#ifndef HD_OPS_VECTOR_MATH_H
#define HD_OPS_VECTOR_MATH_H

#include "ops/recipe.h"

/* Applies one of HD_LIBRARY_FORMULAS. A value does not depend on its place in the array. */
void hd_vector_math(hd_formula formula, bool single, void *out, const void *a, const void *b,
                    int64_t count);

#endif
