/* A temporary folder for one test. Give scratch_remove() to the test case as its teardown. */
#ifndef HD_TESTS_SCRATCH_H
#define HD_TESTS_SCRATCH_H

/* Made on first use. */
const char *scratch_folder(void);

/* Writes a file in it, and makes the folders on the way. */
void scratch_write(const char *name, const char *text);

void scratch_remove(void);

#endif
