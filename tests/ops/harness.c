#include "tests/ops/harness.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

heddle_graph *graph;
static heddle *context;
static hd_arena memory;
static int graph_tile, graph_count;
static unsigned short sample_state[3];

static void create_context(void)
{
    context = heddle_create();
    ck_assert_ptr_nonnull(context);
}

static void set_up(void)
{
    create_context();
    restart_samples(0);
}

static void destroy_context(void)
{
    heddle_graph_destroy(graph);
    graph = NULL;
    heddle_destroy(context);
}

static void tear_down(void)
{
    destroy_context();
    hd_arena_clear(&memory);
    graph_count = 0;
}

TCase *add_group(Suite *suite, const char *name)
{
    TCase *group = tcase_create(name);
    tcase_add_checked_fixture(group, set_up, tear_down);
    suite_add_tcase(suite, group);
    return group;
}

/* Says which of a test's graphs a failure belongs to. */
#define require(condition, format, ...)                                                            \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("graph %d, tile %d: " format, graph_count, graph_tile, __VA_ARGS__);      \
    } while (0)

static void succeed(heddle_status status)
{
    require(status == HEDDLE_OK, "%s", heddle_error(context));
}

static void configure(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    succeed(heddle_configure(context, name, text));
}

void use_fusion(bool fuse)
{
    configure("no-fuse", !fuse);
}

void use_threads(int threads)
{
    destroy_context();
    create_context();
    configure("threads", threads);
}

void begin(int tile)
{
    heddle_graph_destroy(graph);
    graph_tile = tile;
    graph_count++;
    configure("tile", tile);
    graph = heddle_graph_create(context);
    ck_assert_ptr_nonnull(graph);
}

static void *allocate(int64_t count)
{
    void *data = hd_arena_alloc(&memory, (size_t)(count + 1) * sizeof(double));
    ck_assert_ptr_nonnull(data);
    return data;
}

tensor zeros(heddle_dtype dtype, shape of)
{
    int64_t size = 1;
    for (size_t axis = 0; axis < of.ndim; axis++)
        size *= of.dim[axis];
    return (tensor){of, dtype, size, allocate(size)};
}

static const struct {
    const char *name;
    int bytes, fraction, bias;
    double largest;
} formats[] = {{"f64", 8, 52, 1023, DBL_MAX},
               {"f32", 4, 23, 127, FLT_MAX},
               {"f16", 2, 10, 15, 65504},
               {"bf16", 2, 7, 127, 0x1.fep127},
               {"f8e4m3", 1, 3, 7, 448}};

const char *dtype_name(heddle_dtype dtype)
{
    return formats[dtype].name;
}

/* The power of two that the leading bit is worth; subnormal numbers share the least. */
static int exponent_of(heddle_dtype dtype, double value)
{
    return HD_MAX(ilogb(value), 1 - formats[dtype].bias);
}

double rounded(heddle_dtype dtype, double value)
{
    if (isfinite(value) && value != 0) {
        const int last = exponent_of(dtype, value) - formats[dtype].fraction;
        value = ldexp(nearbyint(ldexp(value, -last)), last);
    }
    if (fabs(value) > formats[dtype].largest)
        return copysign(dtype == HEDDLE_F8E4M3 ? 448 : INFINITY, value);
    return value;
}

double epsilon(heddle_dtype dtype)
{
    return ldexp(1, -formats[dtype].fraction);
}

double narrow_value(heddle_dtype dtype, unsigned bits)
{
    const int fraction = formats[dtype].fraction, sign = 8 * formats[dtype].bytes - 1;
    const int field = (int)(bits & ~(1U << sign)) >> fraction;
    const unsigned digits = bits & ((1U << fraction) - 1);
    double value = ldexp(digits + (field ? 1U << fraction : 0),
                         HD_MAX(field, 1) - formats[dtype].bias - fraction);
    if (value > formats[dtype].largest)
        value = digits ? NAN : INFINITY;
    return bits >> sign ? -value : value;
}

/* Bisects, since the bits of positive numbers ascend with them. NaN gives the last. */
static unsigned narrow_bits(heddle_dtype dtype, double value)
{
    const unsigned sign = 1U << (8 * formats[dtype].bytes - 1);
    unsigned bits = 0;
    for (unsigned bit = sign / 2; bit > 0; bit /= 2)
        if (isnan(value) || narrow_value(dtype, bits | bit) <= fabs(value))
            bits |= bit;
    return signbit(value) ? bits | sign : bits;
}

static void *encoded(tensor value)
{
    void *data = allocate(value.size);
    for (int64_t i = 0; i < value.size; i++) {
        if (value.dtype == HEDDLE_F32)
            ((float *)data)[i] = (float)value.values[i];
        else if (value.dtype == HEDDLE_F8E4M3)
            ((uint8_t *)data)[i] = (uint8_t)narrow_bits(value.dtype, value.values[i]);
        else
            ((uint16_t *)data)[i] = (uint16_t)narrow_bits(value.dtype, value.values[i]);
    }
    return data;
}

static double decoded(heddle_dtype dtype, const void *data, int64_t i)
{
    if (dtype <= HEDDLE_F32)
        return dtype == HEDDLE_F32 ? ((const float *)data)[i] : ((const double *)data)[i];
    return narrow_value(dtype, dtype == HEDDLE_F8E4M3 ? ((const uint8_t *)data)[i]
                                                      : ((const uint16_t *)data)[i]);
}

void restart_samples(int seed)
{
    memcpy(sample_state, (unsigned short[]){1, (unsigned short)(2 + seed), 3}, sizeof sample_state);
}

tensor sample(heddle_dtype dtype, shape of)
{
    const tensor value = zeros(dtype, of);
    for (int64_t i = 0; i < value.size; i++)
        value.values[i] = rounded(dtype, 2 * erand48(sample_state) - 1);
    return value;
}

