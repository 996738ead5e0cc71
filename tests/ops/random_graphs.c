/* Seeded random graphs: tiled and fused, on however many ranks, against untiled and unfused. */
#include <stdlib.h>

#include "tests/ops/harness.h"

enum { MOST_STEPS = 24, MOST_ELEMENTS = 600, WHOLE = 1 << 12, GRAPHS_PER_TEST = 15, TESTS = 4 };

/* Tiles change the order of sums, and so their last bits. Values stay small to keep such errors
 * small, and nothing that jumps, as a comparison or a coarse rounding does, is applied to them. */
typedef struct node {
    heddle_array array;
    double tolerance; /* 0 where the bits must not depend on the tiles */
    tensor form;
} node;

static unsigned short state[3];
static node nodes[MOST_STEPS + 1];
static int node_count;

static int below(int64_t limit)
{
    return (int)(nrand48(state) % limit);
}

#define ONE_OF(...) (const char *[]){__VA_ARGS__}[below(HD_COUNT(((const char *[]){__VA_ARGS__})))]

static node made(heddle_array array, double tolerance)
{
    return (node){array, tolerance, zeros_like(array)};
}

/* The result of an op that adds many terms of `x`. */
static node summed(heddle_array array, node x)
{
    const node sum = made(array, 0);
    return made(array, fmax(x.tolerance, sum.form.dtype == HEDDLE_F32 ? 1e-3 : 1e-10));
}

static node squashed(node x)
{
    return made(unary("tanh", x.array), x.tolerance);
}

static node fresh(shape of)
{
    const heddle_dtype dtype = below(2) ? HEDDLE_F64 : (heddle_dtype)below(HEDDLE_F8E4M3 + 1);
    return made(put(sample(dtype, of)), 0);
}

static node cast(node x, heddle_dtype dtype)
{
    const heddle_array array = unary("cast", x.array);
    heddle_set_text(graph, array, "dtype", dtype_name(dtype));
    return made(array, x.tolerance > 0 && dtype == HEDDLE_F32 ? 1e-3 : x.tolerance);
}

static node widened(node x)
{
    return x.form.dtype > HEDDLE_F32 ? cast(x, (heddle_dtype)below(2)) : x;
}

static node reshaped(node x, shape to)
{
    return made(with_list(unary("reshape", x.array), "shape", to), x.tolerance);
}

static int64_t last_length(node x)
{
    return x.form.shape.ndim ? x.form.shape.dim[x.form.shape.ndim - 1] : 1;
}

static node as_matrix(node x)
{
    return x.form.shape.ndim == 2 ? x : reshaped(x, matrix(-1, last_length(x)));
}

static bool broadcasts_to(shape part, shape whole)
{
    bool fits = part.ndim <= whole.ndim;
    for (size_t back = 1; fits && back <= part.ndim; back++)
        fits = part.dim[part.ndim - back] == whole.dim[whole.ndim - back] ||
               part.dim[part.ndim - back] == 1;
    return fits;
}

/* A second operand for `x`: an earlier array, a constant, or an input that may add an axis. */
static node partner(node x)
{
    const node earlier = nodes[below(node_count)];
    if (broadcasts_to(earlier.form.shape, x.form.shape))
        return earlier;
    if (below(4) == 0)
        return (node){.array = heddle_constant(graph, 0.3)};
    shape of = {0};
    if (x.form.shape.ndim < 4 && x.form.size < MOST_ELEMENTS / 8)
        of.dim[of.ndim++] = 2 + below(7);
    for (size_t axis = 0; axis < x.form.shape.ndim; axis++)
        of.dim[of.ndim++] = below(3) ? x.form.shape.dim[axis] : 1;
    return fresh(of);
}

static node map_one(node x)
{
    const char *op = ONE_OF("neg", "abs", "sin", "cos", "tanh", "relu", "sigmoid", "gelu", "copy");
    return made(unary(op, x.array), x.tolerance);
}

static node map_two(node x)
{
    const node y = partner(x);
    const char *op =
        ONE_OF("add", "sub", "mul", "maximum", "minimum", "fused_add_sigmoid", "fused_mul_relu");
    const node z = made(binary(op, x.array, y.array), fmax(x.tolerance, y.tolerance));
    return z.tolerance > 0 && z.form.dtype == HEDDLE_F32 ? summed(z.array, z) : z;
}

static node choose(node x)
{
    const node y = partner(x), test = x.tolerance > 0 ? fresh(x.form.shape) : x;
    const heddle_array mask =
        binary(ONE_OF("less", "greater"), test.array, heddle_constant(graph, 0.25));
    return made(ternary("where", mask, x.array, y.array), fmax(x.tolerance, y.tolerance));
}

static node convert(node x)
{
    return cast(x, (heddle_dtype)below(x.tolerance > 0 ? 2 : HEDDLE_F8E4M3 + 1));
}

static node reduce(node x)
{
    shape axes = {0};
    for (size_t axis = 0; axis < x.form.shape.ndim; axis++)
        if (below(3) == 0)
            axes.dim[axes.ndim++] = (int64_t)axis;
    const int kind = below(5);
    x = kind < 2 ? x : squashed(widened(x));
    const char *op = (const char *[]){"max", "min", "sum", "mean", "prod"}[kind];
    const heddle_array total = with_list(unary(op, x.array), "axis", axes);
    with_number(total, "keepdims", below(2));
    return kind < 2 ? made(total, x.tolerance) : squashed(summed(total, x));
}

static node softmax(node x)
{
    x = widened(x.form.shape.ndim ? x : as_matrix(x));
    const int axis = below((int64_t)x.form.shape.ndim);
    return summed(with_number(unary("softmax", x.array), "axis", axis), x);
}

