/* gpu_check N [pinned]: gemm and Cholesky in f64 from host to host, by heddle and by plain cuBLAS
 * and cuSOLVER on one GPU. It fails if the results differ. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "heddle.h"

static void require(bool ok, const char *what)
{
    if (ok)
        return;
    (void)fprintf(stderr, "gpu_check: failed: %s\n", what);
    exit(EXIT_FAILURE);
}

#define MUST(call) require((call) == 0, #call)

static cudaStream_t stream;
static cublasHandle_t cublas;
static cusolverDnHandle_t cusolver;

static double *on_device(const double *host, size_t bytes)
{
    void *data = NULL;
    MUST(cudaMalloc(&data, bytes));
    if (host)
        MUST(cudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice, stream));
    return data;
}

/* The libraries are column-major: they give B' A', and the factor's transpose. */
static double by_library(bool is_gemm, int n, const double *a, const double *b, double *out)
{
    const size_t bytes = (size_t)n * (size_t)n * sizeof *a;
    const double start_s = hd_now(), one = 1, zero = 0;
    double *result = on_device(is_gemm ? NULL : a, bytes), *first = NULL, *second = NULL;
    if (is_gemm) {
        first = on_device(a, bytes);
        second = on_device(b, bytes);
        MUST(cublasDgemm_64(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, second, n, first, n,
                            &zero, result, n));
    } else {
        int length = 0;
        MUST(cusolverDnDpotrf_bufferSize(cusolver, CUBLAS_FILL_MODE_LOWER, n, result, n, &length));
        first = on_device(NULL, ((size_t)length + 1) * sizeof *a);
        second = on_device(NULL, sizeof(int));
        MUST(cusolverDnDpotrf(cusolver, CUBLAS_FILL_MODE_LOWER, n, result, n, first, length,
                              (int *)second));
    }
    MUST(cudaMemcpyAsync(out, result, bytes, cudaMemcpyDeviceToHost, stream));
    MUST(cudaStreamSynchronize(stream));
    const double seconds = hd_now() - start_s;
    MUST(cudaFree(result) || cudaFree(first) || cudaFree(second));
    return seconds;
}

static double by_heddle(heddle *context, bool is_gemm, int n, const double *a, const double *b,
                        double *out)
{
    const int64_t shape[] = {n, n};
    const double start_s = hd_now();
    heddle_graph *graph = heddle_graph_create(context);
    heddle_array in[2] = {heddle_input(graph, "A", a, HEDDLE_F64, 2, shape)};
    if (is_gemm)
        in[1] = heddle_input(graph, "B", b, HEDDLE_F64, 2, shape);
    heddle_output(graph,
                  heddle_kernel(graph, "C", is_gemm ? "matmul" : "cholesky", is_gemm ? 2 : 1, in),
                  out, (size_t)n * (size_t)n * sizeof *out);
    const bool ran = heddle_run(graph) == HEDDLE_OK;
    require(ran, heddle_error(context));
    heddle_graph_destroy(graph);
    return hd_now() - start_s;
}

/* The first, small round loads both sides' code. */
static void compare(heddle *context, int n, bool is_timed, double *const *arrays)
{
    double *a = arrays[0], *b = arrays[1], *theirs = arrays[2], *ours = arrays[3];
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) {
            a[i * n + j] = i == j ? n : 1 / (double)(1 + (i + j) % 17);
            b[i * n + j] = (double)(1 + (i + 2 * j) % 13);
            ours[i * n + j] = theirs[i * n + j] = NAN;
        }
    for (int is_gemm = 1; is_gemm >= 0; is_gemm--) {
        const double library_s = by_library(is_gemm, n, a, b, theirs);
        const double heddle_s = by_heddle(context, is_gemm, n, a, b, ours);
        for (int64_t i = 0; i < n; i += 7)
            for (int64_t j = 0; j <= i; j++)
                require(fabs(ours[i * n + j] - theirs[is_gemm ? i * n + j : j * n + i]) <=
                            1e-9 * (1 + fabs(ours[i * n + j])),
                        "the results agree");
        if (is_timed)
            printf("%-8s n = %d: library %.3f s, heddle %.3f s, %.2fx (target at n = 32768: %s)\n",
                   is_gemm ? "gemm" : "cholesky", n, library_s, heddle_s, library_s / heddle_s,
                   is_gemm ? "1.2x" : "1.5x");
    }
}

int main(int argc, char **argv)
{
    const long n = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    require(n > 0 && n < 1 << 20, "usage: gpu_check N [pinned]");
    const size_t bytes = (size_t)(n * n) * sizeof(double);
    static double *arrays[4];
    for (size_t i = 0; i < 4; i++)
        require(argc > 2 ? !cudaHostAlloc((void **)&arrays[i], bytes, 0)
                         : (arrays[i] = malloc(bytes)) != NULL,
                "host memory for four matrices");
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cublasCreate(&cublas) || cublasSetStream(cublas, stream));
    MUST(cusolverDnCreate(&cusolver) || cusolverDnSetStream(cusolver, stream));
    heddle *context = heddle_create();
    require(context && !heddle_configure(context, "gpu-start-ms", "1"), "a context");
    compare(context, n < 4096 ? (int)n : 4096, false, arrays);
    compare(context, (int)n, true, arrays);
    heddle_destroy(context);
    return EXIT_SUCCESS;
}
