/* heddle runs a DAG of numerical kernels on the CPUs and GPUs of one machine or an MPI cluster.
 *
 * Under mpirun or srun, every rank builds the same graph and makes the calls marked "collective"
 * in the same order. One thread at a time may use a context and its graphs. The library never
 * prints or exits: a call that fails returns a status, and heddle_error() gives the reason. */
#ifndef HEDDLE_H
#define HEDDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_API __attribute__((visibility("default")))
#define HEDDLE_MAX_DIMS 6

/* The values are the command's exit statuses. The context stays usable after any failure. */
typedef enum heddle_status {
    HEDDLE_OK = 0,
    HEDDLE_FAILED = 1,  /* a kernel or the machine failed */
    HEDDLE_INVALID = 2, /* a bad argument, setting, job or input file */
    HEDDLE_STOPPED = 75 /* interrupted, with a checkpoint to resume from */
} heddle_status;

/* In memory, the last three are their bits: a uint16_t, a uint16_t and a uint8_t. */
typedef enum heddle_dtype {
    HEDDLE_F64,
    HEDDLE_F32,
    HEDDLE_F16,
    HEDDLE_BF16,
    HEDDLE_F8E4M3 /* it has no infinity: what is too large becomes 448 */
} heddle_dtype;

typedef enum heddle_priority {
    HEDDLE_LOW,
    HEDDLE_NORMAL,
    HEDDLE_HIGH,
    HEDDLE_CRITICAL
} heddle_priority;

typedef struct heddle heddle;
typedef struct heddle_graph heddle_graph;
typedef struct heddle_future heddle_future;

/* An array of one graph, and the kernel that makes it. Negative after a failure. */
typedef int32_t heddle_array;

/* ---- Contexts ---- */

HEDDLE_API const char *heddle_version(void);

/* A context holds the threads, memory and GPUs that graphs run on. It takes its settings from
 * the HEDDLE_<NAME> environment variables, and starts nothing yet. NULL when out of memory. */
HEDDLE_API heddle *heddle_create(void);

/* Collective once the context has started. Destroy its graphs first. Accepts NULL. */
HEDDLE_API void heddle_destroy(heddle *context);

/* The reason for the last failure of the context or its graphs. Valid until the next call. After a
 * run with "keep-going" it has a line for each kernel that failed. */
HEDDLE_API const char *heddle_error(const heddle *context);

/* Changes a setting. They have the names and values of the command's options: ("tile", "512").
 * "threads" and "memory" cannot change once a graph has run.
 *
 * ("plugin", "FILE.so") defines a plugin's ops. If that fails on one rank, so does the next
 * collective call, on all. */
HEDDLE_API heddle_status heddle_configure(heddle *context, const char *name, const char *value);

/* Collective. Joins the other ranks, and starts MPI if a launcher started this program and the
 * program has not. The collective calls do this by themselves. */
HEDDLE_API heddle_status heddle_start(heddle *context);

enum { HEDDLE_ALONE = -1, HEDDLE_AS_LAUNCHED = -2 };

/* The same, on the ranks of MPI_Comm_c2f(communicator), which heddle duplicates; or with
 * HEDDLE_ALONE on this process alone, without MPI. It must be the context's first collective call.
 *
 * A program that calls MPI itself also starts it. Below MPI_THREAD_MULTIPLE, ranks then exchange
 * tiles only while the program is within a heddle call. */
HEDDLE_API heddle_status heddle_start_on(heddle *context, int communicator);

/* This process's rank, and the number of ranks. 0 and 1 until the context has started. */
HEDDLE_API int heddle_rank(const heddle *context);
HEDDLE_API int heddle_ranks(const heddle *context);

/* Makes the runs in progress, or else the next one, fail on all ranks; with `save` and the
 * "checkpoint" setting, after a checkpoint. Any thread and any signal handler may call it. */
HEDDLE_API void heddle_interrupt(heddle *context, bool save);

/* While the calling thread is in a function of your own op: its kernel's id, or the op's name if
 * it has none. Otherwise NULL. A signal handler may call it, to say what has crashed. */
HEDDLE_API const char *heddle_current_kernel(void);

