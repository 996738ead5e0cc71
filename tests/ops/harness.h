/* What the conformance tests are written with. They reach the ops through heddle.h alone. */
#ifndef HD_TESTS_OPS_HARNESS_H
#define HD_TESTS_OPS_HARNESS_H

#include <math.h>

#include "base/numbers.h"
#include "heddle.h"
#include "tests/support/suite.h"

typedef struct shape {
    size_t ndim;
    int64_t dim[HEDDLE_MAX_DIMS];
} shape;

/* Its values are doubles whatever its dtype, and live until the test ends. */
typedef struct tensor {
    shape shape;
    heddle_dtype dtype;
    int64_t size;
    double *values;
} tensor;

void add_generator_tests(Suite *suite);
void add_spectral_tests(Suite *suite);
void add_shape_tests(Suite *suite);
void add_narrow_tests(Suite *suite);
void add_elementwise_tests(Suite *suite);
void add_fusion_tests(Suite *suite);
void add_product_tests(Suite *suite);
void add_distance_tests(Suite *suite);
void add_convolution_tests(Suite *suite);
void add_attention_tests(Suite *suite);
void add_direct_tests(Suite *suite);
void add_solver_tests(Suite *suite);
void add_factor_tests(Suite *suite);
void add_system_tests(Suite *suite);
void add_coverage_tests(Suite *suite);
void add_random_graph_tests(Suite *suite);

/* Records that a test has taken a result of `op`, which may be NULL. */
void note_conformance_case(const char *op, heddle_dtype dtype);

/* A group whose tests each have a context. */
TCase *add_group(Suite *suite, const char *name);

/* Adds a test that runs once for each dtype, which it finds in DTYPE. */
#define DTYPE ((heddle_dtype)_i)
#define add_for_dtypes(group, test) tcase_add_loop_test(group, test, HEDDLE_F64, HEDDLE_F32 + 1)
#define add_for_narrow_dtypes(group, test)                                                         \
    tcase_add_loop_test(group, test, HEDDLE_F16, HEDDLE_F8E4M3 + 1)
#define add_for_all_dtypes(group, test)                                                            \
    tcase_add_loop_test(group, test, HEDDLE_F64, HEDDLE_F8E4M3 + 1)

/* Replaces the context with one of that many threads. */
void use_threads(int threads);

void use_fusion(bool fuse);

/* The graph being built. */
extern heddle_graph *graph;

/* Starts a new graph. */
void begin(int tile);
heddle_array put(tensor value);
heddle_array unary(const char *op, heddle_array a);
heddle_array binary(const char *op, heddle_array a, heddle_array b);
heddle_array ternary(const char *op, heddle_array a, heddle_array b, heddle_array c);
/* These set an attribute, and give the kernel. */
heddle_array with_list(heddle_array kernel, const char *name, shape list);
heddle_array with_number(heddle_array kernel, const char *name, double number);
heddle_array random_array(heddle_dtype dtype, shape of, const char *dist, int seed);
heddle_array square_array(const char *op, heddle_dtype dtype, int64_t n);
heddle_array spd_solution(heddle_array a, heddle_array b);

/* Runs the graph, which must succeed, and gives one of its arrays on every rank. */
tensor get(heddle_array array);

/* Of the graph's last run. 0 on all ranks but the first. */
uint64_t count_launches(void);

/* Runs the graph, which must fail like this. A HEDDLE_INVALID must come before the run. */
void expect_failure(heddle_status status, const char *message_part);

tensor zeros(heddle_dtype dtype, shape of);
/* With the shape and dtype of one of the graph's arrays. */
tensor zeros_like(heddle_array array);
/* Values between -1 and 1 that the dtype holds exactly; other ones on each call. */
tensor sample(heddle_dtype dtype, shape of);
void restart_samples(int seed);
double rounded(heddle_dtype dtype, double value);
double epsilon(heddle_dtype dtype);
const char *dtype_name(heddle_dtype dtype);
/* What the bits of an f16, a bf16 or an f8e4m3 stand for. */
double narrow_value(heddle_dtype dtype, unsigned bits);

static inline shape matrix(int64_t rows, int64_t columns)
{
    return (shape){2, {rows, columns}};
}

static inline shape vector(int64_t length)
{
    return (shape){1, {length}};
}

/* An entry of a matrix, or of a vector seen as a column. */
static inline double *at(tensor m, int64_t row, int64_t column)
{
    return &m.values[row * (m.shape.ndim == 2 ? m.shape.dim[1] : 1) + column];
}

/* a b, or transpose(a) b, for two matrices. */
tensor plain_product(tensor a, bool trans_a, tensor b);

/* The flat index within `part` of element `index` of the shape that it is broadcast to. */
int64_t broadcast_index(shape part, shape whole, int64_t index);

/* The same shape and dtype, and values no further apart than `tolerance`, or both NaN. */
void expect_close(tensor got, tensor expected, double tolerance);

#endif
