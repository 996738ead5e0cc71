/* Stands in for the worker, so that tests can drive the GPU module on the CUDA double. */
#ifndef HD_TESTS_GPU_RIG_H
#define HD_TESTS_GPU_RIG_H

#include "base/numbers.h"
#include "run/gpu_module.h"
#include "tests/cuda_double/double.h"
#include "tests/support/suite.h"

enum { SEEDS = 4, MOST_INPUTS = 4 };

/* Tiles and launches live until the rig closes. */
typedef struct tile {
    hd_block block;
    hd_view view;
    struct tile *next;
} tile;

typedef struct launch {
    hd_work work;
    hd_view in[MOST_INPUTS], out;
    hd_block *in_blocks[MOST_INPUTS], *out_block;
    void (*then)(void); /* called within `done` */
    int place;          /* among the launches that have ended, from 1 */
    bool failed;
    hd_error error;
} launch;

extern const hd_gpu_module *module;
extern const hd_gpu_host host;
extern hd_gpus *gpus;
extern atomic_bool host_is_full;
extern void (*before_providing_host)(void);
extern atomic_int bound_threads;

void add_failure_tests(Suite *suite);
void add_launch_tests(Suite *suite);
void add_residency_tests(Suite *suite);

/* A group whose tests close the rig at their end. */
TCase *add_group(Suite *suite, const char *name);

/* Adds a test that runs once for each seed, which it finds in SEED. */
#define SEED _i
#define add_for_seeds(group, test) tcase_add_loop_test(group, test, 1, SEEDS + 1)

/* `file` is within the build tree. */
void load_module(const char *file);
/* Sets the double up, and loads the module. */
void set_up_double(int devices, uint64_t memory, int seed);
bool try_to_open(hd_error *error);
/* Both of the above, which must succeed. The double's counts start here. */
void open_rig(int devices, uint64_t memory, int seed);
/* Frees everything, and requires that the module has too. */
void close_rig(void);

/* What the double has counted since the rig opened. */
#define SINCE_OPEN(count) (cuda_double_count().count - at_open.count)
extern cuda_double_counts at_open;

/* With no value and no memory yet. */
tile *blank(heddle_dtype dtype, hd_shape shape);
/* An f64 vector on the host that holds factor, 2 factor, 3 factor and so on. */
tile *ramp(int64_t length, double factor);
tile *blank_like(const tile *other);

/* Fetches the tile, which must be such a ramp. */
void expect_ramp(tile *vector, double factor);
void *fetched(tile *wanted);

/* With a fresh output, at normal priority. */
launch *describe(const hd_routine *routine, tile *out, uint32_t in_count, tile *const *in);
launch *sum(tile *out, tile *a, tile *b);

launch *submit(size_t gpu, launch *described);
/* Waits for its end. False if it failed. */
bool await(launch *submitted);
void expect_success(launch *submitted);
void expect_failure(launch *submitted, const char *message_part);

/* Adds two tiles into a new one, and waits for that. */
tile *added(size_t gpu, tile *a, tile *b);

#endif