/* ---- Building a graph ----
 *
 * A graph keeps its first failure, and then ignores all further building. So it is enough to test
 * what heddle_check() or heddle_run() returns. Strings and lists are copied. An `id` may be NULL.
 */

/* NULL when out of memory. */
HEDDLE_API heddle_graph *heddle_graph_create(heddle *context);

/* Collective once the graph has run. Cancels a run that is under way. Accepts NULL. */
HEDDLE_API void heddle_graph_destroy(heddle_graph *graph);

typedef struct heddle_job_options {
    const char *out_dir;       /* NULL for the working directory */
    const char *const *params; /* each "NAME=NUMBER" */
    size_t param_count;
    const char *const *inputs; /* each "NAME=FILE", relative to the working directory */
    size_t input_count;
} heddle_job_options;

/* Adds a job file's inputs, kernels and outputs. `options` may be NULL. */
HEDDLE_API heddle_status heddle_load(heddle_graph *graph, const char *path,
                                     const heddle_job_options *options);

/* An input from a row-major array that every rank has. Each run reads `data` anew, and never
 * writes it. */
HEDDLE_API heddle_array heddle_input(heddle_graph *graph, const char *id, const void *data,
                                     heddle_dtype dtype, size_t ndim, const int64_t *shape);

typedef enum heddle_triangle { HEDDLE_WHOLE, HEDDLE_LOWER, HEDDLE_UPPER } heddle_triangle;

enum { HEDDLE_ALL_RANKS = -1 };

/* An array in the program's memory. What is left zero means: f64, packed row-major, on rank 0. */
typedef struct heddle_layout {
    void *data; /* this rank's; it may be NULL on a rank that holds nothing */
    heddle_dtype dtype;
    size_t ndim;
    int64_t shape[HEDDLE_MAX_DIMS];
    int64_t strides[HEDDLE_MAX_DIMS]; /* in elements: {1, lda} is a column-major matrix */
    int rank;                         /* that holds it, or HEDDLE_ALL_RANKS: each has all of it */

    /* Or a ScaLAPACK descriptor, in place of those four. Each process of its BLACS grid must be a
     * rank of the context; other ranks give the context -1 and the same M and N. */
    const int *descriptor;
    int64_t start[2]; /* of a submatrix, from 0. With ndim = 2, `shape` is its size. */

    /* No other part of the memory's matrix is read or written. An input is then symmetric. */
    heddle_triangle triangle;
    bool transposed; /* the memory's matrix is the array's transpose */
} heddle_layout;

/* An input in any layout. The layout is copied, and each run reads its `data` anew. */
HEDDLE_API heddle_array heddle_input_from(heddle_graph *graph, const char *id,
                                          const heddle_layout *layout);

/* An input from a .npy, .mtx, .csv or .tsv file. */
HEDDLE_API heddle_array heddle_input_file(heddle_graph *graph, const char *id, const char *path);

/* A scalar that takes the dtype of the operand that it meets. */
HEDDLE_API heddle_array heddle_constant(heddle_graph *graph, double value);

/* Applies an op, such as "matmul", and gives its result. */
HEDDLE_API heddle_array heddle_kernel(heddle_graph *graph, const char *id, const char *op,
                                      size_t input_count, const heddle_array *inputs);

/* These set a kernel's attribute, by its name in a job file. A flag is the number 0 or 1. */
HEDDLE_API heddle_status heddle_set_number(heddle_graph *graph, heddle_array kernel,
                                           const char *name, double value);
HEDDLE_API heddle_status heddle_set_text(heddle_graph *graph, heddle_array kernel, const char *name,
                                         const char *value);
HEDDLE_API heddle_status heddle_set_list(heddle_graph *graph, heddle_array kernel, const char *name,
                                         size_t count, const int64_t *values);
HEDDLE_API heddle_status heddle_set_texts(heddle_graph *graph, heddle_array kernel,
                                          const char *name, size_t count,
                                          const char *const *values);

/* In a list for "slice", an open end: what null is in a job file. */
#define HEDDLE_OPEN INT64_MIN

