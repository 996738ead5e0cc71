#include "ops/vector_math.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "base/numbers.h"

enum { WIDEST_BYTES = 64 };

#define DEFINE_SCALAR_LOOP(name, operands, function)                                               \
    static void scalar_##function(bool single, void *out, const void *a, const void *b, int64_t n) \
    {                                                                                              \
        (void)b;                                                                                   \
        for (int64_t i = 0; i < n; i++)                                                            \
            if (single)                                                                            \
                ((float *)out)[i] =                                                                \
                    APPLY(function##f, operands, ((const float *)a)[i], ((const float *)b)[i]);    \
            else                                                                                   \
                ((double *)out)[i] =                                                               \
                    APPLY(function, operands, ((const double *)a)[i], ((const double *)b)[i]);     \
    }
#define APPLY(function, operands, a, b) function HD_OPERANDS_##operands(a, b)
HD_LIBRARY_FORMULAS(DEFINE_SCALAR_LOOP)

typedef struct function {
    const char *name;
    int operands;
    void (*scalar)(bool single, void *out, const void *a, const void *b, int64_t count);
    void *vector[2]; /* by `single` */
} function;

#define LIST_FUNCTION(name, operands, function) {#function, operands, scalar_##function, {NULL}},
static function functions[] = {HD_LIBRARY_FORMULAS(LIST_FUNCTION)};

/* Calls `entry` on whole vectors. `b` is NULL for a function of one operand. */
typedef void vector_loop(void *entry, char *out, const char *a, const char *b, size_t bytes);

static vector_loop *loop;
static size_t vector_bytes;

#ifdef __x86_64__
#define DEFINE_VECTOR_LOOP(name, features, width)                                                  \
    __attribute__((target(features))) static void name(void *entry, char *out, const char *a,      \
                                                       const char *b, size_t bytes)                \
    {                                                                                              \
        typedef double vector __attribute__((vector_size(width), aligned(1), may_alias));          \
        for (size_t at = 0; at < bytes; at += (width)) {                                           \
            const vector x = *(const vector *)(a + at);                                            \
            *(vector *)(out + at) =                                                                \
                b ? ((vector(*)(vector, vector))entry)(x, *(const vector *)(b + at))               \
                  : ((vector(*)(vector))entry)(x);                                                 \
        }                                                                                          \
    }
DEFINE_VECTOR_LOOP(loop_avx512, "avx512f", 64)
DEFINE_VECTOR_LOOP(loop_avx2, "avx2", 32)
DEFINE_VECTOR_LOOP(loop_sse2, "sse2", 16)

/* By the names of the x86-64 vector function ABI. tanh and erfc came only with glibc 2.35. */
static void find_functions(void)
{
    const int level = __builtin_cpu_supports("avx512f") ? 2 : __builtin_cpu_supports("avx2") != 0;
    loop = (vector_loop *[]){loop_sse2, loop_avx2, loop_avx512}[level];
    vector_bytes = (size_t)16 << level;
    void *library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_NODELETE);
    for (function *f = functions; library && f < functions + HD_COUNT(functions); f++)
        for (int single = 0; single < 2; single++) {
            char name[32];
            (void)snprintf(name, sizeof name, "_ZGV%cN%d%s_%s%s", "bde"[level],
                           2 << (level + single), f->operands == 2 ? "vv" : "v", f->name,
                           single ? "f" : "");
            f->vector[single] = dlsym(library, name);
        }
}
#else
static void find_functions(void)
{
}
#endif

/* Fills a vector with copies, since padding with zeros would send log down its slow path. */
static const char *repeated(char *vector, const char *elements, size_t bytes)
{
    for (size_t at = 0; at < vector_bytes; at += bytes)
        memcpy(vector + at, elements, HD_MIN(bytes, vector_bytes - at));
    return vector;
}

void hd_vector_math(hd_formula formula, bool single, void *out, const void *a, const void *b,
                    int64_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    const function *f = &functions[formula - HD_FIRST_LIBRARY_FORMULA];
    void *entry = f->vector[single];
    if (!entry) {
        f->scalar(single, out, a, b, count);
        return;
    }
    const char *first = a, *second = f->operands == 2 ? b : NULL;
    const size_t bytes = (size_t)count * (single ? 4 : 8);
    const size_t rest = bytes & (vector_bytes - 1), whole = bytes - rest;
    loop(entry, out, first, second, whole);
    if (rest == 0)
        return;
    /* The scalar function would round the last few elements differently. */
    char x[WIDEST_BYTES], y[WIDEST_BYTES];
    loop(entry, x, repeated(x, first + whole, rest),
         second ? repeated(y, second + whole, rest) : NULL, vector_bytes);
    memcpy((char *)out + whole, x, rest);
}
