/* cuBLASLt's products of narrow matrices into f32. The heuristic finds no algorithm where the
 * hardware has none, and the one that it finds needs all that the caller said it may. */
#include <cblas.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "base/numbers.h"
#include "tests/cuda_double/operand.h"

enum { A, B, C, D, MATRICES, FP8_ALIGNMENT = 16, WORKSPACE_ALIGNMENT = 256 };

/* What the opaque structs hold. */
typedef struct __attribute__((may_alias)) layout {
    cudaDataType type;
    int32_t count;
    cd_operand shape;
} layout;

typedef struct __attribute__((may_alias)) operation {
    int32_t op[2];
} operation;

/* A preference, and the algorithm that is found for it. */
typedef struct __attribute__((may_alias)) demands {
    uint64_t workspace;
    uint32_t alignment[MATRICES];
} demands;

static cublasStatus_t set(void *field, size_t field_size, const void *value, size_t size)
{
    if (size != field_size)
        return CUBLAS_STATUS_INVALID_VALUE;
    memcpy(field, value, size);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t cols,
                                                 int64_t ld)
{
    *(layout *)matLayout = (layout){type, 1, {NULL, (int64_t)rows, (int64_t)cols, ld, 0}};
    return size < sizeof *matLayout ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout,
                                                cublasLtMatrixLayoutAttribute_t attr,
                                                const void *buf, size_t sizeInBytes)
{
    layout *own = (layout *)matLayout;
    if (attr == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
        return set(&own->count, sizeof own->count, buf, sizeInBytes);
    if (attr != CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)
        cd_abort("layout attribute %d is not modelled", (int)attr);
    return set(&own->shape.stride, sizeof own->shape.stride, buf, sizeInBytes);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, size_t size,
                                               cublasComputeType_t computeType,
                                               cudaDataType_t scaleType)
{
    if (computeType != CUBLAS_COMPUTE_32F || scaleType != CUDA_R_32F)
        cd_abort("only sums and factors in f32 are modelled");
    *(operation *)matmulDesc = (operation){{CUBLAS_OP_N, CUBLAS_OP_N}};
    return size < sizeof *matmulDesc ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void *buf,
                                              size_t sizeInBytes)
{
    if (attr != CUBLASLT_MATMUL_DESC_TRANSA && attr != CUBLASLT_MATMUL_DESC_TRANSB)
        cd_abort("matmul attribute %d is not modelled", (int)attr);
    return set(&((operation *)matmulDesc)->op[attr == CUBLASLT_MATMUL_DESC_TRANSB], sizeof(int32_t),
               buf, sizeInBytes);
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref, size_t size)
{
    *(demands *)pref = (demands){0, {256, 256, 256, 256}};
    return size < sizeof *pref ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void *buf, size_t sizeInBytes)
{
    demands *own = (demands *)pref;
    const unsigned matrix = attr - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
    if (matrix < MATRICES)
        return set(&own->alignment[matrix], sizeof(uint32_t), buf, sizeInBytes);
    if (attr != CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
        cd_abort("preference %d is not modelled", (int)attr);
    return set(&own->workspace, sizeof own->workspace, buf, sizeInBytes);
}

typedef struct product {
    layout matrix[MATRICES];
    operation operation;
    float alpha, beta;
    void *workspace;
    size_t workspace_bytes;
} product;

static product product_of(cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t a,
                          cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                          cublasLtMatrixLayout_t d)
{
    return (product){{*(layout *)a, *(layout *)b, *(layout *)c, *(layout *)d},
                     .operation = *(operation *)desc};
}

static heddle_dtype dtype_of(const layout *matrix)
{
    switch (matrix->type) {
    case CUDA_R_32F:
        return HEDDLE_F32;
    case CUDA_R_16F:
        return HEDDLE_F16;
    case CUDA_R_16BF:
        return HEDDLE_BF16;
    case CUDA_R_8F_E4M3:
        return HEDDLE_F8E4M3;
    default:
        cd_abort("data type %d is not modelled", (int)matrix->type);
    }
}

/* Of A or B, once its operation has been applied: the rows, or else the columns. */
static int64_t length(const product *p, int matrix, bool rows)
{
    const cd_operand *shape = &p->matrix[matrix].shape;
    return rows == (p->operation.op[matrix] == CUBLAS_OP_N) ? shape->rows : shape->columns;
}

static bool is_aligned(const layout *matrix, uint64_t bytes)
{
    const uint64_t steps = (uint64_t)(matrix->shape.leading | matrix->shape.stride);
    return ((uintptr_t)matrix->shape.data | steps * hd_dtype_size(dtype_of(matrix))) % bytes == 0;
}

static cublasStatus_t judge(const product *p)
{
    const layout *m = p->matrix;
    const heddle_dtype dtype = dtype_of(&m[A]);
    bool fits = length(p, A, false) == length(p, B, true);
    bool aligned = true;
    for (int i = A; i < MATRICES; i++) {
        fits &= cd_is_well_formed(&m[i].shape) && m[i].shape.rows > 0 && m[i].shape.columns > 0 &&
                m[i].count == m[A].count && m[i].count > 0;
        fits &= i < C || (m[i].shape.rows == length(p, A, true) &&
                          m[i].shape.columns == length(p, B, false));
        aligned &= is_aligned(&m[i], FP8_ALIGNMENT) &&
                   (size_t)m[i].shape.rows * hd_dtype_size(dtype_of(&m[i])) % FP8_ALIGNMENT == 0;
    }
    if (!fits)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (!hd_dtype_is_narrow(dtype) || m[B].type != m[A].type || m[C].type != CUDA_R_32F ||
        m[D].type != CUDA_R_32F)
        cd_abort("only narrow inputs of one type, with f32 results, are modelled");
    const bool is_tn = p->operation.op[A] == CUBLAS_OP_T && p->operation.op[B] == CUBLAS_OP_N;
    const bool supported = dtype == HEDDLE_F8E4M3 ? cd.capability >= 89 && is_tn && aligned
                                                  : dtype == HEDDLE_F16 || cd.capability >= 80;
    return supported ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount)
{
    CD_ENTER_OR(CUBLAS_STATUS_INTERNAL_ERROR);
    if (!lightHandle || requestedAlgoCount < 1)
        return CUBLAS_STATUS_INVALID_VALUE;
    const product p = product_of(operationDesc, Adesc, Bdesc, Cdesc, Ddesc);
    const cublasStatus_t status = judge(&p);
    *returnAlgoCount = status == CUBLAS_STATUS_SUCCESS;
    if (*returnAlgoCount) {
        *heuristicResultsArray = (cublasLtMatmulHeuristicResult_t){
            .workspaceSize = ((const demands *)preference)->workspace};
        *(demands *)&heuristicResultsArray->algo = *(const demands *)preference;
    }
    /* The library says "none" in both ways. */
    return status == CUBLAS_STATUS_NOT_SUPPORTED && cd_random(2) ? CUBLAS_STATUS_SUCCESS : status;
}

static size_t elements_spanned(const layout *matrix)
{
    return cd_span(&matrix->shape, matrix->count, true) / sizeof(float);
}

static void run_product(const void *args)
{
    const product *p = args;
    const cd_operand *a = &p->matrix[A].shape, *b = &p->matrix[B].shape, *d = &p->matrix[D].shape;
    cd_poison(p->workspace, p->workspace_bytes);
    float *wide[2];
    for (int i = A; i <= B; i++) {
        const size_t count = elements_spanned(&p->matrix[i]);
        wide[i] = malloc(HD_MAX(count, 1) * sizeof(float));
        if (!wide[i])
            cd_abort("out of host memory");
        hd_convert(wide[i], HEDDLE_F32, p->matrix[i].shape.data, dtype_of(&p->matrix[i]),
                   (int64_t)count);
    }
    for (int64_t i = 0; i < p->matrix[D].count; i++)
        cblas_sgemm(CblasColMajor, p->operation.op[A] == CUBLAS_OP_N ? CblasNoTrans : CblasTrans,
                    p->operation.op[B] == CUBLAS_OP_N ? CblasNoTrans : CblasTrans, (int)d->rows,
                    (int)d->columns, (int)length(p, A, false), p->alpha, wide[A] + i * a->stride,
                    (int)a->leading, wide[B] + i * b->stride, (int)b->leading, p->beta,
                    (float *)d->data + i * d->stride, (int)d->leading);
    free(wide[A]);
    free(wide[B]);
}

/* The real parameters A to D would hide the places of the same names. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t Adesc,
                              const void *b, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *c, cublasLtMatrixLayout_t Cdesc, void *d,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    static const char *const names[] = {[HEDDLE_F16] = "cublasLtMatmul_f16",
                                        [HEDDLE_BF16] = "cublasLtMatmul_bf16",
                                        [HEDDLE_F8E4M3] = "cublasLtMatmul_f8e4m3"};
    CD_ENTER_OR(CUBLAS_STATUS_EXECUTION_FAILED);
    if (!algo || c != d || Cdesc != Ddesc)
        cd_abort("cublasLtMatmul: only a given algorithm, in place, is modelled");
    const demands *needs = (const demands *)algo;
    const void *data[] = {a, b, c, d};
    product p = product_of(computeDesc, Adesc, Bdesc, Cdesc, Ddesc);
    for (int i = A; i < MATRICES; i++)
        p.matrix[i].shape.data = data[i];
    p.alpha = *(const float *)alpha;
    p.beta = *(const float *)beta;
    p.workspace = workspace;
    p.workspace_bytes = workspaceSizeInBytes;
    const cublasStatus_t status = judge(&p);
    if (status != CUBLAS_STATUS_SUCCESS)
        return status;
    if (workspaceSizeInBytes < needs->workspace || (uintptr_t)workspace % WORKSPACE_ALIGNMENT != 0)
        return CUBLAS_STATUS_INVALID_VALUE;

    const cd_handle handle = {((const cd_handle *)lightHandle)->device, stream};
    cd_work work = {.name = names[dtype_of(&p.matrix[A])], .run = run_product};
    cd_require(&work, &handle, workspace, workspaceSizeInBytes);
    for (int i = A; i < MATRICES; i++) {
        if (!is_aligned(&p.matrix[i], needs->alignment[i]))
            cd_abort("%s: an operand is less aligned than its algorithm needs", work.name);
        cd_require(&work, &handle, data[i],
                   elements_spanned(&p.matrix[i]) * hd_dtype_size(dtype_of(&p.matrix[i])));
    }
    cd_enqueue(stream, &work, &p, sizeof p);
    cd_count_kernel(stream);
    return CUBLAS_STATUS_SUCCESS;
}