heddle_array put(tensor value)
{
    const void *data = value.dtype == HEDDLE_F64 ? value.values : encoded(value);
    return heddle_input(graph, NULL, data, value.dtype, value.shape.ndim, value.shape.dim);
}

heddle_array unary(const char *op, heddle_array a)
{
    return heddle_kernel(graph, NULL, op, 1, &a);
}

heddle_array binary(const char *op, heddle_array a, heddle_array b)
{
    return heddle_kernel(graph, NULL, op, 2, (const heddle_array[]){a, b});
}

heddle_array ternary(const char *op, heddle_array a, heddle_array b, heddle_array c)
{
    return heddle_kernel(graph, NULL, op, 3, (const heddle_array[]){a, b, c});
}

heddle_array with_list(heddle_array kernel, const char *name, shape list)
{
    heddle_set_list(graph, kernel, name, list.ndim, list.dim);
    return kernel;
}

heddle_array with_number(heddle_array kernel, const char *name, double number)
{
    heddle_set_number(graph, kernel, name, number);
    return kernel;
}

static heddle_array generator(const char *op, heddle_dtype dtype)
{
    const heddle_array array = heddle_kernel(graph, NULL, op, 0, NULL);
    heddle_set_text(graph, array, "dtype", dtype_name(dtype));
    return array;
}

heddle_array random_array(heddle_dtype dtype, shape of, const char *dist, int seed)
{
    const heddle_array array = generator("random", dtype);
    heddle_set_list(graph, array, "shape", of.ndim, of.dim);
    heddle_set_text(graph, array, "dist", dist);
    heddle_set_number(graph, array, "seed", seed);
    return array;
}

heddle_array square_array(const char *op, heddle_dtype dtype, int64_t n)
{
    const heddle_array array = generator(op, dtype);
    heddle_set_number(graph, array, "n", (double)n);
    return array;
}

heddle_array spd_solution(heddle_array a, heddle_array b)
{
    const heddle_array x = binary("solve", a, b);
    heddle_set_text(graph, x, "assume", "spd");
    return x;
}

static heddle_array_info info_of(heddle_array array)
{
    succeed(heddle_check(graph));
    heddle_array_info info = {.array = -1};
    for (size_t i = 0; info.array != array; i++)
        require(heddle_describe_array(graph, i, &info), "no array %d", array);
    return info;
}

tensor zeros_like(heddle_array array)
{
    const heddle_array_info info = info_of(array);
    shape of = {.ndim = info.ndim};
    memcpy(of.dim, info.shape, info.ndim * sizeof *of.dim);
    return zeros(info.dtype, of);
}

tensor get(heddle_array array)
{
    const tensor value = zeros_like(array);
    const heddle_array_info info = info_of(array);
    note_conformance_case(info.op, info.dtype);
    heddle_layout out = {allocate(value.size), info.dtype, info.ndim, .rank = HEDDLE_ALL_RANKS};
    memcpy(out.shape, info.shape, sizeof out.shape);
    memset(out.data, 0xff, info.bytes);
    succeed(heddle_start(context));
    succeed(heddle_ranks(context) > 1 ? heddle_output_to(graph, array, &out)
                                      : heddle_output(graph, array, out.data, info.bytes));
    succeed(heddle_run(graph));
    for (int64_t i = 0; i < value.size; i++)
        value.values[i] = decoded(info.dtype, out.data, i);
    return value;
}

uint64_t count_launches(void)
{
    heddle_metrics metrics = {0};
    return heddle_measure(graph, &metrics) ? metrics.launches : 0;
}

void expect_failure(heddle_status status, const char *message_part)
{
    const heddle_status got = status == HEDDLE_INVALID ? heddle_check(graph) : heddle_run(graph);
    require(got == status && strstr(heddle_error(context), message_part),
            "expected status %d and \"%s\", but got %d and \"%s\"", status, message_part, got,
            got == HEDDLE_OK ? "" : heddle_error(context));
}

int64_t broadcast_index(shape part, shape whole, int64_t index)
{
    int64_t flat = 0, stride = 1;
    for (size_t back = 1; back <= part.ndim; back++) {
        const int64_t length = part.dim[part.ndim - back];
        flat += length == 1 ? 0 : index % length * stride;
        stride *= length;
        index /= whole.dim[whole.ndim - back];
    }
    return flat;
}

void expect_close(tensor got, tensor expected, double tolerance)
{
    require(got.dtype == expected.dtype, "dtype %d, not %d", got.dtype, expected.dtype);
    require(got.shape.ndim == expected.shape.ndim, "%zu axes, not %zu", got.shape.ndim,
            expected.shape.ndim);
    for (size_t axis = 0; axis < got.shape.ndim; axis++)
        require(got.shape.dim[axis] == expected.shape.dim[axis], "axis %zu has the wrong length",
                axis);
    for (int64_t i = 0; i < got.size; i++) {
        const double a = got.values[i], b = expected.values[i];
        require(a == b || fabs(a - b) <= tolerance || (isnan(a) && isnan(b)),
                "element %lld is %.17g, not %.17g", (long long)i, a, b);
    }
}

tensor plain_product(tensor a, bool trans_a, tensor b)
{
    const tensor c = zeros(a.dtype, matrix(a.shape.dim[trans_a], b.shape.dim[1]));
    for (int64_t i = 0; i < c.shape.dim[0]; i++)
        for (int64_t k = 0; k < b.shape.dim[0]; k++)
            for (int64_t j = 0; j < c.shape.dim[1]; j++)
                *at(c, i, j) += *(trans_a ? at(a, k, i) : at(a, i, k)) * *at(b, k, j);
    return c;
}
