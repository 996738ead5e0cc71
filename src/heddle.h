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

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_API __attribute__((visibility("default")))
#define HEDDLE_MAX_DIMS 6

/* The values are the command's exit statuses. The context stays usable after either failure. */
typedef enum heddle_status {
    HEDDLE_OK = 0,
    HEDDLE_FAILED = 1, /* a kernel or the machine failed */
    HEDDLE_INVALID = 2 /* a bad argument, setting, job or input file */
} heddle_status;

typedef enum heddle_dtype { HEDDLE_F64, HEDDLE_F32 } heddle_dtype;

typedef struct heddle heddle;
typedef struct heddle_graph heddle_graph;

/* An array of one graph, and the kernel that makes it. Negative after a failure. */
typedef int32_t heddle_array;

#ifdef __cplusplus
}
#endif

#endif
