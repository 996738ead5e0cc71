/* Users' own ops, and single tiles. ranks_api.sh runs it on several ranks. */
#include <math.h>
#include <stdio.h>

#include "tests/support/graphs.h"
#include "tests/support/suite.h"

enum { ROWS = 7, COLUMNS = 5, SIZE = ROWS * COLUMNS };

static bool is_root(void)
{
    return heddle_rank(context) == 0;
}

static bool matrix_shape(heddle_call *call)
{
    *call->out = (heddle_tile){.ndim = 2, .shape = {ROWS, COLUMNS}};
    return true;
}

static bool write_indices(heddle_call *call)
{
    const heddle_tile *out = call->out;
    double *next = out->data;
    for (int64_t i = out->origin[0]; i < out->origin[0] + out->shape[0]; i++)
        for (int64_t j = out->origin[1]; j < out->origin[1] + out->shape[1]; j++)
            *next++ = (double)(i * COLUMNS + j);
    return true;
}

static bool axpy(heddle_call *call)
{
    for (int64_t i = 0; i < call->out->size; i++)
        ((double *)call->out->data)[i] += call->params[0] * ((double *)call->in[1].data)[i];
    return true;
}

static bool fail_at_the_end(heddle_call *call)
{
    snprintf(call->reason, sizeof call->reason, "%s", (const char *)call->data);
    return call->out->origin[0] + call->out->shape[0] < ROWS;
}

static const heddle_op indices_op = {"indices", .mapped = true, .shape = matrix_shape,
                                     .cpu = write_indices};
static const heddle_op axpy_op = {
    "axpy", NULL, 2, {{"a", NAN, NULL}}, .mapped = true, .updates = true, .cpu = axpy};

static heddle_array add_indices(void)
{
    heddle_define(context, &indices_op);
    heddle_define(context, &axpy_op);
    return heddle_kernel(graph, NULL, "indices", 0, NULL);
}

static heddle_array add_axpy(heddle_array y, double a, heddle_array x)
{
    const heddle_array sum = KERNEL(NULL, "axpy", y, x);
    heddle_set_number(graph, sum, "a", a);
    return sum;
}

static heddle_array add_tile(heddle_array matrix, int row, int column)
{
    const heddle_array tile = KERNEL(NULL, "get_tile", matrix);
    heddle_set_number(graph, tile, "row", row);
    heddle_set_number(graph, tile, "column", column);
    heddle_set_number(graph, tile, "size", 4);
    return tile;
}

START_TEST(an_update_spares_what_others_read)
{
    float ones[SIZE];
    double mine[SIZE], x[SIZE], y[SIZE], z[SIZE];
    for (int i = 0; i < SIZE; i++)
        mine[i] = ones[i] = 1;
    heddle_configure(context, "tile", _i ? "3" : "100");
    const int64_t shape[] = {ROWS, COLUMNS};
    const heddle_array indices = add_indices();
    const heddle_array own = heddle_input(graph, NULL, mine, HEDDLE_F64, 2, shape);
    const heddle_array singles = heddle_input(graph, NULL, ones, HEDDLE_F32, 2, shape);
    heddle_output(graph, add_axpy(add_axpy(indices, 2, indices), 5, singles), x, sizeof x);
    heddle_output(graph, add_axpy(own, -1, indices), y, sizeof y);
    heddle_output(graph, indices, z, sizeof z);
    expect_ok(heddle_run(graph));
    for (int i = 0; is_root() && i < SIZE; i++)
        ck_assert(x[i] == 3 * i + 5 && y[i] == 1 - i && z[i] == i && mine[i] == 1);
}
END_TEST