/* Makes `kernel` wait until `earlier` has ended. It fails if that makes a cycle. */
HEDDLE_API heddle_status heddle_after(heddle_graph *graph, heddle_array kernel,
                                      heddle_array earlier);

/* The array with this name: "id", or "id.result" for an op with several results. */
HEDDLE_API heddle_array heddle_find(heddle_graph *graph, const char *name);

/* Has each run write the array, row-major, to the `bytes` at `data` on rank 0. The other ranks
 * may pass NULL. After a failed run its contents are undefined. */
HEDDLE_API heddle_status heddle_output(heddle_graph *graph, heddle_array array, void *data,
                                       size_t bytes);

/* The same in any layout, which has the array's shape and may have another dtype. An output may
 * lie where inputs do: they are read before it is written. */
HEDDLE_API heddle_status heddle_output_to(heddle_graph *graph, heddle_array array,
                                          const heddle_layout *layout);

/* Has each run write the array to a .npy, .mtx, .csv or .tsv file, whole or not at all. */
HEDDLE_API heddle_status heddle_output_file(heddle_graph *graph, heddle_array array,
                                            const char *path);

/* Has each run, also one that fails, write its report on rank 0: to a .json file, or as a page to
 * a .html file. The second writes every launch and transfer to a .json file for Perfetto. */
HEDDLE_API heddle_status heddle_report(heddle_graph *graph, const char *path);
HEDDLE_API heddle_status heddle_trace(heddle_graph *graph, const char *path);

/* Has the graph's next run keep its plan, which later runs replay with no planning. They read the
 * inputs anew, except the `count` inputs in `fixed`, which stay on their nodes and devices. The
 * plan is made again if the graph or a setting changes, or if the ranks' speeds do. */
HEDDLE_API heddle_status heddle_keep_plan(heddle_graph *graph, size_t count,
                                          const heddle_array *fixed);

/* A future for each run's end of one kernel, and of storing its outputs. It belongs to the graph.
 * NULL after a failure. */
HEDDLE_API heddle_future *heddle_future_of(heddle_graph *graph, heddle_array kernel);

/* ---- Checking and running ---- */

/* Finds cycles, and shapes, dtypes and attributes that do not fit. It runs nothing. */
HEDDLE_API heddle_status heddle_check(heddle_graph *graph);

typedef enum heddle_form { HEDDLE_TEXT, HEDDLE_JSON, HEDDLE_DOT } heddle_form;

/* Collective. Simulates a run on the context's ranks, or on those of a `cluster` file unless that
 * is NULL, and has rank 0 write to `file`: a summary, the schedule, or the graph. It runs none of
 * the graph; but with no `cluster`, it times built-in routines on made-up tiles for up to a second.
 */
HEDDLE_API heddle_status heddle_plan(heddle_graph *graph, const char *cluster, heddle_form form,
                                     FILE *file);

/* Collective. Checks the graph, runs every kernel and writes the outputs. All ranks get the same
 * status and reason, also where only one of them failed to build its graph. It may run again. */
HEDDLE_API heddle_status heddle_run(heddle_graph *graph);

/* Collective. Starts a run and returns; heddle_wait() ends it. Until then the graph cannot change,
 * and its inputs and outputs are heddle's. Its launches overtake those of graphs with a lower
 * priority. It waits for earlier runs only if their tiles and its own might not fit together. */
HEDDLE_API heddle_status heddle_submit(heddle_graph *graph, heddle_priority priority);

/* Collective. Waits for a submitted run, writes its files and reports, and gives its status. */
HEDDLE_API heddle_status heddle_wait(heddle_graph *graph);

/* Collective. heddle_wait() for each submitted graph, oldest first. Gives the first failure. */
HEDDLE_API heddle_status heddle_wait_all(heddle *context);

/* Whether this rank's part of the graph's run has ended, after waiting up to `seconds` for that.
 * 0 polls, and INFINITY has no limit. */
HEDDLE_API bool heddle_ended(heddle_graph *graph, double seconds);

/* The same for one kernel. False also where the run has ended without it. */
HEDDLE_API bool heddle_future_met(heddle_future *future, double seconds);

/* Whether this rank's part of every submitted run has ended. */
HEDDLE_API bool heddle_idle(heddle *context);

