#include "report/forecast.h"

/* Graphviz reads backslashes and character entities within a label. */
static void print_escaped(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            (void)fputc('\\', file);
        (void)fputc(*text, file);
        if (*text == '&')
            (void)fputs("amp;", file);
    }
}

static bool is_drawn(const hd_graph *graph, uint32_t index)
{
    return !hd_result(graph, &graph->kernels.items[index], 0)->constant;
}

static void print_kernel(FILE *file, const hd_graph *graph, uint32_t index)
{
    const hd_kernel *kernel = &graph->kernels.items[index];
    (void)fprintf(file, "  k%u [label=\"", index);
    print_escaped(file, kernel->id ? kernel->id : "");
    (void)fputs("\\n", file);
    print_escaped(file, kernel->signature->name);
    for (uint32_t i = 0; i < hd_result_count(kernel->signature); i++)
        (void)fprintf(file, " %s", hd_shape_text(&hd_result(graph, kernel, i)->shape).text);
    (void)fprintf(file, "\"%s];\n", kernel->source ? ", shape=ellipse" : "");
    for (uint32_t i = 0; i < hd_dependency_count(kernel); i++)
        if (is_drawn(graph, hd_dependency(graph, kernel, i)))
            (void)fprintf(file, "  k%u -> k%u%s;\n", hd_dependency(graph, kernel, i), index,
                          i < kernel->input_count ? "" : " [style=dashed]");
}

void hd_print_dot(FILE *file, const hd_graph *graph)
{
    (void)fputs("digraph job {\n  node [shape=box, fontname=\"sans-serif\"];\n", file);
    for (uint32_t index = 0; index < graph->kernels.count; index++)
        if (is_drawn(graph, index))
            print_kernel(file, graph, index);
    for (size_t i = 0; i < graph->outputs.count; i++)
        (void)fprintf(file, "  k%u [peripheries=2];\n",
                      graph->arrays.items[graph->outputs.items[i].array].kernel);
    (void)fputs("}\n", file);
}
