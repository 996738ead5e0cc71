/* The heddle command. It uses the library through heddle.h alone. */
#ifndef HEDDLE_CLI_H
#define HEDDLE_CLI_H

#include <stdio.h>

#include "heddle.h"

/* The groups of options that a command takes. */
enum {
    JOB_OPTIONS = 1,
    RUN_OPTIONS = 2,
    SETTING_OPTIONS = 4,
    ORDER_OPTION = 8,
    JSON_OPTION = 16,
    FORCE_OPTION = 1024,
    PLAN_OPTIONS = 512,
    PLUGIN_OPTION = 1024
};

typedef struct arguments {
    const char *operand;
    heddle_job_options job;
    const char **params, **inputs, **reports;
    size_t report_count;
    const char *trace, *cluster;
    bool dot, has_checkpoint;
    bool force, order, json, quiet, help;
    char complaint[1200]; /* empty for a good command line */
} arguments;

typedef struct command {
    const char *name, *operand, *help;
    bool needs_operand;
    unsigned options;
    heddle_status (*run)(heddle *context, const arguments *given);
} command;

extern const command run_command, check_command, plan_command, calibrate_command, topo_command,
    ops_command;

/* Settings go straight into the context. False, with a complaint, for a bad command line. */
bool parse_arguments(const command *chosen, int argc, char **argv, heddle *context,
                     arguments *given);
void clear_arguments(arguments *given);
void print_options(FILE *file, unsigned groups);

/* Has a crash, or an op's call of exit(), say where it happened. */
void explain_crashes(const heddle *context);

/* For a rank with a bad command line. It leaves the telling to rank 0, and MPI then waits for all
 * ranks to end. If they have not after some seconds, their command lines differ, so it speaks up
 * and exits, and the launcher ends the others. */
void complain_if_left_waiting(const heddle *context, const char *complaint);

/* After this, a SIGALRM ends a rank that was terminated and still waits for the others. */
void give_up_on_alarm(void);
enum { PATIENCE_SECONDS = 5 };

/* From here on, a request to save waits for the run instead of ending the process. */
void await_save_requests(heddle *context);

/* Tells on standard error how a submitted run is going, until this rank's part has ended. */
void show_progress(heddle_graph *graph);

/* OpenBLAS starts a spinning thread for each CPU that the process may use when it loads, and
 * heddle needs none. So the command narrows its CPUs before that; this gives them back. */
void restore_cpus(void);

#endif
