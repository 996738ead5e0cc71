#include "ops/direct.h"

#include <stdalign.h>
#include <string.h>

#include "base/numbers.h"

enum {
    /* With a side this short, a product is bound by its caches. With all above the second length,
     * BLAS repays its copying; with vectors of 256 bits, it does so above the first. */
    SHORT_SIDE = 128,
    LONG_SIDE = 1024,
    /* A product with a vector is one pass over the matrix above this many elements. */
    TINY_MATRIX = 1024,
    /* For a short side, a panel of B stays in the first-level cache and a band of A in the second.
     * Otherwise the panel stays in the second, and is so deep that C is seldom read. */
    SHALLOW_TERMS = 128,
    SHALLOW_BAND_ROWS = 384,
    LEAST_DEEP_TERMS = 96,
    DEEP_TERMS = 512,
    WIDEST_BYTES = 256,
    MOST_ROWS = 6,
    /* That pass takes so many rows together, and fetches so far ahead. */
    ROWS_AT_ONCE = 4,
    AHEAD_BYTES = 4096
};

/* What a later panel reads, to be fetched while this one is computed. Each of the first `blocks`
 * fetches a line for each term. All distances are in bytes. */
typedef struct lookahead {
    const char *start;
    int64_t step, jump; /* after each term, and after each cache line's worth of them */
    int64_t blocks, block_step;
} lookahead;

/* Some rows of A times a few vectors' width of B. Strides are in elements. */
typedef struct panel {
    const void *a, *b;
    void *c;
    int64_t a_row, a_term, b_term, c_row;
    int64_t rows, terms, columns;
    int64_t diagonal; /* the last column that matters in the first row; one more in each next */
    lookahead ahead;
    float alpha;
    bool add;
    bool is_deep; /* it has many terms, along A's rows, and B is packed */
} panel;

typedef struct block_size {
    int rows, vectors;
    bool partial, deep;
} block_size;

/* A block with nothing to fetch asks for a line that is there already. */
HD_FORMULA lookahead lookahead_of(const panel *p, int64_t block)
{
    lookahead own = p->ahead;
    if (block >= own.blocks)
        return (lookahead){.start = p->b};
    own.start += block * own.block_step;
    return own;
}

/* y += alpha m x, or alpha x m, for packed vectors and a matrix that is not `transposed`. */
typedef struct vector_product {
    hd_matrix m;
    const void *x;
    void *y;
    int64_t ahead_bytes;
    float alpha;
    bool from_left;
} vector_product;

typedef struct kernel {
    void (*multiply)(const panel *p);
    void (*pack)(void *to, hd_matrix from, const void *weights);
    void (*multiply_vector)(const vector_product *p);
    int64_t width;
} kernel;

