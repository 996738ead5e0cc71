#ifndef HD_REPORT_OP_REFERENCE_H
#define HD_REPORT_OP_REFERENCE_H

#include <stdio.h>

/* The reference for an hd_op, or for all with NULL, straight from the registry. */
void hd_print_ops(FILE *file, const void *op);

#endif
