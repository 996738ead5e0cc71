/* eigh and svd of one tile, on LAPACK's divide and conquer. LAPACK sees each matrix's transpose. */
#include <lapacke.h>

#include "ops/blas_library.h"
#include "ops/matrix.h"
#include "ops/measure.h"
#include "ops/spectral.h"

/* Calls LAPACKE_s<name>_work or LAPACKE_d<name>_work. */
#define LAPACK(dtype, name, ...)                                                                   \
    ((dtype) == HEDDLE_F32 ? LAPACKE_s##name##_work(LAPACK_COL_MAJOR, __VA_ARGS__)                 \
                           : LAPACKE_d##name##_work(LAPACK_COL_MAJOR, __VA_ARGS__))

HD_FORMULA int64_t finite_prefix(bool single, const void *data, int64_t count)
{
    int64_t at = 0;
    while (at < count && hd_is_finite(hd_load(single, data, at)))
        at++;
    return at;
}

static bool check_finite(const hd_call *call, hd_error *error)
{
    const hd_view *tile = call->in;
    const int64_t count = hd_shape_size(&tile->shape), columns = tile->shape.dim[1];
    const int64_t at = HD_FOR_DTYPE(tile->dtype, finite_prefix, tile->data, count);
    *(float *)call->out->data = 0;
    return at == count || hd_fail_not_finite(tile->origin[0] + at / columns,
                                             tile->origin[1] + at % columns, error);
}

bool hd_judge_spectrum(int info, const void *values, int64_t count, heddle_dtype dtype,
                       hd_error *error)
{
    if (info != 0)
        return hd_fail_convergence(error);
    return HD_FOR_DTYPE(dtype, finite_prefix, values, count) == count || hd_fail_overflow(error);
}

static void negate_row(hd_matrix m, int64_t row)
{
    for (int64_t column = 0; column < m.columns; column++)
        hd_store(m.dtype == HEDDLE_F32, hd_matrix_at(m, row, column), 0,
                 -hd_matrix_entry(m, row, column));
}

/* The rows of `partners`, which may have no columns, turn with those of `vectors`. */
static void orient_rows(hd_matrix vectors, hd_matrix partners)
{
    for (int64_t row = 0; row < vectors.rows; row++) {
        double largest = 0;
        for (int64_t column = 0; column < vectors.columns; column++) {
            const double entry = hd_matrix_entry(vectors, row, column);
            largest = fabs(entry) > fabs(largest) ? entry : largest;
        }
        if (largest < 0) {
            negate_row(vectors, row);
            negate_row(partners, row);
        }
    }
}

static bool orient(const hd_call *call, hd_error *error)
{
    (void)error;
    orient_rows(hd_transposed(hd_matrix_of(call->out)), (hd_matrix){0});
    return true;
}

/* A workspace is its integers, which are no larger than elements, and then the rest. */
static void *after_integers(const hd_call *call, int64_t count)
{
    return (char *)call->scratch + (size_t)count * hd_dtype_size(call->out->dtype);
}

static int64_t eigh_integers(int64_t n)
{
    return (int64_t)hd_round_up((uint64_t)(3 + 5 * n), HD_CACHE_LINE);
}

/* LAPACK's own answer leaves the back-transformation too little room to work in full blocks. */
int64_t hd_eigh_workspace(int64_t n)
{
    const int64_t block = 64;
    return eigh_integers(n) + 1 + 6 * n + 2 * n * n + block * (n + 2 * block);
}

static bool eigh(const hd_call *call, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(call->out);
    const int64_t integers = eigh_integers(a.rows);
    hd_blas_widen(call->flags);
    const int info =
        LAPACK(a.dtype, syevd, 'V', 'L', (int)a.rows, a.data, (int)a.stride, call->out[1].data,
               after_integers(call, integers), (int)(hd_eigh_workspace(a.rows) - integers),
               call->scratch, (int)integers);
    hd_blas_narrow(call->flags);
    orient_rows(a, (hd_matrix){0});
    return hd_judge_spectrum(info, call->out[1].data, a.rows, a.dtype, error);
}

static int64_t svd_integers(int64_t rows, int64_t columns)
{
    return (int64_t)hd_round_up(8 * (uint64_t)HD_MIN(rows, columns), HD_CACHE_LINE);
}

/* By formula, since LAPACK's answer overflows an int unnoticed, and is rounded in f32. */
int64_t hd_svd_workspace(int64_t rows, int64_t columns)
{
    const int64_t k = HD_MIN(rows, columns), block = 64;
    /* A matrix that is twice as long as it is wide goes through QR, and then needs no more. */
    const int64_t longer = HD_MIN(HD_MAX(rows, columns), 2 * k);
    return svd_integers(rows, columns) + 4 * k * k + 7 * k + block * (k + longer + 2 * block);
}

static bool svd(const hd_call *call, hd_error *error)
{
    const hd_matrix a = hd_matrix_of(call->out), u = hd_matrix_of(&call->out[1]);
    const hd_matrix vt = hd_matrix_of(&call->out[3]);
    const int64_t integers = svd_integers(a.rows, a.columns);
    hd_blas_widen(call->flags);
    const int info = LAPACK(a.dtype, gesdd, 'S', (int)a.columns, (int)a.rows, a.data, (int)a.stride,
                            call->out[2].data, vt.data, (int)vt.stride, u.data, (int)u.stride,
                            after_integers(call, integers),
                            (int)(hd_svd_workspace(a.rows, a.columns) - integers), call->scratch);
    hd_blas_narrow(call->flags);
    orient_rows(vt, hd_transposed(u));
    return hd_judge_spectrum(info, call->out[2].data, vt.rows, a.dtype, error);
}

const hd_routine hd_check_finite_routine = {
    .name = "check_finite", .cpu = check_finite, .streams = true};
const hd_routine hd_orient_routine = {.name = "orient", .cpu = orient, .streams = true};
const hd_routine hd_eigh_routine = {.name = "eigh", .cpu = eigh, .can_be_timed = true};
const hd_routine hd_svd_routine = {.name = "svd", .cpu = svd, .can_be_timed = true};
const hd_routine hd_tall_svd_routine = {.name = "tall_svd", .cpu = svd, .can_be_timed = true};
