#ifndef HD_REPORT_OP_REFERENCE_H
#define HD_REPORT_OP_REFERENCE_H

#include <stdio.h>

#include "ops/registry.h"

typedef struct hd_op_choice {
    const hd_registry *registry;
    const hd_op *op; /* NULL for all */
} hd_op_choice;

/* Prints the reference for an hd_op_choice. */
void hd_print_ops(FILE *file, const void *subject);

#endif
