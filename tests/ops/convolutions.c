/* conv2d. */
#include <stdlib.h>

#include "tests/ops/harness.h"

typedef struct convolution {
    shape x, w;
    int tile;
    int64_t stride[2], dilation[2], pad[4];
} convolution;

static int64_t groups_of(const convolution *c)
{
    return c->w.dim[1] ? c->x.dim[1] / c->w.dim[1] : 1;
}

static double window_sum(const convolution *c, tensor x, tensor w, const int64_t *place)
{
    const int64_t *xs = x.shape.dim, *ws = w.shape.dim;
    const int64_t group = place[1] * groups_of(c) / ws[0];
    const double *weight = w.values + place[1] * ws[1] * ws[2] * ws[3];
    double sum = 0;
    for (int64_t channel = group * ws[1]; channel < (group + 1) * ws[1]; channel++)
        for (int64_t i = 0; i < ws[2]; i++)
            for (int64_t j = 0; j < ws[3]; j++, weight++) {
                const int64_t row = place[2] * c->stride[0] + i * c->dilation[0] - c->pad[0];
                const int64_t column = place[3] * c->stride[1] + j * c->dilation[1] - c->pad[1];
                if (row >= 0 && row < xs[2] && column >= 0 && column < xs[3])
                    sum += *weight *
                           x.values[((place[0] * xs[1] + channel) * xs[2] + row) * xs[3] + column];
            }
    return sum;
}

static tensor convolved(const convolution *c, tensor x, tensor w, const double *bias)
{
    shape of = {4, {x.shape.dim[0], w.shape.dim[0]}};
    for (int i = 0; i < 2; i++) {
        const int64_t window = (w.shape.dim[2 + i] - 1) * c->dilation[i] + 1;
        of.dim[2 + i] =
            (c->pad[i] + x.shape.dim[2 + i] + c->pad[2 + i] - window) / c->stride[i] + 1;
    }
    const tensor y = zeros(x.dtype, of);
    for (int64_t i = 0; i < y.size; i++) {
        const int64_t plane = i / (of.dim[2] * of.dim[3]);
        const int64_t place[] = {plane / of.dim[1], plane % of.dim[1], i / of.dim[3] % of.dim[2],
                                 i % of.dim[3]};
        y.values[i] = window_sum(c, x, w, place) + (bias ? bias[place[1]] : 0);
    }
    return y;
}

/* Leaves out a list of defaults, and gives one of equal items as a number. */
static void set_window(heddle_array y, const char *name, size_t count, const int64_t *items,
                       int64_t fallback)
{
    bool equal = true;
    for (size_t i = 1; i < count; i++)
        equal &= items[i] == items[0];
    if (!equal)
        heddle_set_list(graph, y, name, count, items);
    else if (items[0] != fallback)
        heddle_set_number(graph, y, name, (double)items[0]);
}

static void check_conv2d(const convolution *c, heddle_dtype dtype, bool biased)
{
    const tensor x = sample(dtype, c->x), w = sample(dtype, c->w);
    const tensor bias = sample(dtype, vector(c->w.dim[0]));
    begin(c->tile);
    const heddle_array y = heddle_kernel(graph, NULL, "conv2d", biased ? 3 : 2,
                                         (const heddle_array[]){put(x), put(w), put(bias)});
    set_window(y, "stride", 2, c->stride, 1);
    set_window(y, "dilation", 2, c->dilation, 1);
    set_window(y, "pad", 4, c->pad, 0);
    set_window(y, "groups", 1, &(int64_t){groups_of(c)}, 1);
    expect_close(get(y), convolved(c, x, w, biased ? bias.values : NULL),
                 8 * epsilon(dtype) * (double)(c->w.dim[1] * c->w.dim[2] * c->w.dim[3] + 1));
}

START_TEST(conv2d_follows_onnx)
{
    static const convolution cases[] = {
        {{4, {1, 1, 1, 1}}, {4, {1, 1, 1, 1}}, 4, {1, 1}, {1, 1}, {0}},
        {{4, {17, 2, 6, 5}}, {4, {3, 2, 3, 3}}, 16, {1, 1}, {1, 1}, {1, 1, 1, 1}},
        /* More pixels and more terms than one block holds. */
        {{4, {1, 45, 15, 14}}, {4, {3, 45, 3, 3}}, 128, {1, 1}, {1, 1}, {1, 1, 1, 1}},
        {{4, {1, 48, 5, 6}}, {4, {6, 16, 3, 3}}, 64, {2, 2}, {1, 1}, {1, 1, 1, 1}},
        {{4, {2, 40, 4, 5}}, {4, {40, 1, 3, 3}}, 64, {1, 1}, {1, 1}, {1, 1, 1, 1}},
        {{4, {1, 1, 21, 21}}, {4, {2, 1, 21, 19}}, 8, {1, 1}, {1, 1}, {0}},
        {{4, {1, 2, 3, 4}}, {4, {130, 2, 1, 1}}, 256, {1, 1}, {1, 1}, {0}},
        /* Tiles that see only padding. */
        {{4, {1, 2, 2, 3}}, {4, {2, 2, 2, 2}}, 2, {1, 1}, {1, 1}, {5, 4, 6, 3}},
        {{4, {2, 2, 0, 3}}, {4, {2, 2, 2, 2}}, 4, {1, 1}, {1, 1}, {1, 1, 1, 1}},
        {{4, {2, 2, 3, 0}}, {4, {2, 2, 2, 2}}, 4, {1, 1}, {1, 1}, {1, 1, 1, 1}},
        {{4, {0, 2, 4, 4}}, {4, {2, 2, 2, 2}}, 4, {1, 1}, {1, 1}, {0}},
        {{4, {2, 0, 4, 4}}, {4, {2, 0, 2, 2}}, 4, {1, 1}, {1, 1}, {0}},
        {{4, {2, 2, 4, 4}}, {4, {0, 1, 2, 2}}, 4, {1, 1}, {1, 1}, {0}},
    };
    for (size_t i = 0; i < 2 * HD_COUNT(cases); i++)
        check_conv2d(&cases[i / 2], DTYPE, i % 2);
}
END_TEST

