/* The GPU's code for each routine. The headers of src/ops/ say what they compute. */
#ifndef HD_GPU_ROUTINES_H
#define HD_GPU_ROUTINES_H

#include "base/numbers.h"
#include "gpu/lane.h"
#include "ops/routine.h"

typedef struct hd_gpu_call {
    const hd_call *call; /* its views and its scratch are on the device */
    const hd_gpu_lane *lane;
    uint32_t work_groups, threads_per_group; /* the kernel's own, or 0 */
    uint64_t scratch_bytes;
    bool is_too_large; /* why `size_scratch` failed; the launch may then go to the CPU */
    /* Nothing can stop a kernel, so a routine that runs long goes in short passes. It sets
     * `again` to be called for the next, unless the run has been abandoned by then. */
    uint64_t pass;
    bool again;
} hd_gpu_call;

typedef struct hd_gpu_routine {
    const char *name;
    /* Puts the work on the lane's stream, and does not wait for it. */
    bool (*enqueue)(hd_gpu_call *on, hd_error *error);
    /* Optional: sets `scratch_bytes`, where it needs another amount than the CPU's code. */
    bool (*size_scratch)(hd_gpu_call *on, hd_error *error);
    /* Optional: once the work has ended, judges what it left in the lane's finding. */
    bool (*judge)(const hd_call *call, const hd_finding *finding, hd_error *error);
} hd_gpu_routine;

#define HD_GPU_ROUTINES(X)                                                                         \
    X(hd_gpu_binary)                                                                               \
    X(hd_gpu_check_symmetry)                                                                       \
    X(hd_gpu_cholesky)                                                                             \
    X(hd_gpu_copy)                                                                                 \
    X(hd_gpu_cuda)                                                                                 \
    X(hd_gpu_generate)                                                                             \
    X(hd_gpu_attend)                                                                               \
    X(hd_gpu_convolve)                                                                             \
    X(hd_gpu_distance)                                                                             \
    X(hd_gpu_narrow_product)                                                                       \
    X(hd_gpu_map)                                                                                  \
    X(hd_gpu_product)                                                                              \
    X(hd_gpu_reduce)                                                                               \
    X(hd_gpu_eliminate)                                                                            \
    X(hd_gpu_gather_rows)                                                                          \
    X(hd_gpu_pivot_rows)                                                                           \
    X(hd_gpu_lu_panel)                                                                             \
    X(hd_gpu_measure)                                                                              \
    X(hd_gpu_permutation)                                                                          \
    X(hd_gpu_qr_expand)                                                                            \
    X(hd_gpu_qr_panel)                                                                             \
    X(hd_gpu_solve_triangle)                                                                       \
    X(hd_gpu_check_finite)                                                                         \
    X(hd_gpu_eigh)                                                                                 \
    X(hd_gpu_svd)                                                                                  \
    X(hd_gpu_spin)                                                                                 \
    X(hd_gpu_transpose)

#define HD_DECLARE_GPU_ROUTINE(routine) extern const hd_gpu_routine routine;
HD_GPU_ROUTINES(HD_DECLARE_GPU_ROUTINE)

/* NULL where there is no GPU code for it. */
const hd_gpu_routine *hd_gpu_routine_find(const hd_routine *routine);

/* Enqueues the routine, and after its last pass the call's epilogue if it has one. */
bool hd_gpu_perform(const hd_gpu_routine *routine, hd_gpu_call *on, hd_error *error);

/* What routines share. */

static inline hd_elements hd_elements_of(const hd_view *view)
{
    return (hd_elements){view->data, view->dtype == HEDDLE_F32};
}

/* The last two axes. The libraries are column-major, so they see its transpose, with `pitch` as
 * the leading dimension. */
static inline hd_matrix hd_matrix_of(const hd_view *view)
{
    const int last = view->shape.ndim - 1;
    const int64_t columns = view->shape.dim[last];
    return (hd_matrix){hd_elements_of(view), view->shape.dim[last - 1], columns,
                       HD_MAX(view->stride[last - 1], HD_MAX(columns, 1))};
}

/* For `size_scratch`: cuSOLVER counts a matrix's and a workspace's elements in 32 bits. */
bool hd_solver_can_count(hd_gpu_call *on, int64_t elements, hd_error *error);

/* The address of -1, 0 or 1, as an f32 (`single`) or an f64: cuBLAS takes its factors so. */
const void *hd_unit_factor(int value, bool single);

/* Between two views of one shape, with any strides and dtypes. */
bool hd_gpu_copy_view(const hd_gpu_lane *lane, const hd_view *to, const hd_view *from,
                      hd_error *error);

/* Fills a packed view with zeros. */
bool hd_gpu_zero(const hd_gpu_lane *lane, const hd_view *view, hd_error *error);

/* The routine "product", with its flags, on views of any strides. */
bool hd_gpu_multiply(const hd_gpu_lane *lane, hd_view c, hd_view a, hd_view b, uint32_t flags,
                     hd_error *error);

/* Copies the elements that both boxes cover. Any strides will do. */
bool hd_gpu_copy_overlap(const hd_gpu_lane *lane, const hd_view *to, const hd_view *from,
                         hd_error *error);

/* Copies a square matrix's lower triangle to its upper one. */
bool hd_gpu_mirror(const hd_gpu_lane *lane, hd_matrix matrix, hd_error *error);

#endif
