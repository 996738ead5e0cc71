/* cc hello.c $(pkg-config --cflags --libs heddle) */
#include <heddle.h>
#include <stdio.h>

int main(void)
{
    double a[2][2] = {{4, 1}, {1, 3}}, b[2] = {6, 7}, x[2];
    heddle *context = heddle_create();
    heddle_graph *graph = heddle_graph_create(context);
    const heddle_array in[] = {heddle_input(graph, "A", a, HEDDLE_F64, 2, (int64_t[]){2, 2}),
                               heddle_input(graph, "b", b, HEDDLE_F64, 1, (int64_t[]){2})};
    const heddle_array solution = heddle_kernel(graph, "x", "solve", 2, in);
    heddle_set_text(graph, solution, "assume", "spd");
    heddle_output(graph, solution, x, sizeof x);

    const heddle_status status = heddle_run(graph);
    if (status != HEDDLE_OK)
        fprintf(stderr, "%s\n", heddle_error(context));
    else if (heddle_rank(context) == 0)
        printf("x = (%g, %g)\n", x[0], x[1]);
    heddle_graph_destroy(graph);
    heddle_destroy(context);
    return (int)status;
}
