/* The ops that move elements, against loops over indices. */
#include <stdlib.h>

#include "tests/ops/harness.h"

#define OPEN HEDDLE_OPEN

static const int tiles[] = {2, 5, 64};

static void index_of(shape of, int64_t flat, int64_t *index)
{
    for (size_t axis = of.ndim; axis-- > 0; flat /= HD_MAX(of.dim[axis], 1))
        index[axis] = flat % HD_MAX(of.dim[axis], 1);
}

static double *element(tensor a, const int64_t *index)
{
    int64_t flat = 0;
    for (size_t axis = 0; axis < a.shape.ndim; axis++)
        flat = flat * a.shape.dim[axis] + index[axis];
    return &a.values[flat];
}

/* A result that a kernel reads is tiled otherwise than one that is only stored. */
static void expect_result(heddle_array result, tensor expected)
{
    expect_close(get(result), expected, 0);
    unary("size", result);
    expect_close(get(result), expected, 0);
}

START_TEST(transpose_permutes_axes)
{
    static const struct {
        shape of, axes; /* no axes: reversed */
    } cases[] = {
        {.of = {0}},
        {.of = {1, {7}}},
        {.of = {2, {0, 3}}},
        {.of = {2, {19, 35}}},
        {.of = {3, {3, 4, 5}}},
        {{3, {9, 10, 2}}, {3, {-1, 0, 1}}},
        {{4, {2, 5, 3, 4}}, {4, {0, 2, 1, 3}}},
        {{6, {2, 1, 3, 2, 2, 3}}, {6, {4, 5, 0, 2, 1, 3}}},
    };
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        const tensor a = sample(DTYPE, cases[i].of);
        const int64_t ndim = (int64_t)a.shape.ndim;
        int64_t from[HEDDLE_MAX_DIMS] = {0}, index[HEDDLE_MAX_DIMS] = {0},
                own[HEDDLE_MAX_DIMS] = {0};
        shape turned = a.shape;
        for (int64_t axis = 0; axis < ndim; axis++) {
            from[axis] = (ndim + (cases[i].axes.ndim ? cases[i].axes.dim[axis] : -1 - axis)) % ndim;
            turned.dim[axis] = a.shape.dim[from[axis]];
        }
        const tensor expected = zeros(DTYPE, turned);
        for (int64_t flat = 0; flat < a.size; flat++) {
            index_of(turned, flat, index);
            for (int64_t axis = 0; axis < ndim; axis++)
                own[from[axis]] = index[axis];
            expected.values[flat] = *element(a, own);
        }
        for (size_t tile = a.size > 200; tile < HD_COUNT(tiles); tile++) {
            begin(tiles[tile]);
            const heddle_array result = unary("transpose", put(a));
            expect_result(cases[i].axes.ndim ? with_list(result, "axes", cases[i].axes) : result,
                          expected);
        }
    }
}
END_TEST

START_TEST(reshape_keeps_the_row_major_order)
{
    static const struct {
        shape from, given, to;
    } cases[] = {
        {{0}, {2, {1, -1}}, {2, {1, 1}}},
        {{2, {1, 1}}, {0}, {0}},
        {{2, {0, 5}}, {3, {3, -1, 2}}, {3, {3, 0, 2}}},
        {{2, {7, 11}}, {2, {11, 7}}, {2, {11, 7}}},
        {{2, {9, 8}}, {1, {-1}}, {1, {72}}},
        {{2, {9, 8}}, {3, {9, 2, -1}}, {3, {9, 2, 4}}},
        {{3, {6, 1, 7}}, {4, {1, 6, 7, 1}}, {4, {1, 6, 7, 1}}},
        {{3, {2, 3, 13}}, {2, {-1, 6}}, {2, {13, 6}}},
    };
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        const tensor a = sample(DTYPE, cases[i].from);
        tensor expected = a;
        expected.shape = cases[i].to;
        for (size_t tile = 0; tile < HD_COUNT(tiles); tile++) {
            /* The copy's tiles are heddle's own, so the result may take them over. */
            begin(tiles[tile]);
            expect_result(
                with_list(unary("reshape", unary("copy", put(a))), "shape", cases[i].given),
                expected);
        }
    }
}
END_TEST

/* What Python's slice(start, stop, step).indices() gives for an axis of length 13. */
static const struct {
    int64_t start, stop, step, first, count;
} ranges[] = {
    {OPEN, OPEN, OPEN, 0, 13}, {OPEN, OPEN, -1, 12, 13},   {3, 11, 1, 3, 8},
    {-4, INT64_MAX, 2, 9, 2},  {-99, -1, 7, 0, 2},         {99, 2, -3, 12, 4},
    {5, -99, -2, 5, 3},        {5, -1, -1, 0, 0},          {4, 4, 1, 0, 0},
    {OPEN, 0, -6, 12, 2},      {1, OPEN, INT64_MAX, 1, 1},
};

static int64_t in_range(size_t range, int64_t i)
{
    return ranges[range].first + i * (ranges[range].step == OPEN ? 1 : ranges[range].step);
}

