/* Tables: CSV and TSV files as people save them. */
#ifndef HD_IO_CSV_H
#define HD_IO_CSV_H

#include "graph/endpoint.h"

typedef enum hd_missing { HD_MISSING_ERROR, HD_MISSING_NAN, HD_MISSING_DROP } hd_missing;
typedef enum hd_header { HD_HEADER_UNKNOWN, HD_HEADER_ABSENT, HD_HEADER_PRESENT } hd_header;

/* What the user says about a file. Whatever is 0 is worked out from its first rows. */
typedef struct hd_dialect {
    char delimiter, decimal;
    hd_header header;
    int64_t skip; /* lines at the top */
} hd_dialect;

typedef struct hd_column {
    const char *name; /* in the header, or "#3"; NULL for a constant */
    double constant;
} hd_column;

/* One array to make of a table. */
typedef struct hd_csv_input {
    const hd_column *columns;
    size_t column_count; /* 0 for every column */
    bool is_vector;
    hd_missing missing;
    heddle_dtype dtype;
    hd_source *source; /* the result, which the caller owns */
} hd_csv_input;

/* A file, and all that is wanted of it. */
typedef struct hd_csv_request {
    const char *path;
    hd_dialect dialect;
    hd_csv_input *inputs;
    size_t input_count;
    int64_t dropped_rows; /* a result */
    size_t culprit;       /* after a failure: the input that it concerns most */
} hd_csv_request;

/* Parses the file once, and gives each input its source, or none of them. */
bool hd_csv_read(hd_csv_request *request, hd_error *error);

/* Every column, as a matrix. */
bool hd_csv_read_all(const char *path, int dtype, hd_source **source, hd_error *error);

#endif
