/* Folders, and the files that belong to heddle itself. */
#ifndef HD_BASE_PATHS_H
#define HD_BASE_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* Makes the folders that `path` lies in, and leaves it as it was. A failure sets errno. */
bool hd_make_folders_above(char *path);

/* Finds a file that is installed with the library. A command in its build tree has it in the
 * folder `built_in` beside itself. After a failure `path` says where it should be. */
bool hd_find_own_file(const char *built_in, const char *name, char path[PATH_MAX]);

#endif
