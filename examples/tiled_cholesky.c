/* A tiled Cholesky factorisation from three ops of our own, on any number of cores and ranks. */
#include <cblas.h>
#include <heddle.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>

enum { N = 1000, SIZE = 128, TILES = (N + SIZE - 1) / SIZE };

static bool potrf(heddle_call *call)
{
    const int n = (int)call->out->shape[0];
    double *a = call->out->data; /* LAPACK sees the transpose */
    LAPACKE_dlaset_work(LAPACK_COL_MAJOR, 'L', n - 1, n - 1, 0, 0, a + 1, n);
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, a, n) == 0;
}

static bool trsm(heddle_call *call)
{
    const int m = (int)call->out->shape[0], n = (int)call->out->shape[1];
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, n, 1,
                call->in[1].data, n, call->out->data, n);
    return true;
}

static bool gemm(heddle_call *call)
{
    const int m = (int)call->out->shape[0], n = (int)call->out->shape[1];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, SIZE, -1, call->in[1].data, SIZE,
                call->in[2].data, SIZE, 1, call->out->data, n);
    return true;
}

static heddle_array tiled_cholesky(heddle_graph *graph, heddle_array a)
{
    heddle_array t[TILES][TILES];
    for (int i = 0; i < TILES; i++) {
        for (int j = 0; j <= i; j++) {
            t[j][i] = heddle_constant(graph, 0);
            heddle_array x = heddle_kernel(graph, NULL, "get_tile", 1, &a);
            heddle_set_number(graph, x, "row", i);
            heddle_set_number(graph, x, "column", j);
            heddle_set_number(graph, x, "size", SIZE);
            for (int k = 0; k < j; k++)
                x = heddle_kernel(graph, NULL, "gemm", 3, (heddle_array[]){x, t[i][k], t[j][k]});
            t[i][j] = i == j ? heddle_kernel(graph, NULL, "potrf", 1, &x)
                             : heddle_kernel(graph, NULL, "trsm", 2, (heddle_array[]){x, t[j][j]});
        }
    }
    const heddle_array l = heddle_kernel(graph, "L", "from_tiles", (size_t)TILES * TILES, t[0]);
    heddle_set_number(graph, l, "columns", TILES);
    return l;
}

int main(void)
{
    static double ours[N * N], built_in[N * N];
    heddle *context = heddle_create();
    heddle_define(context, &(heddle_op){"potrf", .input_count = 1, .updates = true, .cpu = potrf});
    heddle_define(context, &(heddle_op){"trsm", .input_count = 2, .updates = true, .cpu = trsm});
    heddle_define(context, &(heddle_op){"gemm", .input_count = 3, .updates = true, .cpu = gemm});
    heddle_graph *graph = heddle_graph_create(context);
    const heddle_array a = heddle_kernel(graph, "A", "spd", 0, NULL);
    heddle_set_number(graph, a, "n", N);
    heddle_output(graph, tiled_cholesky(graph, a), ours, sizeof ours);
    heddle_output(graph, heddle_kernel(graph, NULL, "cholesky", 1, &a), built_in, sizeof built_in);

    const heddle_status status = heddle_run(graph);
    int wrong = 0;
    for (int i = 0; i < N * N; i++)
        wrong += !(fabs(ours[i] - built_in[i]) < 1e-12);
    if (status != HEDDLE_OK)
        fprintf(stderr, "%s\n", heddle_error(context));
    else if (heddle_rank(context) == 0)
        printf("%d elements differ from the built-in op's\n", wrong);
    heddle_graph_destroy(graph);
    heddle_destroy(context);
    return status != HEDDLE_OK || wrong;
}