#ifdef __x86_64__
#include <immintrin.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name. */
#define UNROLLED(index, count)                                                                     \
    _Pragma("GCC unroll 16") for (int64_t index = 0; index < (count); index++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define TARGET __attribute__((target("avx512f")))
#define MOST_VECTORS 4
#define LOAD_PART(from, mask) OP(maskz_loadu)(mask, from)
#define STORE_PART(to, mask, value) OP(mask_storeu)(to, mask, value)

#define NAMED(name) name##_512_f64
#define REAL double
#define VECTOR __m512d
#define MASK __mmask8
#define OP(name) _mm512_##name##_pd
#define FIRST_LANES(count) (MASK)((1U << (count)) - 1)
#define SUM_LANES(v) OP(reduce_add)(v)
#include "ops/direct_block.h"

#define NAMED(name) name##_512_f32
#define REAL float
#define VECTOR __m512
#define MASK __mmask16
#define OP(name) _mm512_##name##_ps
#define FIRST_LANES(count) (MASK)((1U << (count)) - 1)
#define SUM_LANES(v) OP(reduce_add)(v)
#include "ops/direct_block.h" /* NOLINT(readability-duplicate-include) */

#undef TARGET
#undef MOST_VECTORS
#undef LOAD_PART
#undef STORE_PART
#define TARGET __attribute__((target("avx2,fma")))
#define MOST_VECTORS 2
#define LOAD_PART(from, mask) OP(maskload)(from, mask)
#define STORE_PART(to, mask, value) OP(maskstore)(to, mask, value)

#define NAMED(name) name##_256_f64
#define REAL double
#define VECTOR __m256d
#define MASK __m256i
#define OP(name) _mm256_##name##_pd
#define FIRST_LANES(count) ((MASK)((__v4di){0, 1, 2, 3} < (count)))
#define SUM_LANES(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))
#include "ops/direct_block.h" /* NOLINT(readability-duplicate-include) */

#define NAMED(name) name##_256_f32
#define REAL float
#define VECTOR __m256
#define MASK __m256i
#define OP(name) _mm256_##name##_ps
#define FIRST_LANES(count) ((MASK)((__v8si){0, 1, 2, 3, 4, 5, 6, 7} < (int)(count)))
#define SUM_LANES(v)                                                                               \
    ((((v)[0] + (v)[4]) + ((v)[2] + (v)[6])) + (((v)[1] + (v)[5]) + ((v)[3] + (v)[7])))
#include "ops/direct_block.h" /* NOLINT(readability-duplicate-include) */

bool hd_has_wide_vectors(void)
{
    return __builtin_cpu_supports("avx512f");
}

static const kernel *kernel_for(heddle_dtype dtype, int most_bits)
{
    const bool single = dtype == HEDDLE_F32;
    if (most_bits >= 512 && hd_has_wide_vectors())
        return single ? &kernel_512_f32 : &kernel_512_f64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return single ? &kernel_256_f32 : &kernel_256_f64;
    return NULL;
}
#else
bool hd_has_wide_vectors(void)
{
    return false;
}

static const kernel *kernel_for(heddle_dtype dtype, int most_bits)
{
    (void)dtype;
    (void)most_bits;
    return NULL;
}
#endif

static int64_t shortest_side(const hd_direct_product *product)
{
    return HD_MIN(HD_MIN(product->c.rows, product->c.columns), product->a.columns);
}

/* Rows far apart, or a power of two apart, would evict each other from the cache. */
static bool needs_packing(const hd_direct_product *product, int64_t rows)
{
    const int64_t stride = product->b.stride * (int64_t)hd_dtype_size(product->b.dtype);
    return product->weights || product->b.transposed || shortest_side(product) > SHORT_SIDE ||
           (rows > 2L * MOST_ROWS && (stride > 2048 || stride % 512 == 0));
}

/* A product's sides, or a panel's. */
typedef struct sides {
    int64_t rows, terms, columns;
} sides;

static sides panel_sides(const kernel *with, const hd_direct_product *product)
{
    const int64_t terms = product->a.columns;
    if (shortest_side(product) <= SHORT_SIDE || product->a.transposed)
        return (sides){SHALLOW_BAND_ROWS, SHALLOW_TERMS, with->width};
    return (sides){product->c.rows, hd_ceil_div(terms, hd_ceil_div(terms, DEEP_TERMS)),
                   with->width};
}

/* For the panel of `most` sides that starts at `term` and `column`. */
static lookahead next_panel(const hd_direct_product *product, sides most, int64_t term,
                            int64_t column)
{
    const hd_matrix *b = &product->b;
    const int64_t size = (int64_t)hd_dtype_size(b->dtype), stride = b->stride * size;
    const int64_t line = HD_CACHE_LINE / size;
    /* A tall B streams from memory, which would otherwise be idle between the packings. What
     * follows a very tall one there is often the next launch's. */
    if (most.terms == SHALLOW_TERMS && !b->transposed && b->stride == b->columns) {
        const int64_t later = b->rows >= 4 * most.terms ? most.terms : b->rows - term - most.terms;
        const int64_t share = most.terms * HD_CACHE_LINE;
        if (column > 0 || later <= 0)
            return (lookahead){0};
        return (lookahead){hd_matrix_at(*b, term + most.terms, 0), HD_CACHE_LINE, 0,
                           hd_ceil_div(HD_MIN(most.terms, later) * stride, share), share};
    }
    const bool wraps = column + most.columns >= b->columns;
    if (most.terms == SHALLOW_TERMS || (wraps && term + most.terms >= b->rows))
        return (lookahead){0};
    return (lookahead){wraps ? hd_matrix_at(*b, term + most.terms, 0)
                             : hd_matrix_at(*b, term, column + most.columns),
                       stride, b->transposed ? HD_CACHE_LINE - line * stride : 0,
                       most.columns / line, b->transposed ? line * stride : HD_CACHE_LINE};
}

/* The panel that starts at `row`, `term` and `column`, in every matrix of the batch. */
static void multiply_panel(const kernel *with, const hd_direct_product *product, sides most,
                           int64_t row, int64_t term, int64_t column)
{
    const hd_matrix *a = &product->a, *c = &product->c;
    const int64_t size = (int64_t)hd_dtype_size(c->dtype);
    panel p = {.a = hd_matrix_at(*a, row, term),
               .c = hd_matrix_at(*c, row, column),
               .a_row = a->transposed ? 1 : a->stride,
               .a_term = a->transposed ? a->stride : 1,
               .c_row = c->stride,
               .rows = HD_MIN(most.rows, c->rows - row),
               .terms = HD_MIN(most.terms, a->columns - term),
               .columns = HD_MIN(most.columns, c->columns - column),
               .diagonal = product->lower ? row - column : most.columns,
               .alpha = product->alpha,
               .add = product->add || term > 0};
    alignas(HD_CACHE_LINE) char room[DEEP_TERMS * WIDEST_BYTES];
    const hd_matrix packed = {room, p.terms, p.columns, with->width, c->dtype, false};
    const void *weights = product->weights ? (const char *)product->weights + term * size : NULL;
    const bool packs = needs_packing(product, p.rows);
    hd_matrix b = hd_submatrix(product->b, term, column, p.terms, p.columns);
    p.b_term = packs ? with->width : b.stride;
    p.is_deep = p.terms >= LEAST_DEEP_TERMS && p.a_term == 1 && p.b_term == with->width;
    if (p.terms >= LEAST_DEEP_TERMS)
        p.ahead = next_panel(product, most, term, column);
    for (int64_t i = 0; i <= product->repeats; i++) {
        if (packs && (i == 0 || product->b_step != 0)) {
            if (b.transposed)
                hd_matrix_transpose(packed, hd_transposed(b));
            if (weights || !b.transposed)
                with->pack(room, b.transposed ? packed : b, weights);
        }
        p.b = packs ? room : b.data;
        with->multiply(&p);
        p.a = (const char *)p.a + product->a_step * size;
        p.c = (char *)p.c + product->c_step * size;
        b.data = (char *)b.data + product->b_step * size;
    }
}

/* The same product with c and b as columns. */
static hd_direct_product as_columns(hd_direct_product p)
{
    if (p.c.columns == 1)
        return p;
    return (hd_direct_product){hd_transposed(p.c), hd_transposed(p.b), hd_transposed(p.a),
                               .alpha = p.alpha, .add = p.add};
}

static bool is_packed(hd_matrix column)
{
    return column.transposed || column.stride == 1 || column.rows == 1;
}

static bool is_one_pass(const hd_direct_product *product)
{
    const hd_direct_product p = as_columns(*product);
    return p.c.columns == 1 && p.a.rows * p.a.columns > TINY_MATRIX && is_packed(p.c) &&
           is_packed(p.b) && !product->weights && product->repeats == 0;
}

static void multiply_in_one_pass(const kernel *with, const hd_direct_product *product)
{
    hd_direct_product p = as_columns(*product);
    if (p.a.rows == 1 && is_packed(hd_transposed(p.a)))
        p.a.transposed = false;
    const hd_matrix m = hd_transposed_if(p.a.transposed, p.a);
    const int64_t size = (int64_t)hd_dtype_size(m.dtype), group = ROWS_AT_ONCE * m.stride * size;
    if (!p.add)
        memset(p.c.data, 0, (size_t)(p.c.rows * size));
    /* Short rows are fetched whole groups ahead, and long ones along themselves. */
    const int64_t ahead =
        m.columns * size > AHEAD_BYTES ? AHEAD_BYTES / 2 : hd_ceil_div(AHEAD_BYTES, group) * group;
    with->multiply_vector(&(vector_product){m, p.b.data, p.c.data, ahead, p.alpha, p.a.transposed});
}

bool hd_multiply_directly_with(const hd_direct_product *product, int most_bits)
{
    const int64_t rows = product->c.rows, terms = product->a.columns, columns = product->c.columns;
    const kernel *with = kernel_for(product->c.dtype, most_bits);
    if (!with)
        return false;
    if (is_one_pass(product)) {
        multiply_in_one_pass(with, product);
        return true;
    }
    const sides most = panel_sides(with, product);
    for (int64_t row = 0; row < rows; row += most.rows)
        for (int64_t term = 0; term < terms; term += most.terms)
            for (int64_t column = 0; column < columns; column += most.columns)
                if (!product->lower || column < row + most.rows)
                    multiply_panel(with, product, most, row, term, column);
    return true;
}

static bool is_direct(const hd_direct_product *product)
{
    const int64_t rows = product->c.rows, terms = product->a.columns, columns = product->c.columns;
    if (rows == 1 || columns == 1)
        return rows * terms * columns <= TINY_MATRIX || is_one_pass(product);
    return shortest_side(product) <= SHORT_SIDE ||
           (shortest_side(product) <= LONG_SIDE && !product->a.transposed && hd_has_wide_vectors());
}

bool hd_multiply_directly(const hd_direct_product *product)
{
    return is_direct(product) && hd_multiply_directly_with(product, 512);
}
