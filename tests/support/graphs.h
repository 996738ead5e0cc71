/* A fresh context and graph for each test, and short ways to add kernels to it. */
#ifndef TESTS_SUPPORT_GRAPHS_H
#define TESTS_SUPPORT_GRAPHS_H

#include <check.h>

#include "heddle.h"

extern heddle *context;
extern heddle_graph *graph;

/* A test case whose tests each get them. */
TCase *graph_case(Suite *suite, const char *name);

/* Replaces the graph with an empty one. */
void new_graph(void);

#define KERNEL(id, op, ...)                                                                        \
    heddle_kernel(graph, id, op, sizeof((heddle_array[]){__VA_ARGS__}) / sizeof(heddle_array),     \
                  (heddle_array[]){__VA_ARGS__})

/* `input` is negative for none. */
heddle_array add_spin(const char *id, double us, heddle_array input);
heddle_array add_spd(const char *id, double n);
heddle_array add_random(const char *id, int64_t rows, int64_t columns, double seed);

/* Asserts a status, and that the reason holds `text`. */
void expect_failure(heddle_status got, heddle_status expected, const char *text);
void expect_ok(heddle_status got);

#endif
