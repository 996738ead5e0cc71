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
    HD_LIST     /* whole numbers from `least` to `most`, in .list; one number is a list of one */
} hd_attribute_kind;

typedef struct hd_attribute {
    const char *name;
    hd_attribute_kind kind;
    bool required;
    double fallback;    /* the default of a flag, a number or a choice; a list's is NULL */
    double least, most; /* no bounds where both are 0 */
    const char *const *choices;
    const char *help;
} hd_attribute;

typedef struct hd_list {
    size_t count;
    int64_t items[];
} hd_list;

typedef union hd_value {
    int64_t integer;
    double number;
    const hd_list *list;
} hd_value;

/* A value as the user gave it, before it is checked against its attribute. */
typedef struct hd_given {
    enum { HD_GIVEN_FLAG, HD_GIVEN_NUMBER, HD_GIVEN_TEXT, HD_GIVEN_LIST, HD_GIVEN_OTHER } kind;
    double number; /* a flag is 0 or 1 */
    const char *text;
    const double *items;
    size_t count;
} hd_given;

hd_value hd_attribute_default(const hd_attribute *attribute);

bool hd_attribute_parse(const hd_attribute *attribute, const hd_given *given, hd_arena *arena,
                        hd_value *value, hd_error *error);

#endif
