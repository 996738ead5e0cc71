#include <stdio.h>
#include <stdlib.h>

#include "tests/support/suite.h"

enum { AUTOMAKE_SKIP = 77 };

void skip_suite(const char *reason)
{
    printf("skipped: %s\n", reason);
    exit(AUTOMAKE_SKIP);
}

int main(void)
{
    /* The limit is there to end a hang. Check's own 4 s would fail tests on a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);

    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
