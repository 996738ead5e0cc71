/* cuSOLVER, on the host's LAPACK. The parameters have the names that its header gives them. */
#include <lapacke.h>

#include "tests/cuda_double/operand.h"

typedef struct factorisation {
    bool single;
    cublasFillMode_t fill; /* potrf's */
    cd_operand a, workspace;
    int *info;
    void (*run)(const void *factorisation);
    void *list; /* geqrf's tau, or getrf's pivots */
    size_t entry_bytes;
} factorisation;

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    CD_ENTER_OR(CUSOLVER_STATUS_ALLOC_FAILED);
    *handle = cd_new_handle();
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    CD_ENTER(status);
    cd_delete_object(handle);
    return status == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INTERNAL_ERROR;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId)
{
    CD_ENTER_OR(CUSOLVER_STATUS_INTERNAL_ERROR);
    ((cd_handle *)handle)->stream = streamId;
    return CUSOLVER_STATUS_SUCCESS;
}

static int workspace_length(int64_t n)
{
    return (int)(4 * n + 1);
}

static cusolverStatus_t size_workspace(cusolverDnHandle_t handle, cublasFillMode_t fill,
                                       const cd_operand *a, int *length)
{
    if (!handle)
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    if (!cd_is_well_formed(a) || fill == CUBLAS_FILL_MODE_FULL)
        return CUSOLVER_STATUS_INVALID_VALUE;
    *length = workspace_length(a->columns);
    return CUSOLVER_STATUS_SUCCESS;
}

/* Like the real one, it does not report a pivot that is NaN. */
static void run_potrf(const void *args)
{
    const factorisation *f = args;
    const char fill = f->fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
    const int n = (int)f->a.rows, leading = (int)f->a.leading;
    void *a = (void *)f->a.data;
    cd_poison((void *)f->workspace.data, cd_span(&f->workspace, 1, f->single));
    int info = f->single ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, fill, n, a, leading)
                         : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, fill, n, a, leading);
    const int64_t pivot = (int64_t)(info - 1) * (leading + 1);
    if (info > 0 && __builtin_isnan(f->single ? ((float *)a)[pivot] : ((double *)a)[pivot]))
        info = 0;
    *f->info = info;
}

static void run_geqrf(const void *args)
{
    const factorisation *f = args;
    const int m = (int)f->a.rows, n = (int)f->a.columns, leading = (int)f->a.leading;
    void *a = (void *)f->a.data, *work = (void *)f->workspace.data;
    *f->info = f->single
                   ? LAPACKE_sgeqrf_work(LAPACK_COL_MAJOR, m, n, a, leading, f->list, work, n)
                   : LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, a, leading, f->list, work, n);
    cd_poison(work, cd_span(&f->workspace, 1, f->single));
}

static void run_getrf(const void *args)
{
    const factorisation *f = args;
    const int m = (int)f->a.rows, n = (int)f->a.columns, leading = (int)f->a.leading;
    void *a = (void *)f->a.data;
    cd_poison((void *)f->workspace.data, cd_span(&f->workspace, 1, f->single));
    *f->info = f->single ? LAPACKE_sgetrf_work(LAPACK_COL_MAJOR, m, n, a, leading, f->list)
                         : LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, m, n, a, leading, f->list);
}

static cusolverStatus_t enqueue(const char *name, cusolverDnHandle_t handle, const factorisation *f)
{
    const cd_handle *own = (const cd_handle *)handle;
    int needed = 0;
    const cusolverStatus_t status = size_workspace(handle, f->fill, &f->a, &needed);
    if (status != CUSOLVER_STATUS_SUCCESS)
        return status;
    if (f->workspace.rows < needed)
        cd_abort("%s: the workspace is too small", name);
    cd_work work = {.name = name, .run = f->run};
    cd_require(&work, own, f->a.data, cd_span(&f->a, 1, f->single));
    cd_require(&work, own, f->workspace.data, cd_span(&f->workspace, 1, f->single));
    const int64_t shorter = f->a.rows < f->a.columns ? f->a.rows : f->a.columns;
    cd_require(&work, own, f->list, (size_t)shorter * f->entry_bytes);
    cd_require(&work, own, f->info, sizeof *f->info);
    cd_enqueue(own->stream, &work, f, sizeof *f);
    cd_count_kernel(own->stream);
    return CUSOLVER_STATUS_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_SIZE(T, name, length)                                                               \
    cusolverStatus_t name(cusolverDnHandle_t handle, int m, int n, T *A, int lda, int *length)     \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_INTERNAL_ERROR);                                               \
        return size_workspace(handle, CUBLAS_FILL_MODE_LOWER, &(cd_operand){A, m, n, lda, 0},      \
                              length);                                                             \
    }

#define DEFINE_SOLVER(T, S)                                                                        \
    cusolverStatus_t cusolverDn##S##potrf_bufferSize(                                              \
        cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T *A, int lda, int *Lwork)        \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_INTERNAL_ERROR);                                               \
        return size_workspace(handle, uplo, &(cd_operand){A, n, n, lda, 0}, Lwork);                \
    }                                                                                              \
                                                                                                   \
    cusolverStatus_t cusolverDn##S##potrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, \
                                          T *A, int lda, T *Workspace, int Lwork, int *devInfo)    \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_EXECUTION_FAILED);                                             \
        const cd_operand a = {A, n, n, lda, 0}, workspace = {Workspace, Lwork, 1, Lwork, 0};       \
        return enqueue(                                                                            \
            __func__, handle,                                                                      \
            &(factorisation){sizeof(T) == 4, uplo, a, workspace, devInfo, .run = run_potrf});      \
    }                                                                                              \
                                                                                                   \
    DEFINE_SIZE(T, cusolverDn##S##geqrf_bufferSize, lwork)                                         \
    cusolverStatus_t cusolverDn##S##geqrf(cusolverDnHandle_t handle, int m, int n, T *A, int lda,  \
                                          T *TAU, T *Workspace, int Lwork, int *devInfo)           \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_EXECUTION_FAILED);                                             \
        const cd_operand a = {A, m, n, lda, 0}, workspace = {Workspace, Lwork, 1, Lwork, 0};       \
        return enqueue(__func__, handle,                                                           \
                       &(factorisation){sizeof(T) == 4, .a = a, workspace, devInfo, run_geqrf,     \
                                        TAU, sizeof(T)});                                          \
    }                                                                                              \
                                                                                                   \
    DEFINE_SIZE(T, cusolverDn##S##getrf_bufferSize, Lwork)                                         \
    cusolverStatus_t cusolverDn##S##getrf(cusolverDnHandle_t handle, int m, int n, T *A, int lda,  \
                                          T *Workspace, int *devIpiv, int *devInfo)                \
    {                                                                                              \
        CD_ENTER_OR(CUSOLVER_STATUS_EXECUTION_FAILED);                                             \
        const int length = workspace_length(n);                                                    \
        const cd_operand a = {A, m, n, lda, 0}, workspace = {Workspace, length, 1, length, 0};     \
        return enqueue(__func__, handle,                                                           \
                       &(factorisation){sizeof(T) == 4, .a = a, workspace, devInfo, run_getrf,     \
                                        devIpiv, sizeof(int)});                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SOLVER(float, S)
DEFINE_SOLVER(double, D)
