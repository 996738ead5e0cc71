/* Work on streams. */
#ifndef HD_TESTS_CUDA_DOUBLE_STREAM_H
#define HD_TESTS_CUDA_DOUBLE_STREAM_H

#include "tests/cuda_double/memory.h"

enum { CD_MAX_REFERENCES = 16 };

typedef struct cd_work {
    /* NULL for the double's own book-keeping, which goes on after a sticky error. */
    const char *name;
    void (*run)(const void *args);
    /* The memory that it may touch. */
    cd_reference references[CD_MAX_REFERENCES];
    size_t reference_count;
    /* The references are guesses, so a missing one is only an error if it is touched. */
    bool is_guessed;
    size_t link_bytes; /* that it moves between the host and the device */
} cd_work;

/* Copies the work and its arguments. */
void cd_enqueue(cudaStream_t stream, const cd_work *work, const void *args, size_t args_bytes);

/* Adds a reference, as cd_refer() gives it. */
bool cd_uses(cd_work *work, const void *address, size_t bytes, int place);

/* Aborts unless the stream is one that was created and not yet destroyed. */
int cd_device_of(cudaStream_t stream);

/* Counts a kernel for the tests. */
void cd_count_kernel(cudaStream_t stream);
/* And for CUPTI. */
void cd_record_kernel(void);

#endif
