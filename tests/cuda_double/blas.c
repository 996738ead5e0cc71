/* cuBLAS, on the host's BLAS. The parameters have the names that cuBLAS's header gives them. */
#include <cblas.h>

#include "tests/cuda_double/operand.h"

typedef struct call {
    bool single;
    cd_operand a, b, c; /* `c` is written */
    int64_t count;
    cublasOperation_t op_a, op_b;
    cublasFillMode_t fill;
    cublasSideMode_t side;
    cublasDiagType_t diagonal;
    double alpha, beta;
} call;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    CD_ENTER_OR(CUBLAS_STATUS_ALLOC_FAILED);
    *handle = cd_new_handle();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    CD_ENTER(status);
    cd_delete_object(handle);
    return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INTERNAL_ERROR;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId)
{
    CD_ENTER_OR(CUBLAS_STATUS_INTERNAL_ERROR);
    ((cd_handle *)handle)->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t enqueue(const char *name, cublasHandle_t handle, void (*run)(const void *),
                              const call *args)
{
    const cd_handle *own = (const cd_handle *)handle;
    const cd_operand *operands[] = {&args->c, &args->a, &args->b};
    const uintptr_t out = (uintptr_t)args->c.data;
    const size_t out_bytes = cd_span(&args->c, args->count, args->single);
    cd_work work = {.name = name, .run = run};
    for (size_t i = 0; i < 3; i++)
        if (!cd_is_well_formed(operands[i]) || args->count < 0)
            return CUBLAS_STATUS_INVALID_VALUE;
    for (size_t i = 0; i < 3; i++) {
        const uintptr_t start = (uintptr_t)operands[i]->data;
        const size_t bytes = cd_span(operands[i], args->count, args->single);
        cd_require(&work, own, operands[i]->data, bytes);
        if (i > 0 && bytes > 0 && start < out + out_bytes && out < start + bytes)
            cd_abort("%s: the output overlaps an input", name);
    }
    if (args->count > 1 && args->c.stride < args->c.rows * args->c.columns)
        cd_abort("%s: the outputs of a batch overlap", name);
    cd_enqueue(own->stream, &work, args, sizeof *args);
    cd_count_kernel(own->stream);
    return CUBLAS_STATUS_SUCCESS;
}

/* An operand that is `rows` by `columns` once `op` has been applied. */
static cd_operand operand(const void *data, cublasOperation_t op, int64_t rows, int64_t columns,
                          int64_t leading, int64_t stride)
{
    return op == CUBLAS_OP_N ? (cd_operand){data, rows, columns, leading, stride}
                             : (cd_operand){data, columns, rows, leading, stride};
}

static const cd_operand unused = {.leading = 1};

static enum CBLAS_TRANSPOSE transposition(cublasOperation_t op)
{
    return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

static enum CBLAS_UPLO triangle(const call *p)
{
    return p->fill == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

static int terms(const call *p)
{
    return (int)(p->op_a == CUBLAS_OP_N ? p->a.columns : p->a.rows);
}

#define MATRIX(T, of, i) (T *)p->of.data + (i)*p->of.stride, (int)p->of.leading

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_BLAS(T, S, s)                                                                       \
    static void run_##s##gemm(const void *args)                                                    \
    {                                                                                              \
        const call *p = args;                                                                      \
        for (int64_t i = 0; i < p->count; i++)                                                     \
            cblas_##s##gemm(CblasColMajor, transposition(p->op_a), transposition(p->op_b),         \
                            (int)p->c.rows, (int)p->c.columns, terms(p), (T)p->alpha,              \
                            MATRIX(T, a, i), MATRIX(T, b, i), (T)p->beta, MATRIX(T, c, i));        \
    }                                                                                              \
                                                                                                   \
    cublasStatus_t cublas##S##gemmStridedBatched_64(                                               \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int64_t m,      \
        int64_t n, int64_t k, const T *alpha, const T *A, int64_t lda, long long strideA,          \
        const T *B, int64_t ldb, long long strideB, const T *beta, T *C, int64_t ldc,              \
        long long strideC, int64_t batchCount)                                                     \
    {                                                                                              \
        CD_ENTER_OR(CUBLAS_STATUS_EXECUTION_FAILED);                                               \
        return enqueue("cublas" #S "gemm", handle, run_##s##gemm,                                  \
                       &(call){sizeof(T) == 4, operand(A, transa, m, k, lda, strideA),             \
                               operand(B, transb, k, n, ldb, strideB),                             \
                               (cd_operand){C, m, n, ldc, strideC}, batchCount, transa, transb,    \
                               .alpha = *alpha, .beta = *beta});                                   \
    }                                                                                              \
                                                                                                   \
    cublasStatus_t cublas##S##gemm_v2_64(                                                          \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int64_t m,      \
        int64_t n, int64_t k, const T *alpha, const T *A, int64_t lda, const T *B, int64_t ldb,    \
        const T *beta, T *C, int64_t ldc)                                                          \
    {                                                                                              \
        return cublas##S##gemmStridedBatched_64(handle, transa, transb, m, n, k, alpha, A, lda, 0, \
                                                B, ldb, 0, beta, C, ldc, 0, 1);                    \
    }                                                                                              \
                                                                                                   \
    static void run_##s##syrk(const void *args)                                                    \
    {                                                                                              \
        const call *p = args;                                                                      \
        cblas_##s##syrk(CblasColMajor, triangle(p), transposition(p->op_a), (int)p->c.rows,        \
                        terms(p), (T)p->alpha, MATRIX(T, a, 0), (T)p->beta, MATRIX(T, c, 0));      \
    }                                                                                              \
                                                                                                   \
    cublasStatus_t cublas##S##syrk_v2_64(                                                          \
        cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, int64_t n,          \
        int64_t k, const T *alpha, const T *A, int64_t lda, const T *beta, T *C, int64_t ldc)      \
    {                                                                                              \
        CD_ENTER_OR(CUBLAS_STATUS_EXECUTION_FAILED);                                               \
        return enqueue("cublas" #S "syrk", handle, run_##s##syrk,                                  \
                       &(call){sizeof(T) == 4, operand(A, trans, n, k, lda, 0), unused,            \
                               (cd_operand){C, n, n, ldc, 0}, 1, trans, .fill = uplo,              \
                               .alpha = *alpha, .beta = *beta});                                   \
    }                                                                                              \
                                                                                                   \
    static void run_##s##trsm(const void *args)                                                    \
    {                                                                                              \
        const call *p = args;                                                                      \
        cblas_##s##trsm(                                                                           \
            CblasColMajor, p->side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight, triangle(p),      \
            transposition(p->op_a), p->diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit,    \
            (int)p->c.rows, (int)p->c.columns, (T)p->alpha, MATRIX(T, a, 0), MATRIX(T, c, 0));     \
    }                                                                                              \
                                                                                                   \
    cublasStatus_t cublas##S##trsm_v2_64(                                                          \
        cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,                       \
        cublasOperation_t trans, cublasDiagType_t diag, int64_t m, int64_t n, const T *alpha,      \
        const T *A, int64_t lda, T *B, int64_t ldb)                                                \
    {                                                                                              \
        CD_ENTER_OR(CUBLAS_STATUS_EXECUTION_FAILED);                                               \
        const int64_t order = side == CUBLAS_SIDE_LEFT ? m : n;                                    \
        return enqueue("cublas" #S "trsm", handle, run_##s##trsm,                                  \
                       &(call){sizeof(T) == 4, (cd_operand){A, order, order, lda, 0}, unused,      \
                               (cd_operand){B, m, n, ldb, 0}, 1, trans, .fill = uplo,              \
                               .side = side, .diagonal = diag, .alpha = *alpha});                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_BLAS(float, S, s)
DEFINE_BLAS(double, D, d)
