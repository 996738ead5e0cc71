/* Reading /proc and /sys, where a missing file is an answer and no error. */
#ifndef HD_TOPO_SYSTEM_FILE_H
#define HD_TOPO_SYSTEM_FILE_H

#include <stdio.h>

#include "base/error.h"

/* NULL where the file cannot be read. */
FILE *hd_system_open(const char *folder, const char *name);

/* The file's first line, as much as fits; empty where there is none. */
const char *hd_system_line(const char *folder, const char *name, char *line, int size);

#endif