START_TEST(conv2d_takes_an_epilogue)
{
    static const convolution c = {{4, {3, 2, 7, 9}}, {4, {5, 2, 3, 3}}, 6, {1, 1}, {1, 1}, {0}};
    const tensor x = sample(DTYPE, c.x), w = sample(DTYPE, c.w), y = convolved(&c, x, w, NULL);
    const tensor gain = sample(DTYPE, (shape){3, {5, 1, 1}}), skip = sample(DTYPE, y.shape);
    for (int64_t i = 0; i < y.size; i++)
        y.values[i] = fmax(
            y.values[i] * gain.values[broadcast_index(gain.shape, y.shape, i)] + skip.values[i], 0);
    begin(c.tile);
    get(binary("conv2d", put(x), put(w)));
    const uint64_t alone = count_launches();
    begin(c.tile);
    const heddle_array scaled = binary("mul", binary("conv2d", put(x), put(w)), put(gain));
    expect_close(get(unary("relu", binary("add", scaled, put(skip)))), y, 160 * epsilon(DTYPE));
    ck_assert_uint_eq(count_launches(), alone);
}
END_TEST

static int64_t from_to(int64_t least, int64_t most)
{
    return least + lrand48() % (most - least + 1);
}

START_TEST(conv2d_with_any_window)
{
    srand48(DTYPE);
    for (int trial = 0; trial < 40; trial++) {
        const int64_t groups = from_to(1, 3), inputs = from_to(1, 3);
        convolution c = {.x = {4, {from_to(1, 3), groups * inputs}},
                         .w = {4, {groups * from_to(1, 5), inputs}},
                         .tile = 2 << from_to(0, 3)};
        for (int i = 0; i < 2; i++) {
            c.w.dim[2 + i] = from_to(1, 4);
            c.stride[i] = from_to(1, 3);
            c.dilation[i] = from_to(1, 3);
            c.pad[i] = from_to(0, 3);
            c.pad[2 + i] = from_to(0, 3);
            c.x.dim[2 + i] = (c.w.dim[2 + i] - 1) * c.dilation[i] + from_to(1, 8);
        }
        check_conv2d(&c, DTYPE, trial % 2);
    }
}
END_TEST

START_TEST(convolutions_that_do_not_fit_are_refused)
{
    static const struct {
        shape w;
        int64_t bias;
        const char *attribute;
        size_t count;
        const char *message;
    } cases[] = {
        {{3, {2, 4, 3}}, 2, "pad", 1, "W (outputs, channels, height, width)"},
        {{4, {2, 3, 3, 3}}, 2, "pad", 1, "X has 4 channels in each group"},
        {{4, {3, 2, 3, 3}}, 3, "groups", 0, "2 groups do not divide 4 input and 3 output"},
        {{4, {2, 4, 3, 3}}, 3, "pad", 1, "each of the 2 output channels"},
        {{4, {2, 4, 3, 4}}, 2, "dilation", 1, "width 4 and dilation 2, does not fit"},
        {{4, {2, 4, 0, 3}}, 2, "pad", 1, "window of W is empty"},
        {{4, {2, 4, 3, 3}}, 2, "pad", 2, "[top, left, bottom, right]"},
        {{4, {2, 4, 3, 3}}, 2, "stride", 3, "[h, w]"},
    };
    for (size_t i = 0; i < HD_COUNT(cases); i++) {
        begin(4);
        const heddle_array in[] = {put(zeros(HEDDLE_F64, (shape){4, {1, 4, 5, 6}})),
                                   put(zeros(HEDDLE_F64, cases[i].w)),
                                   put(zeros(HEDDLE_F64, vector(cases[i].bias)))};
        const heddle_array y = heddle_kernel(graph, NULL, "conv2d", 3, in);
        if (cases[i].count)
            heddle_set_list(graph, y, cases[i].attribute, cases[i].count, (int64_t[]){2, 2, 2});
        else
            heddle_set_number(graph, y, cases[i].attribute, 2);
        expect_failure(HEDDLE_INVALID, cases[i].message);
    }
}
END_TEST

void add_convolution_tests(Suite *suite)
{
    TCase *group = add_group(suite, "convolutions");
    add_for_dtypes(group, conv2d_follows_onnx);
    add_for_dtypes(group, conv2d_takes_an_epilogue);
    add_for_dtypes(group, conv2d_with_any_window);
    tcase_add_test(group, convolutions_that_do_not_fit_are_refused);
}
