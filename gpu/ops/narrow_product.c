/* Narrow products on cuBLASLt, which sees each matrix transposed and so is asked for
 * transpose(B) transpose(A). Its heuristic says whether this GPU can multiply the operands in their
 * own type. If not, f8e4m3 is tried as f16, and the last resort is f32. Widening changes no value.
 */
#include "ops/narrow_product.h"

#include "gpu/ops/walk.h"
#include "gpu/routines.h"
#include "ops/elementwise.h"
#include "ops/product.h"

enum {
    LARGEST_WORKSPACE = 32 << 20,
    BEST_ALIGNMENT = 256,
    /* fp8 needs this many bytes to divide every address and the length of every row. */
    FP8_ALIGNMENT = 16
};

/* The order of the arrays below, which is cuBLASLt's. */
enum { B, A, C, OPERANDS };

/* One way to form the product. */
typedef struct attempt {
    hd_view view[OPERANDS]; /* as the library is given them: the inputs, or copies in the scratch */
    bool transposed[2];
    hd_walk batch; /* its last axis takes one call */
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t layout[OPERANDS];
    cublasLtMatmulHeuristicResult_t choice;
} attempt;

#define LT(function, ...) hd_cublas_ok(on->lane->libraries->function(__VA_ARGS__), #function, error)

static const hd_view *input_of(const hd_call *call, int operand)
{
    return &call->in[operand == B];
}

static bool is_given_transposed(const hd_call *call, int operand)
{
    return call->flags & (operand == B ? HD_PRODUCT_TRANS_B : HD_PRODUCT_TRANS_A);
}

static uint64_t copies_bytes(const hd_call *call)
{
    return hd_widened_bytes(&call->in[0]) + hd_widened_bytes(&call->in[1]);
}

static uint64_t workspace_bytes(const hd_call *call)
{
    return HD_MIN(2 * hd_widened_bytes(call->out), LARGEST_WORKSPACE);
}

static bool size_scratch(hd_gpu_call *on, hd_error *error)
{
    (void)error;
    on->scratch_bytes = copies_bytes(on->call) + workspace_bytes(on->call);
    return true;
}

static hd_view turned(hd_view view)
{
    const hd_view given = view;
    for (int axis = view.shape.ndim - 2, other = axis + 1; axis < view.shape.ndim;
         axis++, other--) {
        view.shape.dim[axis] = given.shape.dim[other];
        view.stride[axis] = given.stride[other];
    }
    return view;
}

/* fp8 takes only operands whose inner axis is the packed one. */
static void lay_out(const hd_call *call, heddle_dtype dtype, attempt *way)
{
    char *room = call->scratch;
    for (int i = B; i <= A; i++) {
        const hd_view *input = input_of(call, i);
        way->transposed[i] = dtype == HEDDLE_F8E4M3 ? i == B : is_given_transposed(call, i);
        const bool turns = way->transposed[i] != is_given_transposed(call, i);
        const hd_shape shape = turns ? turned(*input).shape : input->shape;
        way->view[i] = turns || dtype != input->dtype ? hd_view_dense(room, dtype, &shape) : *input;
        room += hd_widened_bytes(input);
    }
    const hd_view *c = call->out;
    way->view[C] = *c;
    way->batch = hd_walk_over((hd_view[]){hd_broadcast_view(&way->view[B], &c->shape, 2),
                                          hd_broadcast_view(&way->view[A], &c->shape, 2), *c},
                              OPERANDS, c->shape.ndim - 2);
}

static bool make_copies(const hd_gpu_call *on, const attempt *way, hd_error *error)
{
    for (int i = B; i <= A; i++) {
        const hd_view *input = input_of(on->call, i);
        const hd_view from =
            way->transposed[i] == is_given_transposed(on->call, i) ? *input : turned(*input);
        if (way->view[i].data != input->data &&
            !hd_gpu_copy_view(on->lane, &way->view[i], &from, error))
            return false;
    }
    return true;
}

/* In bytes, of every row of every matrix in the view. */
static uint32_t alignment_of(const hd_view *view)
{
    uint64_t bits = (uintptr_t)view->data | BEST_ALIGNMENT;
    for (int axis = 0; axis < view->shape.ndim - 1; axis++)
        bits |= (uint64_t)view->stride[axis] * hd_dtype_size(view->dtype);
    return (uint32_t)(bits & -bits);
}

static bool describe_operand(const hd_gpu_call *on, attempt *way, int i,
                             cublasLtMatmulPreference_t preference, hd_error *error)
{
    static const cudaDataType types[] = {[HEDDLE_F32] = CUDA_R_32F,
                                         [HEDDLE_F16] = CUDA_R_16F,
                                         [HEDDLE_BF16] = CUDA_R_16BF,
                                         [HEDDLE_F8E4M3] = CUDA_R_8F_E4M3};
    static const cublasLtMatmulPreferenceAttributes_t alignments[] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES};
    const hd_matrix matrix = hd_matrix_of(&way->view[i]);
    const int last = way->batch.shape.ndim - 1;
    const int32_t count = (int32_t)way->batch.shape.dim[last];
    const uint32_t alignment = alignment_of(&way->view[i]);
    cublasLtMatrixLayout_t layout = &way->layout[i];
    return LT(cublasLtMatrixLayoutInit_internal, layout, sizeof *layout, types[way->view[i].dtype],
              (uint64_t)matrix.columns, (uint64_t)matrix.rows, matrix.pitch) &&
           LT(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count,
              sizeof count) &&
           LT(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
              &way->batch.stride[i][last], sizeof(int64_t)) &&
           LT(cublasLtMatmulPreferenceSetAttribute, preference, alignments[i], &alignment,
              sizeof alignment) &&
           (i != C || LT(cublasLtMatmulPreferenceSetAttribute, preference,
                         CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, &alignment, sizeof alignment));
}

