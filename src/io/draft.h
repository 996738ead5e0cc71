/* A file on its way: written under a hidden name in its own folder, then renamed into place. */
#ifndef HD_IO_DRAFT_H
#define HD_IO_DRAFT_H

#include <stdio.h>

#include "base/error.h"

typedef struct hd_draft {
    const char *path;
    char *temporary;
    void *hold; /* a mapping that keeps the temporary locked, or NULL */
    bool owned; /* this process made the temporary, and has yet to rename or remove it */
} hd_draft;

/* Touches no file. Processes that give the same path and token get the same temporary. */
bool hd_draft_name(hd_draft *draft, const char *path, uint64_t token, hd_error *error);

/* Makes the folder and an empty temporary. A path that cannot be written is HEDDLE_INVALID. */
bool hd_draft_create(hd_draft *draft, hd_error *error);

/* Finds out whether hd_draft_create() works, and leaves only the folder. */
bool hd_draft_probe(hd_draft *draft, hd_error *error);

/* Creates the temporary and fills it. A `print` that leaves ferror() set has failed. */
bool hd_draft_print(hd_draft *draft, bool (*print)(FILE *file, void *context, hd_error *error),
                    void *context, hd_error *error);

/* Reports errno as a failure to write, and gives false. */
bool hd_draft_fail(const hd_draft *draft, hd_error *error);

bool hd_draft_publish(hd_draft *draft, hd_error *error);

/* Removes what was not published. Accepts a draft of all zeros, and leaves one. */
void hd_draft_discard(hd_draft *draft);

#endif
