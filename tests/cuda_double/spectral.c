/* cuSOLVER's syevd and gesvd, on the host's LAPACK, in the forms that give thin vectors. */
#include <lapacke.h>
#include <stdlib.h>

#include "tests/cuda_double/operand.h"

/* For syevd, `u` and `vt` have no data. */
typedef struct decomposition {
    bool single;
    char fill;
    cd_operand a, values, u, vt, workspace;
    int *info;
} decomposition;

static cd_operand vector_of(const void *data, int length)
{
    return (cd_operand){data, length, 1, length > 1 ? length : 1, 0};
}

/* gesvd takes no wide matrix. */
static cusolverStatus_t size_workspace(cusolverDnHandle_t handle, const cd_operand *a, int *length)
{
    if (!handle)
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    if (!cd_is_well_formed(a) || a->rows < a->columns)
        return CUSOLVER_STATUS_INVALID_VALUE;
    *length = (int)(3 * a->rows + a->columns + 1);
    return CUSOLVER_STATUS_SUCCESS;
}

#define LAPACK(d, name, ...)                                                                       \
    ((d)->single ? LAPACKE_s##name(LAPACK_COL_MAJOR, __VA_ARGS__)                                  \
                 : LAPACKE_d##name(LAPACK_COL_MAJOR, __VA_ARGS__))

static void decompose(const void *args)
{
    const decomposition *d = args;
    const int m = (int)d->a.rows, n = (int)d->a.columns, leading = (int)d->a.leading;
    void *a = (void *)d->a.data, *values = (void *)d->values.data;
    cd_poison((void *)d->workspace.data, cd_span(&d->workspace, 1, d->single));
    if (!d->u.data) {
        *d->info = LAPACK(d, syevd, 'V', d->fill, n, a, leading, values);
        return;
    }
    *d->info = LAPACK(d, gesdd, 'S', m, n, a, leading, values, (void *)d->u.data, (int)d->u.leading,
                      (void *)d->vt.data, (int)d->vt.leading);
    cd_poison(a, cd_span(&d->a, 1, d->single));
}

static cusolverStatus_t enqueue(const char *name, cusolverDnHandle_t handle, const decomposition *d)
{
    const cd_handle *own = (const cd_handle *)handle;
    const cd_operand *operands[] = {&d->a, &d->values, &d->workspace, &d->u, &d->vt};
    int needed = 0;
    const cusolverStatus_t status = size_workspace(handle, &d->a, &needed);
    if (status != CUSOLVER_STATUS_SUCCESS)
        return status;
    if (d->workspace.rows < needed)
        cd_abort("%s: the workspace is too small", name);
    cd_work work = {.name = name, .run = decompose};
    for (int i = 0; i < (d->u.data ? 5 : 3); i++) {
        if (!cd_is_well_formed(operands[i]))
            return CUSOLVER_STATUS_INVALID_VALUE;
        cd_require(&work, own, operands[i]->data, cd_span(operands[i], 1, d->single));
    }
    cd_require(&work, own, d->info, sizeof *d->info);
    cd_enqueue(own->stream, &work, d, sizeof *d);
    cd_count_kernel(own->stream);
    return CUSOLVER_STATUS_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_SOLVERS(T, P)                                                                       \
    cusolverStatus_t cusolverDn##P##syevd_bufferSize(                                              \
        cusolverDnHandle_t handle, cusolverEigMode_t jobz, cublasFillMode_t uplo, int n,           \
        const T *A, int lda, const T *W, int *lwork)                                               \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_INTERNAL_ERROR);                                               \
        (void)W;                                                                                   \
        if (jobz != CUSOLVER_EIG_MODE_VECTOR || uplo == CUBLAS_FILL_MODE_FULL)                     \
            return CUSOLVER_STATUS_INVALID_VALUE;                                                  \
        return size_workspace(handle, &(cd_operand){A, n, n, lda, 0}, lwork);                      \
    }                                                                                              \
                                                                                                   \
    cusolverStatus_t cusolverDn##P##syevd(cusolverDnHandle_t handle, cusolverEigMode_t jobz,       \
                                          cublasFillMode_t uplo, int n, T *A, int lda, T *W,       \
                                          T *work, int lwork, int *info)                           \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_EXECUTION_FAILED);                                             \
        if (jobz != CUSOLVER_EIG_MODE_VECTOR || uplo == CUBLAS_FILL_MODE_FULL)                     \
            return CUSOLVER_STATUS_INVALID_VALUE;                                                  \
        const decomposition d = {                                                                  \
            sizeof(T) == 4,  uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U', {A, n, n, lda, 0},        \
            vector_of(W, n), .workspace = vector_of(work, lwork),        .info = info};            \
        return enqueue(__func__, handle, &d);                                                      \
    }                                                                                              \
                                                                                                   \
    cusolverStatus_t cusolverDn##P##gesvd_bufferSize(cusolverDnHandle_t handle, int m, int n,      \
                                                     int *lwork)                                   \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_INTERNAL_ERROR);                                               \
        return size_workspace(handle, &(cd_operand){NULL, m, n, m, 0}, lwork);                     \
    }                                                                                              \
                                                                                                   \
    cusolverStatus_t cusolverDn##P##gesvd(                                                         \
        cusolverDnHandle_t handle, signed char jobu, signed char jobvt, int m, int n, T *A,        \
        int lda, T *S, T *U, int ldu, T *VT, int ldvt, T *work, int lwork, T *rwork, int *info)    \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_EXECUTION_FAILED);                                             \
        (void)rwork;                                                                               \
        if (jobu != 'S' || jobvt != 'S' || !U)                                                     \
            return CUSOLVER_STATUS_INVALID_VALUE;                                                  \
        const decomposition d = {sizeof(T) == 4,         0,                                        \
                                 {A, m, n, lda, 0},      vector_of(S, n),                          \
                                 {U, m, n, ldu, 0},      {VT, n, n, ldvt, 0},                      \
                                 vector_of(work, lwork), info};                                    \
        return enqueue(__func__, handle, &d);                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SOLVERS(float, S)
DEFINE_SOLVERS(double, D)