/* Stops a submitted run on all ranks; one rank's call is enough. Launches that have started end
 * first. heddle_wait() then fails, unless the run had already ended. */
HEDDLE_API void heddle_cancel(heddle_graph *graph);

/* ---- Your own ops ---- */

#define HEDDLE_MAX_INPUTS 16
#define HEDDLE_MAX_PARAMS 8

/* A whole array or one tile of it, row-major and packed. */
typedef struct heddle_tile {
    void *data; /* NULL for a shape rule and a cost; on the device for a CUDA function */
    heddle_dtype dtype;
    size_t ndim;
    int64_t shape[HEDDLE_MAX_DIMS];
    int64_t origin[HEDDLE_MAX_DIMS]; /* where a mapped op's tile starts in its array */
    int64_t size;                    /* how many elements */
} heddle_tile;

typedef struct heddle_call {
    const heddle_tile *in; /* never write their data */
    heddle_tile *out;
    const double *params; /* the kernel's values, in the order of the op's */
    void *data;           /* the op's */
    void *stream;         /* a CUDA function's cudaStream_t */
    char reason[256];     /* for a function that returns false to fill in */
} heddle_call;

/* An attribute that is a number. With a `fallback` of NAN, each kernel must give it. */
typedef struct heddle_param {
    const char *name;
    double fallback;
    const char *help;
} heddle_param;

/* Only `name` and `cpu` are needed. Threads call the functions at the same time, on any rank. They
 * must not throw, or call heddle. An empty result needs no call. */
typedef struct heddle_op {
    const char *name, *help;
    size_t input_count;
    heddle_param params[HEDDLE_MAX_PARAMS];
    /* It is called for each tile of the result, with the same tile of each input, which must have
     * the result's shape. Otherwise it is called once, with whole arrays. */
    bool mapped;
    /* `out` starts with the values of in[0], and takes over its memory if nothing else reads it.
     * So read them from `out`. Otherwise `out` starts undefined. */
    bool updates;
    heddle_dtype dtype; /* of the result, and what the inputs are converted to: f64 or f32 */
    bool any_dtype;     /* instead: f64 if any input but a constant is, or else f32 */
    /* Sets out->ndim and out->shape, which start as in[0]'s, or refuses the inputs. */
    bool (*shape)(heddle_call *call);
    bool (*cpu)(heddle_call *call);
    /* Puts the same work on `stream`, whose device is current, and does not wait for it. */
    bool (*cuda)(heddle_call *call);
    /* The arithmetic for the whole arrays. Measured times correct it. */
    double (*flops)(const heddle_call *call);
    void *data;
} heddle_op;

/* Copies the op into the context, for its graphs and job files. Every rank defines the same. */
HEDDLE_API heddle_status heddle_define(heddle *context, const heddle_op *op);

typedef struct heddle_plugin {
    size_t op_bytes, count;
    const heddle_op *ops;
} heddle_plugin;

#define HEDDLE_PLUGIN_SYMBOL heddle_plugin_1
HEDDLE_API extern const heddle_plugin HEDDLE_PLUGIN_SYMBOL;

/* Makes a shared object a plugin with this array of ops. It needs no library of heddle's. */
#define HEDDLE_PLUGIN(ops)                                                                         \
    const heddle_plugin HEDDLE_PLUGIN_SYMBOL = {sizeof(heddle_op),                                 \
                                                sizeof(ops) / sizeof(heddle_op), ops}

/* ---- Asking ----
 *
 * Each call that takes an index returns false past the last item. Pointers in the answers stay
 * valid until the graph or context changes. */

typedef struct heddle_array_info {
    heddle_array array;
    const char *id;     /* NULL where none was given */
    const char *result; /* NULL for an op with one result */
    const char *op;     /* NULL for an input or a constant */
    bool first_result;
    heddle_dtype dtype;
    const char *dtype_name;
    size_t ndim;
    int64_t shape[HEDDLE_MAX_DIMS];
    uint64_t bytes;
} heddle_array_info;

/* The arrays of a checked graph: inputs first, then results in dependency order, with the
 * smallest ready id first. */