START_TEST(slice_follows_pythons_rules)
{
    const tensor a = sample(DTYPE, (shape){3, {13, 13, 2}});
    for (size_t r = 0; r < HD_COUNT(ranges); r++) {
        const size_t c = (r + 1) % HD_COUNT(ranges);
        const tensor expected = zeros(DTYPE, (shape){3, {ranges[r].count, ranges[c].count, 2}});
        for (int64_t flat = 0; flat < expected.size; flat++) {
            int64_t index[HEDDLE_MAX_DIMS] = {0};
            index_of(expected.shape, flat, index);
            expected.values[flat] =
                *element(a, (int64_t[HEDDLE_MAX_DIMS]){in_range(r, index[0]), in_range(c, index[1]),
                                                       index[2]});
        }
        for (size_t tile = 0; tile < HD_COUNT(tiles); tile++) {
            begin(tiles[tile]);
            const heddle_array cut = unary("slice", put(a));
            with_list(cut, "start", matrix(ranges[r].start, ranges[c].start));
            with_list(cut, "stop", matrix(ranges[r].stop, ranges[c].stop));
            with_list(cut, "step", matrix(ranges[r].step, ranges[c].step));
            expect_result(cut, expected);
        }
    }
}
END_TEST

START_TEST(concat_joins_many_arrays_along_any_axis)
{
    enum { COUNT = 22 };
    static const int64_t lengths[COUNT] = {0, 5, 7, 0, 0, 1, 1, 1, 1, 1, 1,
                                           1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 0};
    for (size_t axis = 0; axis < 3; axis++) {
        shape of = {3, {2, 3, 2}};
        of.dim[axis] = 29;
        const tensor expected = sample(DTYPE, of);
        begin(tiles[axis]);
        heddle_array parts[COUNT];
        for (int64_t i = 0, start = 0; i < COUNT; start += lengths[i++]) {
            of.dim[axis] = lengths[i];
            const tensor part = zeros(DTYPE, of);
            for (int64_t flat = 0; flat < part.size; flat++) {
                int64_t index[HEDDLE_MAX_DIMS] = {0};
                index_of(of, flat, index);
                index[axis] += start;
                part.values[flat] = *element(expected, index);
            }
            parts[i] = unary("copy", put(part));
        }
        const heddle_array joined = heddle_kernel(graph, NULL, "concat", COUNT, parts);
        expect_result(with_number(joined, "axis", axis == 2 ? -1 : (double)axis), expected);
    }
}
END_TEST

START_TEST(concat_promotes)
{
    const tensor a = sample(DTYPE, vector(9)), b = sample(HEDDLE_F64, vector(4));
    const tensor expected = zeros(HEDDLE_F64, vector(13));
    for (int64_t i = 0; i < 13; i++)
        expected.values[i] = i < 9 ? a.values[i] : b.values[i - 9];
    begin(2);
    expect_result(binary("concat", put(a), put(b)), expected);
}
END_TEST

START_TEST(diag_takes_and_makes_any_diagonal)
{
    static const int64_t offsets[] = {0, 1, -3, 6, 20};
    const tensor a = sample(DTYPE, matrix(8, 11));
    for (size_t i = 0; i < HD_COUNT(offsets); i++) {
        const int64_t k = offsets[i], row = k < 0 ? -k : 0, column = k > 0 ? k : 0;
        int64_t length = 0;
        while (row + length < 8 && column + length < 11)
            length++;
        const tensor line = zeros(DTYPE, vector(length));
        const tensor square = zeros(DTYPE, matrix(length + llabs(k), length + llabs(k)));
        for (int64_t j = 0; j < length; j++)
            *at(square, row + j, column + j) = line.values[j] = *at(a, row + j, column + j);
        for (size_t tile = length == 0; tile < HD_COUNT(tiles); tile++) {
            begin(tiles[tile]);
            const heddle_array taken = with_number(unary("diag", put(a)), "k", (double)k);
            expect_close(get(taken), line, 0);
            expect_result(with_number(unary("diag", taken), "k", (double)k), square);
        }
    }
}
END_TEST

START_TEST(add_diag_adds_a_scalar_or_a_vector)
{
    const shape cases[][2] = {{matrix(9, 9), vector(9)},  {matrix(9, 9), {0}},
                              {matrix(3, 31), vector(3)}, {matrix(12, 7), vector(1)},
                              {matrix(0, 4), vector(0)},  {matrix(1, 1), {0}}};
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        const tensor a = sample(DTYPE, cases[i][0]), d = sample(DTYPE, cases[i][1]);
        const tensor expected = zeros(DTYPE, a.shape);
        for (int64_t row = 0; row < a.shape.dim[0]; row++)
            for (int64_t column = 0; column < a.shape.dim[1]; column++)
                *at(expected, row, column) = rounded(
                    DTYPE, *at(a, row, column) + (row == column ? d.values[row % d.size] : 0));
        for (size_t tile = 0; tile < HD_COUNT(tiles); tile++) {
            begin(tiles[tile]);
            const heddle_array own = unary("copy", put(a));
            expect_result(binary("add_diag", own, put(d)), expected);
            expect_close(get(own), a, 0);
        }
    }
}
END_TEST

