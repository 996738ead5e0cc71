/* What the tests of src/io share. */
#ifndef HD_TESTS_ARRAYS_H
#define HD_TESTS_ARRAYS_H

#include <check.h>

#include "graph/endpoint.h"

/* A test case whose tests each run in an empty folder of their own. */
TCase *case_in_scratch(Suite *suite, const char *name);

void write_bytes(const char *path, const void *data, size_t size);

/* A row-major view, from malloc(), of one box of `source`. */
hd_view read_box(hd_source *source, const int64_t *origin, const hd_shape *shape);

double element(const hd_view *view, int64_t index);

/* Compares with a text such as "(2, 2) 1 2.5 nan 4". */
void expect_array(hd_source *source, const char *expected);

/* The same for the whole of a file. */
void expect_file(const char *path, const char *expected);

void expect_error(const hd_error *error, heddle_status status, const char *part);

/* The file is refused as invalid, with a message that holds its name and `part`. */
void expect_refusal(const char *path, const char *part);

#endif
