/* Logistic regression by iteratively reweighted least squares. One Newton step is planned once and
 * replayed, with X and y staying on their nodes and devices. */
#include <heddle.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 50000, COLUMNS = 4, MOST_STEPS = 20 };

static const double truth[COLUMNS] = {0.5, -1, 2, 0};
static double x[ROWS][COLUMNS], y[ROWS];

/* Every rank makes the same data. */
static double uniform(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

static void make_data(void)
{
    for (int i = 0; i < ROWS; i++) {
        double eta = 0;
        for (int j = 0; j < COLUMNS; j++)
            eta += truth[j] * (x[i][j] = j == 0 ? 1 : 4 * uniform() - 2);
        y[i] = uniform() < 1 / (1 + exp(-eta));
    }
}

static heddle_array apply(heddle_graph *graph, const char *op, heddle_array a, heddle_array b)
{
    return heddle_kernel(graph, NULL, op, 2, (heddle_array[]){a, b});
}

/* step = (X' W X)^-1 X' (y - p), on every rank. */
static void build_step(heddle_graph *graph, const double *beta, double *step)
{
    const heddle_array data[] = {
        heddle_input(graph, "X", x, HEDDLE_F64, 2, (int64_t[]){ROWS, COLUMNS}),
        heddle_input(graph, "y", y, HEDDLE_F64, 1, (int64_t[]){ROWS})};
    const heddle_array eta =
        apply(graph, "matmul", data[0],
              heddle_input(graph, "beta", beta, HEDDLE_F64, 1, (int64_t[]){COLUMNS}));
    const heddle_array p = heddle_kernel(graph, "p", "sigmoid", 1, &eta);
    const heddle_array w =
        apply(graph, "mul", p, apply(graph, "sub", heddle_constant(graph, 1), p));
    const heddle_array score = apply(graph, "matmul", data[0], apply(graph, "sub", data[1], p));
    heddle_set_number(graph, score, "trans_a", true);
    const heddle_array newton = apply(graph, "solve", apply(graph, "xtwx", data[0], w), score);
    heddle_set_text(graph, newton, "assume", "spd");
    heddle_output_to(
        graph, newton,
        &(heddle_layout){step, .ndim = 1, .shape = {COLUMNS}, .rank = HEDDLE_ALL_RANKS});
    heddle_keep_plan(graph, 2, data);
}

int main(void)
{
    double beta[COLUMNS] = {0}, step[COLUMNS], change = INFINITY;
    make_data();
    heddle *context = heddle_create();
    heddle_graph *graph = heddle_graph_create(context);
    build_step(graph, beta, step);

    heddle_status status = HEDDLE_OK;
    int steps = 0;
    for (; change > 1e-10 && steps < MOST_STEPS && (status = heddle_run(graph)) == HEDDLE_OK;
         steps++) {
        change = 0;
        for (int j = 0; j < COLUMNS; j++) {
            beta[j] += step[j];
            change += fabs(step[j]);
        }
    }

    bool fits = steps < MOST_STEPS;
    for (int j = 0; j < COLUMNS; j++)
        fits &= fabs(beta[j] - truth[j]) < 0.1;
    if (status != HEDDLE_OK)
        fprintf(stderr, "%s\n", heddle_error(context));
    else if (heddle_rank(context) == 0)
        printf("after %d steps: %.3f %.3f %.3f %.3f\n", steps, beta[0], beta[1], beta[2], beta[3]);
    heddle_graph_destroy(graph);
    heddle_destroy(context);
    return status != HEDDLE_OK || !fits;
}