START_TEST(size_counts_elements)
{
    begin(2);
    const heddle_array a = put(sample(DTYPE, (shape){3, {3, 4, 5}}));
    const tensor all = get(unary("size", a));
    ck_assert(all.shape.ndim == 0 && all.dtype == HEDDLE_F64 && all.values[0] == 60);
    ck_assert_double_eq(get(with_number(unary("size", a), "axis", -2)).values[0], 4);
    ck_assert_double_eq(get(with_list(unary("size", a), "axis", matrix(0, 2))).values[0], 15);
    ck_assert_double_eq(get(unary("size", heddle_constant(graph, 7))).values[0], 1);
}
END_TEST

START_TEST(what_does_not_fit_is_refused)
{
    static const struct {
        const char *op, *attribute;
        shape list;
        const char *message;
    } cases[] = {
        {"transpose", "axes", {1, {0}}, "all 2 axes"},
        {"transpose", "axes", {2, {1, -1}}, "axis 1 twice"},
        {"transpose", "axes", {2, {0, 2}}, "no axis 2"},
        {"reshape", "shape", {2, {5, -1}}, "do not make the shape (5, -1)"},
        {"reshape", "shape", {2, {0, -1}}, "do not make the shape (0, -1)"},
        {"reshape", "shape", {2, {-1, -1}}, "only one length"},
        {"reshape", "shape", {1, {OPEN}}, "cannot hold null"},
        {"slice", "step", {2, {1, 0}}, "cannot be 0"},
        {"slice", "stop", {3, {1, 1, 1}}, "more items"},
        {"size", "axis", {1, {-3}}, "no axis -3"},
        {"size", "axis", {2, {0, -2}}, "axis 0 twice"},
    };
    const tensor a = zeros(HEDDLE_F64, matrix(3, 4)), b = zeros(HEDDLE_F64, vector(4));
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        begin(2);
        with_list(unary(cases[i].op, put(a)), cases[i].attribute, cases[i].list);
        expect_failure(HEDDLE_INVALID, cases[i].message);
    }
    begin(2);
    binary("concat", put(a), put(b));
    expect_failure(HEDDLE_INVALID, "may differ only along axis 0");
    begin(2);
    binary("add_diag", put(a), put(b));
    expect_failure(HEDDLE_INVALID, "as long as the diagonal");
    begin(2);
    unary("diag", heddle_constant(graph, 1));
    expect_failure(HEDDLE_INVALID, "a vector or a matrix");
}
END_TEST

START_TEST(single_tiles_come_out_and_go_back)
{
    const tensor a = sample(DTYPE, matrix(7, 8)), corner = zeros(DTYPE, matrix(2, 3));
    for (int64_t i = 0; i < corner.size; i++)
        corner.values[i] = *at(a, 5 + i / 3, 5 + i % 3);
    begin(3);
    const heddle_array x = put(a);
    heddle_array parts[4];
    for (int i = 0; i < 4; i++) {
        parts[i] = with_number(unary("get_tile", x), "size", 5);
        with_number(with_number(parts[i], "row", i >= 2), "column", i % 2);
    }
    expect_result(with_number(heddle_kernel(graph, NULL, "from_tiles", 4, parts), "columns", 2), a);
    expect_result(parts[3], corner);
}
END_TEST

START_TEST(diag_takes_any_diagonal_from_the_callers_memory)
{
    const tensor a = sample(DTYPE, matrix(23, 70));
    for (int k = -22; k < 70; k += 7) {
        const int64_t row = HD_MAX(-k, 0), column = HD_MAX(k, 0);
        const tensor expected = zeros(DTYPE, vector(HD_MIN(23 - row, 70 - column)));
        for (int64_t i = 0; i < expected.size; i++)
            expected.values[i] = *at(a, row + i, column + i);
        for (int tile = 1; tile < 9; tile += 2) {
            begin(tile);
            expect_result(with_number(unary("diag", put(a)), "k", k), expected);
        }
    }
}
END_TEST

void add_shape_tests(Suite *suite)
{
    TCase *group = add_group(suite, "shapes");
    add_for_all_dtypes(group, transpose_permutes_axes);
    add_for_all_dtypes(group, reshape_keeps_the_row_major_order);
    add_for_all_dtypes(group, slice_follows_pythons_rules);
    add_for_all_dtypes(group, concat_joins_many_arrays_along_any_axis);
    add_for_all_dtypes(group, concat_promotes);
    add_for_all_dtypes(group, diag_takes_and_makes_any_diagonal);
    add_for_all_dtypes(group, add_diag_adds_a_scalar_or_a_vector);
    add_for_all_dtypes(group, size_counts_elements);
    tcase_add_test(group, what_does_not_fit_is_refused);
    add_for_dtypes(group, diag_takes_any_diagonal_from_the_callers_memory);
    add_for_dtypes(group, single_tiles_come_out_and_go_back);
}
