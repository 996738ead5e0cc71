/* Times heddle in the place of pdpotrf: on the same block-cyclic matrix, in place, from building
 * the graph to destroying it. The context is started beforehand, as MPI and the BLACS grid are. */
#include "bench/scalapack.h"
#include "heddle.h"

static double factorise(const peer_trial *trial)
{
    static heddle *context;
    if (!context && (!(context = heddle_create()) || heddle_start(context) != HEDDLE_OK))
        peer_stop(heddle_error(context));
    const peer_part a = peer_make_part(trial, trial->n, peer_spd_element);
    const bool upper = trial->variant == 'U';
    const heddle_layout layout = {a.values, .descriptor = a.descriptor,
                                  .triangle = upper ? HEDDLE_UPPER : HEDDLE_LOWER,
                                  .transposed = upper};
    const double start = peer_start_clock();
    heddle_graph *graph = heddle_graph_create(context);
    const heddle_array input = heddle_input_from(graph, "A", &layout);
    heddle_output_to(graph, heddle_kernel(graph, "L", "cholesky", 1, &input), &layout);
    if (heddle_run(graph) != HEDDLE_OK)
        peer_stop(heddle_error(context));
    heddle_graph_destroy(graph);
    const double seconds = peer_seconds_since(start);
    peer_require_factor(&a, trial->n, trial->variant);
    peer_free_part(&a);
    return seconds;
}

int main(int argc, char **argv)
{
    return peer_main(argc, argv, &(peer_driver){"heddle", "LU", factorise});
}
