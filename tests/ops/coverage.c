/* Tests that go through the registry, so that no op is left out of the suite. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "ops/registry.h"
#include "tests/ops/harness.h"

enum { MOST_OPS = 1024 };

/* For each op of the registry, a bit for each dtype. The tests' processes share it. */
static uint8_t *seen;

void note_conformance_case(const char *op, heddle_dtype dtype)
{
    for (size_t i = 0; op && hd_op_at(NULL, i); i++)
        if (strcmp(hd_op_at(NULL, i)->signature.name, op) == 0)
            seen[i] |= (uint8_t)(1U << dtype);
}

/* These run a user's code, and have scripts of their own. */
static bool is_foreign(const char *op)
{
    return strcmp(op, "exec") == 0 || strcmp(op, "cuda") == 0;
}

static bool gives_only_f64(const char *op)
{
    return strcmp(op, "size") == 0 || strcmp(op, "spin") == 0;
}

/* The next test covers the narrow dtypes of ops that have inputs. */
START_TEST(the_tests_before_have_a_case_for_every_op)
{
    int missing = 0;
    for (size_t i = 0; hd_op_at(NULL, i); i++) {
        const hd_signature *op = &hd_op_at(NULL, i)->signature;
        const heddle_dtype last = gives_only_f64(op->name) ? HEDDLE_F64
                                  : op->least_inputs > 0   ? HEDDLE_F32
                                                           : HEDDLE_F8E4M3;
        for (heddle_dtype dtype = HEDDLE_F64; dtype <= last; dtype++)
            if (!(seen[i] >> dtype & 1) && !is_foreign(op->name)) {
                fprintf(stderr, "%s has no case in %s\n", op->name, dtype_name(dtype));
                missing++;
            }
    }
    ck_assert_int_eq(missing, 0);
}
END_TEST

/* The op on as many copies of a 9 × 9 matrix as it needs, with the attributes that it needs. */
static heddle_array applied(const hd_signature *op, tensor a)
{
    static const struct {
        const char *op, *attribute;
        double value;
    } needed[] = {{"reshape", "shape", -1},  {"slice", "step", -2},   {"get_tile", "row", 1},
                  {"get_tile", "column", 0}, {"get_tile", "size", 5}, {"from_tiles", "columns", 1}};
    if (strcmp(op->name, "conv2d") == 0 || strcmp(op->name, "attention") == 0)
        a.shape = (shape){4, {3, 1, 3, 9}};
    const heddle_array x = put(a);
    const heddle_array in[] = {x, strcmp(op->name, "add_diag") == 0 ? unary("diag", x) : x, x};
    const heddle_array y = heddle_kernel(graph, NULL, op->name, op->least_inputs, in);
    for (size_t i = 0; i < HD_COUNT(needed); i++)
        if (strcmp(op->name, needed[i].op) == 0)
            with_number(y, needed[i].attribute, needed[i].value);
    if (strcmp(op->name, "cast") == 0)
        heddle_set_text(graph, y, "dtype", "bf16");
    return y;
}

START_TEST(every_op_gives_its_f32_result_rounded)
{
    /* Positive definite, and of eighths, whose products and their sums are exact. */
    tensor a = zeros(DTYPE, matrix(9, 9)), wide = a;
    wide.dtype = HEDDLE_F32;
    for (int64_t i = 0; i < 9; i++)
        for (int64_t j = 0; j < 9; j++)
            *at(a, i, j) = i == j ? 4 : (double)((i * j + i + j) % 7 - 3) / 8;
    for (size_t i = 0; hd_op_at(NULL, i); i++) {
        const hd_signature *op = &hd_op_at(NULL, i)->signature;
        if (op->least_inputs == 0)
            continue;
        begin(4);
        const heddle_array narrow = applied(op, a), exact = applied(op, wide);
        const tensor got = get(narrow);
        tensor expected = get(exact);
        expected.dtype = got.dtype;
        for (int64_t k = 0; k < expected.size; k++)
            expected.values[k] = rounded(got.dtype, expected.values[k]);
        expect_close(got, expected, 0);
    }
}
END_TEST

void add_coverage_tests(Suite *suite)
{
    seen = mmap(NULL, MOST_OPS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert(seen != MAP_FAILED && !hd_op_at(NULL, MOST_OPS));
    tcase_add_test(add_group(suite, "coverage"), the_tests_before_have_a_case_for_every_op);
    add_for_narrow_dtypes(add_group(suite, "registry"), every_op_gives_its_f32_result_rounded);
}