static node transpose(node x)
{
    shape axes = {x.form.shape.ndim, {0}};
    for (int i = 1; i < (int)axes.ndim; i++) {
        const int other = below(i + 1);
        axes.dim[i] = axes.dim[other];
        axes.dim[other] = i;
    }
    return made(with_list(unary("transpose", x.array), "axes", axes), x.tolerance);
}

static node reshape(node x)
{
    int64_t length = 1 + below(12);
    while (x.form.size % length != 0)
        length--;
    return reshaped(x, below(2) ? matrix(length, -1) : (shape){3, {-1, 1, length}});
}

static node slice(node x)
{
    shape start = x.form.shape, step = start;
    for (size_t axis = 0; axis < start.ndim; axis++) {
        step.dim[axis] = (const int[]){1, 1, -1, 2, -3}[below(5)];
        const int64_t skipped = below(start.dim[axis] / 3 + 1);
        start.dim[axis] = step.dim[axis] > 0 ? skipped : -1 - skipped;
    }
    return made(with_list(with_list(unary("slice", x.array), "start", start), "step", step),
                x.tolerance);
}

static node concat(node x)
{
    x = x.form.shape.ndim ? x : as_matrix(x);
    shape of = x.form.shape;
    const int axis = below((int64_t)of.ndim);
    of.dim[axis] = below(4);
    const heddle_array joined = ternary("concat", x.array, fresh(of).array, x.array);
    return made(with_number(joined, "axis", axis), x.tolerance);
}

static node diagonal(node x)
{
    x = as_matrix(x);
    const heddle_array line = unary("diag", x.array);
    return made(below(2) ? unary("diag", line) : binary("add_diag", x.array, line), x.tolerance);
}

static node multiply(node x)
{
    x = x.form.shape.ndim ? x : as_matrix(x);
    const int64_t inner = last_length(x), columns = 1 + below(12);
    const int kind = below(3);
    const node y =
        fresh((shape[]){vector(inner), matrix(inner, columns), matrix(columns, inner)}[kind]);
    return squashed(
        summed(with_number(binary("matmul", x.array, y.array), "trans_b", kind == 2), x));
}

static node distances(node x)
{
    x = widened(as_matrix(x));
    const node points = fresh(matrix(1 + below(9), last_length(x)));
    return squashed(summed(binary("cdist", x.array, points.array), x));
}

/* The Gram matrix plus its order on the diagonal is well conditioned. */
static node solve(node x)
{
    x = squashed(widened(as_matrix(x)));
    x = last_length(x) > x.form.shape.dim[0] ? made(unary("transpose", x.array), x.tolerance) : x;
    const heddle_array gram = unary("xtwx", x.array);
    const heddle_array a = binary("add_diag", gram, heddle_constant(graph, (double)x.form.size));
    const int kind = below(4);
    return summed(kind == 0   ? spd_solution(a, gram)
                  : kind == 1 ? binary("solve_triangular", unary("cholesky", a), gram)
                              : binary(kind == 2 ? "solve" : "lstsq", a, gram),
                  x);
}

static node mix_neighbours(node x)
{
    x = widened(reshaped(x, (shape){4, {1, 1, -1, last_length(x)}}));
    if (below(2))
        return summed(ternary("attention", squashed(x).array, x.array, x.array), x);
    const node window = fresh((shape){4, {2, 1, 3, 3}});
    return squashed(summed(with_number(binary("conv2d", x.array, window.array), "pad", 1), x));
}

static void build(int seed, int tile, bool fuse)
{
    static node (*const steps[])(node) = {
        map_one, map_one, map_one,  map_two,  map_two,  map_two,   map_two,
        choose,  convert, reduce,   softmax,  reshape,  transpose, slice,
        concat,  solve,   diagonal, multiply, multiply, distances, mix_neighbours};
    state[0] = 7, state[1] = (unsigned short)seed, state[2] = 0;
    restart_samples(seed);
    use_fusion(fuse);
    begin(tile);
    const int count = 2 + below(MOST_STEPS - 1), rows = 2 + below(12);
    nodes[0] = fresh(matrix(rows, 2 + below(12)));
    for (node_count = 1; node_count <= count; node_count++) {
        const node x = nodes[below(8) ? node_count - 1 : below(node_count)];
        nodes[node_count] = x.form.size > MOST_ELEMENTS ? slice(x)
                            : x.form.size < 8           ? map_two(x)
                                                        : steps[below(HD_COUNT(steps))](x);
    }
}

START_TEST(random_graphs_match_their_untiled_and_unfused_selves)
{
    for (int seed = _i * GRAPHS_PER_TEST; seed < (_i + 1) * GRAPHS_PER_TEST; seed++) {
        build(seed, WHOLE, false);
        const int picks[] = {node_count - 1, below(node_count)};
        const tensor last = get(nodes[picks[0]].array);
        const tensor inner = get(nodes[picks[1]].array);
        /* The second output takes an array out of the middle of what the first run fused. */
        build(seed, 3 + seed % 7, true);
        expect_close(get(nodes[picks[0]].array), last, nodes[picks[0]].tolerance);
        expect_close(get(nodes[picks[1]].array), inner, nodes[picks[1]].tolerance);
    }
}
END_TEST

void add_random_graph_tests(Suite *suite)
{
    const char *more = getenv("RANDOM_GRAPH_ROUNDS");
    tcase_add_loop_test(add_group(suite, "random"),
                        random_graphs_match_their_untiled_and_unfused_selves, 0,
                        more ? (int)strtol(more, NULL, 10) : TESTS);
}
