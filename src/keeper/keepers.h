/* A rank's keepers: the small processes that start its programs, one for each that runs at once. */
#ifndef HD_KEEPER_KEEPERS_H
#define HD_KEEPER_KEEPERS_H

#include "base/error.h"
#include "base/spin.h"

/* All zeros is none. */
typedef struct hd_keepers {
    hd_spinlock lock;
    struct hd_keeper *idle;
    bool ignores_usr1; /* Slurm sends a request to save to every process of the job's step */
} hd_keepers;

typedef struct hd_errand {
    const char *const *argv;
    const char *folder; /* to run in; NULL for the working directory */
    char *log;
    bool (*abandoned)(const void *context);
    const void *context;
} hd_errand;

/* Runs a program on the calling thread's CPUs, and waits until it and all that it started have
 * ended. It fails unless the exit status is 0; with the status HEDDLE_OK if it was abandoned. */
bool hd_keepers_run(hd_keepers *keepers, const hd_errand *errand, hd_error *error);

/* Ends the keepers, none of which is at work. They start again when needed. */
void hd_keepers_dismiss(hd_keepers *keepers);

#endif
