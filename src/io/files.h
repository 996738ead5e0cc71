/* Arrays in files. The extension gives the format. */
#ifndef HD_IO_FILES_H
#define HD_IO_FILES_H

#include <stdio.h>

#include "graph/graph.h"

/* The whole of a file, as a job's input that gives only a path. */
bool hd_file_source(const char *path, hd_source **source, hd_error *error);

/* Touches the disk only once it is opened, which creates the file's folder if need be. */
bool hd_file_sink(const char *path, hd_sink **sink, hd_error *error);

/* Removes the temporaries that killed runs have left of these outputs. A live run's stay. */
bool hd_files_sweep(const hd_output *outputs, size_t count, hd_error *error);

/* Writes a file whole or not at all, through `print`, creating its folder if need be. */
bool hd_file_replace(const char *path, bool (*print)(FILE *file, void *context, hd_error *error),
                     void *context, hd_error *error);

/* Finds out early whether hd_file_replace() could write there. */
bool hd_file_check_writable(const char *path, hd_error *error);

#endif
