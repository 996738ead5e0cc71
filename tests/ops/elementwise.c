/* add and mul. Each result is one correctly rounded operation, so it must be exact. */
#include "tests/ops/harness.h"

static const struct {
    shape a, b, both;
} broadcasts[] = {
    {{0, {0}}, {0, {0}}, {0, {0}}},
    {{1, {70}}, {1, {70}}, {1, {70}}},
    {{2, {9, 11}}, {0, {0}}, {2, {9, 11}}},
    {{1, {11}}, {2, {9, 11}}, {2, {9, 11}}},
    {{2, {9, 1}}, {2, {1, 11}}, {2, {9, 11}}},
    {{2, {33, 1}}, {2, {33, 2}}, {2, {33, 2}}},
    {{2, {0, 5}}, {1, {5}}, {2, {0, 5}}},
    {{1, {1}}, {2, {3, 0}}, {2, {3, 0}}},
    {{3, {4, 1, 5}}, {2, {3, 1}}, {3, {4, 3, 5}}},
    {{6, {2, 1, 2, 1, 3, 1}}, {5, {2, 1, 2, 3, 1}}, {6, {2, 2, 2, 2, 3, 1}}},
};

static tensor combined(bool product, tensor a, tensor b, heddle_dtype dtype, shape both)
{
    const tensor result = zeros(dtype, both);
    for (int64_t i = 0; i < result.size; i++) {
        const double x = a.values[broadcast_index(a.shape, both, i)];
        const double y = b.values[broadcast_index(b.shape, both, i)];
        result.values[i] = rounded(dtype, product ? x * y : x + y);
    }
    return result;
}

START_TEST(add_and_mul_broadcast)
{
    static const int tiles[] = {1, 4, 64};
    for (size_t c = 0; c < HD_COUNT(broadcasts); c++) {
        const tensor a = sample(DTYPE, broadcasts[c].a), b = sample(DTYPE, broadcasts[c].b);
        for (size_t t = 0; t < HD_COUNT(tiles); t++) {
            begin(tiles[t]);
            expect_close(get(binary("add", put(a), put(b))),
                         combined(false, a, b, DTYPE, broadcasts[c].both), 0);
            begin(tiles[t]);
            expect_close(get(binary("mul", put(b), put(a))),
                         combined(true, a, b, DTYPE, broadcasts[c].both), 0);
        }
    }
}
END_TEST

START_TEST(dtypes_promote_and_constants_follow)
{
    const tensor narrow = sample(HEDDLE_F32, matrix(7, 6)), wide = sample(HEDDLE_F64, vector(6));
    begin(4);
    expect_close(get(binary("add", put(narrow), put(wide))),
                 combined(false, narrow, wide, HEDDLE_F64, narrow.shape), 0);

    const tensor tenth = zeros(HEDDLE_F32, (shape){0});
    tenth.values[0] = 0.1F;
    begin(4);
    expect_close(get(binary("mul", heddle_constant(graph, 0.1), put(narrow))),
                 combined(true, tenth, narrow, HEDDLE_F32, narrow.shape), 0);

    begin(4);
    const tensor sum = get(binary("add", heddle_constant(graph, 0.1), heddle_constant(graph, 0.2)));
    ck_assert(sum.dtype == HEDDLE_F64 && sum.shape.ndim == 0 && sum.values[0] == 0.1 + 0.2);
}
END_TEST

START_TEST(work_in_place_spares_other_readers)
{
    const tensor a = sample(DTYPE, matrix(9, 10));
    const tensor square = combined(true, a, a, DTYPE, a.shape);
    const tensor sum = combined(false, square, a, DTYPE, a.shape);
    begin(4);
    const heddle_array x = put(a), total = binary("add", binary("mul", x, x), x);
    expect_close(get(binary("mul", total, total)), combined(true, sum, sum, DTYPE, a.shape), 0);
}
END_TEST

START_TEST(nan_and_infinity_pass_through)
{
    const tensor a = sample(DTYPE, vector(4)), b = zeros(DTYPE, vector(4));
    a.values[0] = NAN;
    a.values[1] = a.values[2] = INFINITY;
    b.values[2] = -2;
    begin(4);
    expect_close(get(binary("mul", put(a), put(b))), combined(true, a, b, DTYPE, a.shape), 0);
}
END_TEST

START_TEST(shapes_that_do_not_broadcast_are_refused)
{
    begin(4);
    binary("add", put(zeros(HEDDLE_F64, matrix(3, 4))), put(zeros(HEDDLE_F64, matrix(2, 4))));
    expect_failure(HEDDLE_INVALID, "(3, 4) and (2, 4) cannot be broadcast");
}
END_TEST

void add_elementwise_tests(Suite *suite)
{
    TCase *group = add_group(suite, "elementwise");
    add_for_dtypes(group, add_and_mul_broadcast);
    tcase_add_test(group, dtypes_promote_and_constants_follow);
    add_for_dtypes(group, work_in_place_spares_other_readers);
    add_for_dtypes(group, nan_and_infinity_pass_through);
    tcase_add_test(group, shapes_that_do_not_broadcast_are_refused);
}
