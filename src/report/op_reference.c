#include "report/op_reference.h"

#include <math.h>

static hd_text values_of(const hd_attribute *attribute)
{
    static const char *const kinds[] = {[HD_FLAG] = "true|false",
                                        [HD_INTEGER] = "integer",
                                        [HD_NUMBER] = "number",
                                        [HD_CHOICE] = "",
                                        [HD_SIZE] = "size",
                                        [HD_TEXT] = "string",
                                        [HD_TEXTS] = "list of strings",
                                        [HD_PATH] = "path",
                                        [HD_LIST] = "list"};
    hd_text text = {""};
    hd_text_add(&text, "%s", kinds[attribute->kind]);
    for (size_t i = 0; attribute->kind == HD_CHOICE && attribute->choices[i]; i++)
        hd_text_add(&text, "%s%s", i ? "|" : "", attribute->choices[i]);
    if (attribute->required)
        hd_text_add(&text, ", required");
    else if (attribute->kind == HD_FLAG)
        hd_text_add(&text, ", default %s", attribute->fallback != 0 ? "true" : "false");
    else if (attribute->kind == HD_CHOICE)
        hd_text_add(&text, ", default %s", attribute->choices[(int)attribute->fallback]);
    else if (attribute->kind != HD_LIST && !hd_attribute_is_text(attribute) &&
             !isnan(attribute->fallback))
        hd_text_add(&text, ", default %g", attribute->fallback);
    return text;
}

static void print_reach(FILE *file, const hd_op *op)
{
    (void)fprintf(file, "    devices: %s; dtypes: %s\n",
                  op->only_on ? hd_device_names[op->only_on] : "cpu, gpu",
                  op->takes_narrow ? "f64, f32, f16, bf16, f8e4m3"
                                   : "f64, f32 (narrower ones as f32)");
}

static void print_op(FILE *file, const hd_op *entry)
{
    const hd_signature *op = &entry->signature;
    (void)fprintf(file, "%s(%s)\n    %s\n", op->name, op->inputs ? op->inputs : "", op->help);
    print_reach(file, entry);
    for (uint32_t i = 0; op->result_names && op->result_names[i]; i++)
        (void)fprintf(file, "%s .%s%s", i ? "" : "    results:", op->result_names[i],
                      op->result_names[i + 1] ? "" : "\n");
    for (const hd_attribute *a = op->attributes; a < op->attributes + op->attribute_count; a++)
        (void)fprintf(file, "    %s (%s): %s\n", a->name, values_of(a).text, a->help);
}

void hd_print_ops(FILE *file, const void *subject)
{
    const hd_op_choice *choice = subject;
    if (choice->op)
        print_op(file, choice->op);
    for (size_t i = 0; !choice->op && hd_op_at(choice->registry, i); i++) {
        if (i > 0)
            (void)fputc('\n', file);
        print_op(file, hd_op_at(choice->registry, i));
    }
}
