/* The innermost loops of direct.c, which includes this once for each vector width and dtype.
 *
 * It defines NAMED(name), TARGET, REAL, VECTOR, MASK and MOST_VECTORS, and the operations
 * OP(intrinsic), FIRST_LANES(count), SUM_LANES(vector), LOAD_PART(from, mask) and
 * STORE_PART(to, mask, value). */
#define LANES ((int64_t)(sizeof(VECTOR) / sizeof(REAL)))
#define WIDTH (MOST_VECTORS * LANES)
#define LINE ((int64_t)(HD_CACHE_LINE / sizeof(REAL)))

/* Adds one term to the sums. Only the last vector can be `partial`. */
TARGET HD_FORMULA void NAMED(add_term)(VECTOR sums[][MOST_VECTORS], const REAL *a, int64_t a_row,
                                       const REAL *b, MASK mask, block_size size)
{
    VECTOR right[MOST_VECTORS];
    UNROLLED (v, size.vectors)
        right[v] = size.partial && v == size.vectors - 1 ? LOAD_PART(b + v * LANES, mask)
                                                         : OP(loadu)(b + v * LANES);
    UNROLLED (row, size.rows) {
        const VECTOR factor = OP(set1)(a[row * a_row]);
        UNROLLED (v, size.vectors)
            sums[row][v] = OP(fmadd)(factor, right[v], sums[row][v]);
    }
}

/* The sums stay in registers. */
TARGET HD_FORMULA void NAMED(block)(const panel *p, int64_t first, int64_t columns, block_size size)
{
    const int rows = size.rows, vectors = size.vectors;
    const MASK mask = FIRST_LANES(columns - (vectors - 1) * LANES);
    const int64_t a_row = p->a_row, a_term = p->a_term, b_term = p->b_term, c_row = p->c_row;
    const REAL *a = (const REAL *)p->a + first * a_row, *b = p->b;
    REAL *c = (REAL *)p->c + first * c_row;
    const lookahead own = lookahead_of(p, first / MOST_ROWS);
    const char *ahead = own.start;
    VECTOR sums[MOST_ROWS][MOST_VECTORS];
    UNROLLED (row, rows)
        UNROLLED (v, vectors)
            sums[row][v] = OP(setzero)();
    /* A deep block takes a line of A at a time. It fetches C and the next block's A bit by bit,
     * since a burst would hold up the sums. */
    int64_t left = p->terms;
    for (int64_t line = 0; size.deep && left >= LINE;
         line++, left -= LINE, a += LINE, b += LINE * WIDTH) {
        if (line < rows)
            UNROLLED (i, WIDTH / LINE)
                __builtin_prefetch(c + line * c_row + i * LINE, 0, 2);
        UNROLLED (i, LINE) {
            if (i < rows)
                __builtin_prefetch(a + (rows + i) * a_row, 0, 2);
            __builtin_prefetch(ahead, 0, 2);
            ahead += own.step;
            NAMED(add_term)(sums, a + i, a_row, b + i * WIDTH, mask, size);
        }
        ahead += own.jump;
    }
    for (; left > 0; left--, a += a_term, b += b_term, ahead += own.step) {
        __builtin_prefetch(ahead, 0, 2);
        NAMED(add_term)(sums, a, a_row, b, mask, size);
    }
    const VECTOR alpha = OP(set1)(p->alpha);
    const bool add = p->add;
    UNROLLED (row, rows)
        UNROLLED (v, vectors) {
            REAL *to = c + row * c_row + v * LANES;
            const VECTOR sum = OP(mul)(alpha, sums[row][v]);
            if (size.partial && v == vectors - 1)
                STORE_PART(to, mask, add ? OP(add)(sum, LOAD_PART(to, mask)) : sum);
            else
                OP(storeu)(to, add ? OP(add)(sum, OP(loadu)(to)) : sum);
        }
}

TARGET HD_FORMULA void NAMED(rows)(const panel *p, int64_t first, int64_t columns, int rows)
{
    if (columns == WIDTH)
        NAMED(block)(p, first, columns, (block_size){rows, MOST_VECTORS, .partial = false});
    else if (columns <= LANES)
        NAMED(block)(p, first, columns, (block_size){rows, 1, .partial = true});
#if MOST_VECTORS == 4
    else if (columns <= 2 * LANES)
        NAMED(block)(p, first, columns, (block_size){rows, 2, .partial = true});
    else if (columns <= 3 * LANES)
        NAMED(block)(p, first, columns, (block_size){rows, 3, .partial = true});
#endif
    else
        NAMED(block)(p, first, columns, (block_size){rows, MOST_VECTORS, .partial = true});
}

/* Apart, so that it takes no registers from the loop over small blocks. */
TARGET __attribute__((noinline)) static void NAMED(deep_block)(const panel *p, int64_t first)
{
    NAMED(block)(p, first, WIDTH, (block_size){MOST_ROWS, MOST_VECTORS, .deep = true});
}

TARGET static void NAMED(multiply)(const panel *p)
{
    for (int64_t first = HD_MAX(-p->diagonal, 0), rows = 0; first < p->rows; first += rows) {
        const int64_t left = p->rows - first;
        rows = left >= MOST_ROWS && left != 8 ? MOST_ROWS : left >= 4 ? 4 : HD_MIN(left, 2);
        const int64_t wanted = (p->diagonal + first + rows + LANES - 1) / LANES * LANES;
        const int64_t columns = HD_MIN(wanted, p->columns);
        if (MOST_VECTORS == 4 && p->is_deep && rows == MOST_ROWS && columns == WIDTH)
            NAMED(deep_block)(p, first);
        else if (rows == MOST_ROWS)
            NAMED(rows)(p, first, columns, MOST_ROWS);
        else if (rows == 4)
            NAMED(rows)(p, first, columns, 4);
        else if (rows == 2)
            NAMED(rows)(p, first, columns, 2);
        else
            NAMED(rows)(p, first, columns, 1);
    }
}