START_TEST(a_matrix_comes_apart_and_together)
{
    double got[ROWS][COLUMNS];
    heddle_configure(context, "tile", "3");
    const heddle_array a = add_indices();
    const heddle_array corner = add_tile(a, 1, 1), late = add_tile(a, 1, 0);
    heddle_after(graph, late, add_spin(NULL, 100, -1));
    const heddle_array whole =
        KERNEL(NULL, "from_tiles", add_tile(a, 0, 0), heddle_constant(graph, -1), late,
               add_axpy(corner, 1, corner));
    heddle_set_number(graph, whole, "columns", 2);
    heddle_output(graph, whole, got, sizeof got);
    expect_ok(heddle_run(graph));
    for (int i = 0; is_root() && i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            ck_assert(got[i][j] == (j < 4 ? i * COLUMNS + j : i < 4 ? -1 : 2 * (i * COLUMNS + j)));
}
END_TEST

START_TEST(kernels_that_do_not_fit_are_refused)
{
    add_tile(add_indices(), 2, 0);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "(7, 5) has no tile (2, 0)");
    new_graph();
    heddle_array a = add_indices();
    heddle_set_number(graph, KERNEL(NULL, "from_tiles", add_tile(a, 0, 1), add_tile(a, 0, 0)),
                      "columns", 2);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "all tiles have one shape");
    new_graph();
    add_axpy(add_indices(), 1, heddle_constant(graph, 1));
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "input 2 has the shape ()");
    new_graph();
    a = add_indices();
    KERNEL(NULL, "axpy", a, a);
    expect_failure(heddle_check(graph), HEDDLE_INVALID, "needs \"a\"");
}
END_TEST

START_TEST(bad_definitions_are_refused)
{
    static const struct {
        heddle_op op;
        const char *reason;
    } cases[] = {
        {{NULL, .cpu = axpy}, "an op's name"},
        {{"two words", .cpu = axpy}, "an op's name"},
        {{"matmul", .cpu = axpy}, "already an op"},
        {{"f", .cuda = axpy}, "needs a cpu function"},
        {{"f", .input_count = HEDDLE_MAX_INPUTS + 1, .cpu = axpy}, "at most 16 inputs"},
        {{"f", .updates = true, .cpu = axpy}, "no input to update"},
        {{"f", .params = {{"after", 0, NULL}}, .cpu = axpy}, "\"after\" is taken"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        expect_failure(heddle_define(context, &cases[i].op), HEDDLE_INVALID, cases[i].reason);
    expect_ok(heddle_define(context, &(heddle_op){"f", .cpu = axpy}));
}
END_TEST

START_TEST(a_failure_names_its_op_on_every_rank)
{
    heddle_configure(context, "tile", "2");
    heddle_define(context, &(heddle_op){"picky", .input_count = 1, .mapped = true,
                                        .cpu = fail_at_the_end, .data = "not this row"});
    const heddle_array a = add_indices();
    KERNEL("p", "picky", a);
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "kernel \"p\" (picky): not this row");
    KERNEL("q", "picky", a);
    heddle_configure(context, "keep-going", "true");
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "kernel \"p\" (picky): not this row\n");
    expect_failure(heddle_run(graph), HEDDLE_FAILED, "kernel \"q\" (picky): not this row");
}
END_TEST

START_TEST(ranks_must_define_the_same_ops)
{
    expect_ok(heddle_start(context));
    add_spin(NULL, 0, -1);
    if (is_root())
        heddle_define(context, &axpy_op);
    if (heddle_ranks(context) > 1)
        expect_failure(heddle_run(graph), HEDDLE_INVALID, "ops or its plugins differ");
    if (!is_root())
        heddle_define(context, &axpy_op);
    expect_ok(heddle_run(graph));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("user ops");
    TCase *tests = graph_case(suite, "all");
    tcase_add_loop_test(tests, an_update_spares_what_others_read, 0, 2);
    tcase_add_test(tests, a_matrix_comes_apart_and_together);
    tcase_add_test(tests, kernels_that_do_not_fit_are_refused);
    tcase_add_test(tests, bad_definitions_are_refused);
    tcase_add_test(tests, a_failure_names_its_op_on_every_rank);
    tcase_add_test(tests, ranks_must_define_the_same_ops);
    return suite;
}
