/* The attributes that an op declares, and their values on a kernel. */
#ifndef HD_GRAPH_ATTRIBUTE_H
#define HD_GRAPH_ATTRIBUTE_H

#include "base/arena.h"
#include "base/error.h"

typedef enum hd_attribute_kind {
    HD_FLAG,    /* true or false, in .integer */
    HD_INTEGER, /* a whole number from `least` to `most`, in .integer */
    HD_NUMBER,  /* from `least` to `most`, in .number */
    HD_CHOICE,  /* one of `choices`; its place is in .integer */
    HD_SIZE,    /* bytes, as a number or as "512M", in .integer */
    HD_TEXT,    /* in .text; NULL by default */
    HD_TEXTS,   /* at least one, in .texts, which ends with NULL; NULL by default */
    HD_PATH,    /* in .text, with the job file's folder before a relative one */
    HD_LIST     /* whole numbers from `least` to `most`, in .list; one number is a list of one */
} hd_attribute_kind;

/* A path's `fallback`: the folder that is its default. Outside a job file both are NULL, for the
 * working directory. */
enum { HD_JOB_FOLDER, HD_OUT_FOLDER, HD_FOLDERS };

typedef struct hd_attribute {
    const char *name;
    hd_attribute_kind kind;
    bool required;
    double fallback;    /* the default of a flag, a number or a choice; a list's is NULL */
    double least, most; /* no bounds where both are 0 */
    const char *const *choices;
    const char *help;
    /* A list of a slice's bounds: it may hold HEDDLE_OPEN, and huge items are clamped. */
    bool has_open_ends;
    bool is_typed; /* texts that a job may give as {"TYPE": NUMBER}, for "TYPE=NUMBER" */
} hd_attribute;

typedef struct hd_list {
    size_t count;
    int64_t items[];
} hd_list;

typedef union hd_value {
    int64_t integer;
    double number;
    const hd_list *list;
    const char *text;
    const char *const *texts;
} hd_value;

/* A value as the user gave it, before it is checked against its attribute. */
typedef struct hd_given {
    enum { HD_GIVEN_FLAG, HD_GIVEN_NUMBER, HD_GIVEN_TEXT, HD_GIVEN_LIST, HD_GIVEN_OTHER } kind;
    double number; /* a flag is 0 or 1 */
    const char *text;
    const double *items;      /* NaN stands for null */
    const char *const *texts; /* of a list of strings, in place of `items` */
    size_t count;
    const char *folder; /* that a relative path starts from; NULL for the working directory */
} hd_given;

/* Whether its strings are taken as they are, also where they start with '$'. */
static inline bool hd_attribute_is_text(const hd_attribute *attribute)
{
    return attribute->kind == HD_TEXT || attribute->kind == HD_TEXTS || attribute->kind == HD_PATH;
}

hd_value hd_attribute_default(const hd_attribute *attribute, const char *const folders[HD_FOLDERS]);

bool hd_attribute_parse(const hd_attribute *attribute, const hd_given *given, hd_arena *arena,
                        hd_value *value, hd_error *error);

#endif
