/* One entry of a job's "inputs", checked but not yet read. */
#ifndef HD_IO_INPUT_SPEC_H
#define HD_IO_INPUT_SPEC_H

#include "io/csv.h"
#include "io/loader.h"

/* Its strings and columns live in the loader's arena. */
typedef struct hd_input_spec {
    const char *path;      /* NULL for inline values */
    double *values;        /* from malloc(); the caller frees them, also after a failure */
    hd_shape shape;        /* of the values */
    int dtype;             /* or HD_OWN_DTYPE */
    const char *table_key; /* one of the keys given that only a table can have, or NULL */
    hd_csv_input table;
    hd_dialect dialect;
} hd_input_spec;

bool hd_input_spec_parse(hd_loader *job, const cJSON *value, hd_input_spec *spec, hd_error *error);

#endif