/* Copies rows of B, times their weights, into rows of MOST_VECTORS. `from` may be `to`. */
TARGET static void NAMED(pack)(void *to, hd_matrix from, const void *weights)
{
    for (int64_t term = 0; term < from.rows; term++) {
        const REAL *row = (const REAL *)from.data + term * from.stride;
        const VECTOR weight = OP(set1)(weights ? ((const REAL *)weights)[term] : 1);
        UNROLLED (v, MOST_VECTORS) {
            const int64_t left = from.columns - v * LANES;
            if (left > 0)
                ((VECTOR *)to)[term * MOST_VECTORS + v] =
                    OP(mul)(weight, left >= LANES ? OP(loadu)(row + v * LANES)
                                                  : LOAD_PART(row + v * LANES, FIRST_LANES(left)));
        }
    }
}

/* Up to a vector of a row, which also fetches what a later call reads. */
TARGET HD_FORMULA VECTOR NAMED(stream)(const REAL *from, int64_t ahead_bytes, int64_t count)
{
    __builtin_prefetch((const char *)from + ahead_bytes, 0, 2);
    return count >= LANES ? OP(loadu)(from) : LOAD_PART(from, FIRST_LANES(count));
}

/* y += alpha m x, for `rows` rows. Each has `ways` sums, which hide the latency of adding. */
TARGET HD_FORMULA void NAMED(dots)(const vector_product *p, int64_t first, int rows, int ways)
{
    const int64_t stride = p->m.stride, length = p->m.columns, ahead = p->ahead_bytes;
    const REAL *m = (const REAL *)p->m.data + first * stride, *x = p->x;
    VECTOR sums[ROWS_AT_ONCE];
    UNROLLED (i, ROWS_AT_ONCE)
        sums[i] = OP(setzero)();
    int64_t at = 0;
    for (; at + ways * LANES <= length; at += ways * LANES)
        UNROLLED (way, ways) {
            const int64_t column = at + way * LANES;
            const VECTOR factor =
                rows == 1 ? NAMED(stream)(x + column, ahead, LANES) : OP(loadu)(x + column);
            UNROLLED (row, rows)
                sums[row + way] = OP(fmadd)(NAMED(stream)(m + row * stride + column, ahead, LANES),
                                            factor, sums[row + way]);
        }
    for (; at < length; at += LANES)
        UNROLLED (row, rows)
            sums[row] = OP(fmadd)(NAMED(stream)(m + row * stride + at, ahead, length - at),
                                  NAMED(stream)(x + at, 0, length - at), sums[row]);
    UNROLLED (way, ways - 1)
        sums[0] = OP(add)(sums[0], sums[way + 1]);
    UNROLLED (row, rows)
        ((REAL *)p->y)[first + row] += p->alpha * SUM_LANES(sums[row]);
}

/* y += alpha x m, for `rows` rows. */
TARGET HD_FORMULA void NAMED(add_rows)(const vector_product *p, int64_t first, int rows)
{
    const int64_t stride = p->m.stride, length = p->m.columns, ahead = p->ahead_bytes;
    const REAL *m = (const REAL *)p->m.data + first * stride;
    REAL *y = p->y;
    VECTOR factors[ROWS_AT_ONCE];
    UNROLLED (row, rows)
        factors[row] = OP(set1)(p->alpha * ((const REAL *)p->x)[first + row]);
    int64_t at = 0;
    for (; at + LANES <= length; at += LANES) {
        VECTOR sum = OP(loadu)(y + at);
        UNROLLED (row, rows)
            sum = OP(fmadd)(factors[row], NAMED(stream)(m + row * stride + at, ahead, LANES), sum);
        OP(storeu)(y + at, sum);
    }
    if (at == length)
        return;
    const MASK mask = FIRST_LANES(length - at);
    VECTOR sum = LOAD_PART(y + at, mask);
    UNROLLED (row, rows)
        sum = OP(fmadd)(factors[row], LOAD_PART(m + row * stride + at, mask), sum);
    STORE_PART(y + at, mask, sum);
}

TARGET static void NAMED(multiply_vector)(const vector_product *p)
{
    int64_t first = 0;
    for (; first + ROWS_AT_ONCE <= p->m.rows; first += ROWS_AT_ONCE)
        p->from_left ? NAMED(add_rows)(p, first, ROWS_AT_ONCE)
                     : NAMED(dots)(p, first, ROWS_AT_ONCE, 1);
    for (; first < p->m.rows; first++)
        p->from_left ? NAMED(add_rows)(p, first, 1) : NAMED(dots)(p, first, 1, ROWS_AT_ONCE);
}

static const kernel NAMED(kernel) = {NAMED(multiply), NAMED(pack), NAMED(multiply_vector), WIDTH};

#undef LANES
#undef WIDTH
#undef LINE
#undef NAMED
#undef REAL
#undef VECTOR
#undef MASK
#undef OP
#undef FIRST_LANES
#undef SUM_LANES