static bool describe(const hd_gpu_call *on, attempt *way, cublasLtMatmulPreference_t preference,
                     hd_error *error)
{
    const uint64_t workspace = workspace_bytes(on->call);
    bool ok = LT(cublasLtMatmulDescInit_internal, &way->operation, sizeof way->operation,
                 CUBLAS_COMPUTE_32F, CUDA_R_32F) &&
              LT(cublasLtMatmulPreferenceInit_internal, preference, sizeof *preference) &&
              LT(cublasLtMatmulPreferenceSetAttribute, preference,
                 CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace, sizeof workspace);
    for (int i = B; ok && i <= A; i++) {
        const int32_t op = way->transposed[i] ? CUBLAS_OP_T : CUBLAS_OP_N;
        ok = LT(cublasLtMatmulDescSetAttribute, &way->operation,
                i == B ? CUBLASLT_MATMUL_DESC_TRANSA : CUBLASLT_MATMUL_DESC_TRANSB, &op, sizeof op);
    }
    for (int i = B; ok && i < OPERANDS; i++)
        ok = describe_operand(on, way, i, preference, error);
    return ok;
}

/* A cuBLAS handle is also one for cuBLASLt. */
static cublasLtHandle_t handle_of(const hd_gpu_call *on)
{
    return (cublasLtHandle_t)on->lane->cublas;
}

static bool find_algorithm(const hd_gpu_call *on, attempt *way, bool *found, hd_error *error)
{
    *found = way->batch.size <= INT32_MAX;
    for (int i = B; i < OPERANDS && way->view[B].dtype == HEDDLE_F8E4M3; i++)
        *found &= alignment_of(&way->view[i]) >= FP8_ALIGNMENT;
    if (!*found)
        return true;
    cublasLtMatmulPreferenceOpaque_t preference;
    if (!describe(on, way, &preference, error))
        return false;
    int count = 0;
    const cublasStatus_t status = on->lane->libraries->cublasLtMatmulAlgoGetHeuristic(
        handle_of(on), &way->operation, &way->layout[B], &way->layout[A], &way->layout[C],
        &way->layout[C], &preference, 1, &way->choice, &count);
    *found = status == CUBLAS_STATUS_SUCCESS && count > 0;
    return status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH ||
           hd_cublas_ok(status, "cublasLtMatmulAlgoGetHeuristic", error);
}

static bool multiply(const hd_gpu_call *on, attempt *way, hd_error *error)
{
    const hd_call *call = on->call;
    const float alpha = call->flags & HD_PRODUCT_SUBTRACT ? -1 : 1;
    const float beta = call->flags & (HD_PRODUCT_ADD | HD_PRODUCT_SUBTRACT) ? 1 : 0;
    const int64_t count = way->batch.shape.dim[way->batch.shape.ndim - 1];
    for (int64_t first = 0; first < way->batch.size; first += count) {
        int64_t at[HD_WALK_VIEWS];
        hd_walk_offsets(&way->batch, first, at);
        void *data[OPERANDS];
        for (int i = B; i < OPERANDS; i++)
            data[i] = (char *)way->view[i].data + (size_t)at[i] * hd_dtype_size(way->view[i].dtype);
        if (!LT(cublasLtMatmul, handle_of(on), &way->operation, &alpha, data[B], &way->layout[B],
                data[A], &way->layout[A], &beta, data[C], &way->layout[C], data[C], &way->layout[C],
                &way->choice.algo, (char *)call->scratch + copies_bytes(call),
                workspace_bytes(call), on->lane->stream))
            return false;
    }
    return !(call->flags & HD_PRODUCT_MIRROR) ||
           hd_gpu_mirror(on->lane, hd_matrix_of(call->out), error);
}

static bool multiply_in_f32(const hd_gpu_call *on, hd_error *error)
{
    attempt way;
    lay_out(on->call, HEDDLE_F32, &way);
    hd_view factors[] = {way.view[A], way.view[B]};
    hd_call call = *on->call;
    call.in = factors;
    return make_copies(on, &way, error) &&
           hd_gpu_product.enqueue(&(hd_gpu_call){.call = &call, .lane = on->lane}, error);
}

static bool enqueue(hd_gpu_call *on, hd_error *error)
{
    const hd_view *in = on->call->in;
    const bool is_empty = hd_shape_size(&in[0].shape) == 0 || hd_shape_size(&in[1].shape) == 0;
    for (heddle_dtype dtype = in->dtype; !is_empty && dtype != HEDDLE_F32;
         dtype = dtype == HEDDLE_F8E4M3 ? HEDDLE_F16 : HEDDLE_F32) {
        attempt way;
        bool found = false;
        lay_out(on->call, dtype, &way);
        if (!find_algorithm(on, &way, &found, error))
            return false;
        if (found)
            return make_copies(on, &way, error) && multiply(on, &way, error);
    }
    return multiply_in_f32(on, error);
}

const hd_gpu_routine hd_gpu_narrow_product = {
    .name = "narrow_product", .enqueue = enqueue, .size_scratch = size_scratch};