HEDDLE_API bool heddle_describe_array(heddle_graph *graph, size_t index, heddle_array_info *info);

typedef struct heddle_kernel_info {
    size_t dependency_count;
    const heddle_array *dependencies; /* the kernels that it waits for; valid until the next call */
    /* On this rank, "cpu" or "gpu": as asked for, or else the faster by the calibration, copies
     * included. With a GPU and no calibration it is "auto". */
    const char *device;
    /* Modelled from its work_groups and threads_per_group; 0 without those, or with no GPU. */
    uint64_t warps, active_warps, stalled_warps;
    double warp_utilization, occupancy;
} heddle_kernel_info;

/* Collective, and runs nothing. The occupancy is on a GPU with these limits, or with 0 for both on
 * this rank's first. */
HEDDLE_API heddle_status heddle_describe_kernel(heddle_graph *graph, heddle_array kernel,
                                                uint32_t sms, uint32_t warps_per_sm,
                                                heddle_kernel_info *info);

typedef struct heddle_metrics {
    uint64_t launches; /* that have ended, on all ranks */
    double elapsed_s;
    /* These three follow from the cost model. */
    double done;   /* the share of the work, from 0 to 1 */
    double gflops; /* per second, on average so far */
    double left_s; /* NAN until there is a rate to go by */
    /* Once nothing has finished for an unusually long time: lines that say what runs where, and
     * what the rest wait for. Otherwise NULL. The text belongs to the context. */
    const char *stall;
} heddle_metrics;

/* The graph's run as it stands, or else its last one. Not collective, and only rank 0 has them:
 * false on the others, and before the first run. */
HEDDLE_API bool heddle_measure(heddle_graph *graph, heddle_metrics *metrics);

typedef struct heddle_op_statistics {
    const char *op;
    uint64_t cpu_launches, gpu_launches, failed;
    double success_rate;
    double cpu_s, gpu_s, longest_s;
    double bytes, gb_per_s; /* its kernels' inputs and results; and those over its launches' time */
} heddle_op_statistics;

typedef struct heddle_usage {
    /* This rank at this moment, for all graphs. All 0 until one has been submitted. */
    uint64_t queued;                   /* launches that rank 0 could place next */
    uint64_t pending_cpu, pending_gpu; /* placed here, and not ended */
    uint32_t cores, active_cores;
    uint32_t sms, active_sms; /* modelled: a launch has one for each work group, or its GPU's all */
    double cpu_utilization, gpu_utilization, memory_utilization; /* from 0 to 1 */

    /* On rank 0: all ranks, in the runs that were waited for since the last reset. */
    double prediction_accuracy; /* from 0 to 1 */
    uint64_t sent_bytes;        /* between ranks */
    double sent_gb_per_s;       /* while a rank had a tile on its way */
    size_t op_count;
    const heddle_op_statistics *ops; /* valid until the next wait */
} heddle_usage;

/* Not collective. With `reset`, the sums start anew after this answer. */
HEDDLE_API heddle_usage heddle_observe(heddle *context, bool reset);

/* A few lines of text on the graph's last run: its time, work and files. Only rank 0 has them. */
HEDDLE_API const char *heddle_summary(heddle_graph *graph);

/* Collective. The cores, NUMA nodes, memory and GPUs that each rank uses, as a table or as JSON.
 * The text belongs to the context. */
HEDDLE_API heddle_status heddle_topology(heddle *context, bool json, const char **text);

/* Collective. The speeds of this rank's CPU and GPUs, and their crossovers, as a table or as JSON.
 * They come from the cache unless it lacks them or `force` is set; measuring takes a few seconds.
 * The text belongs to the context. */
HEDDLE_API heddle_status heddle_calibrate(heddle *context, bool force, bool json,
                                          const char **text);

/* The reference for one op, or with NULL a list of all. The text belongs to the context. */
HEDDLE_API heddle_status heddle_ops(heddle *context, const char *op, const char **text);

typedef struct heddle_setting_info {
    const char *name, *form, *help;
} heddle_setting_info;

HEDDLE_API bool heddle_describe_setting(size_t index, heddle_setting_info *info);

#ifdef __cplusplus
}
#endif

#endif
