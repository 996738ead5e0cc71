/* A test program defines its suite, and tests/support/main.c runs it. */
#ifndef HD_TESTS_SUITE_H
#define HD_TESTS_SUITE_H

#include <check.h>

Suite *test_suite(void);

/* Ends the whole program as skipped. Call it from test_suite(). */
_Noreturn void skip_suite(const char *reason);

#endif
