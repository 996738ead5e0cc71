/* oneTBB's flow graph: building it and running it, or running it again. */
#include <cstring>
#include <deque>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>

#include "base/clock.h"
#include "bench/stencil.h"

namespace flow = oneapi::tbb::flow;

const char *const stencil_settings[] = {"first", nullptr};

double stencil_seconds(const stencil *grid)
{
    static const oneapi::tbb::global_control cores(
        oneapi::tbb::global_control::max_allowed_parallelism, STENCIL_CORES);
    const size_t width = static_cast<size_t>(grid->width);
    const double task_s = grid->task_s;
    double start_s = hd_now();
    flow::graph graph;
    std::deque<flow::continue_node<flow::continue_msg>> nodes;
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->width; column++) {
            nodes.emplace_back(graph,
                               [task_s](const flow::continue_msg &) { stencil_task(task_s); });
            for (int other = stencil_first_neighbour(column);
                 row && other <= stencil_last_neighbour(grid, column); other++)
                flow::make_edge(
                    nodes[static_cast<size_t>(row - 1) * width + static_cast<size_t>(other)],
                    nodes.back());
        }
    const auto run = [&] {
        for (size_t column = 0; column < width; column++)
            nodes[column].try_put(flow::continue_msg());
        graph.wait_for_all();
    };
    if (std::strcmp(grid->setting, "replay") == 0) {
        run();
        start_s = hd_now();
    }
    run();
    return hd_now() - start_s;
}
