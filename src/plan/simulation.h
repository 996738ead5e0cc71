/* The state of a simulation, shared by its parts. */
#ifndef HD_PLAN_SIMULATION_H
#define HD_PLAN_SIMULATION_H

#include "base/heap.h"
#include "plan/simulate.h"

/* Records refer to one another by index, since their vectors move. A free one's `next` is the
 * next free one. */

typedef struct hd_sim_tile {
    uint64_t bytes;
    double path_s; /* the longest chain of launches that leads to it */
    uint32_t uses, writer;
    uint32_t next;
    bool has_memory, on_gpu;
} hd_sim_tile;

typedef struct hd_sim_operand {
    uint32_t tile, task;
    uint32_t next; /* of the same task */
    uint32_t next_waiting;
    bool is_written, is_donor;
} hd_sim_operand;

typedef struct hd_sim_task {
    uint64_t order;
    double issued_s; /* when its command reaches the node */
    double cpu_s, gpu_s, least_s, start_s, path_s;
    uint32_t kind, node, unmet;
    uint32_t operands, waiting; /* lists of operands */
    uint32_t ticket, stage, width;
    uint32_t partner; /* a send's receive */
    uint32_t next;
    hd_warps warps;
    bool wants_gpu, on_gpu;
} hd_sim_task;

typedef struct hd_sim_entry {
    double key; /* an event's time; 0 for a ready task */
    uint64_t order;
    uint32_t task;
    enum { HD_SIM_ISSUED, HD_SIM_ENDED } what;
} hd_sim_entry;

typedef HD_VECTOR(hd_sim_entry) hd_sim_heap;

/* Tasks that wait for their other half: all sends, or all receives. */
typedef struct hd_sim_pairing {
    uint32_t first, last;
} hd_sim_pairing;

typedef struct hd_sim_node {
    const hd_node_group *group;
    HD_VECTOR(uint32_t) slots;
    hd_sim_heap ready, gpu_ready;
    hd_sim_pairing *from; /* for each peer; made on first use */
    uint32_t free_cores, free_gpus;
    uint64_t bytes;
    double sending_until_s, receiving_until_s;
    double gpu_backlog_s;
    double chores_s; /* copying and fresh memory, which delay its next launch */
    bool is_touched;
} hd_sim_node;

typedef struct hd_simulation {
    const hd_program *program;
    const hd_cluster_model *model;
    const hd_onlooker *onlooker;
    hd_forecast *forecast;
    hd_planner *planner;
    hd_launch launch;
    bool out_of_memory;

    double now_s, planner_free_s;
    double capacity; /* of all cores and GPUs, in flops per second */
    uint64_t serial;
    uint32_t idle_cores;
    hd_sim_node *nodes;
    HD_VECTOR(uint32_t) touched; /* nodes that may be able to start something */
    hd_sim_heap events;

    HD_VECTOR(hd_sim_tile) tiles;
    HD_VECTOR(hd_sim_operand) operands;
    HD_VECTOR(hd_sim_task) tasks;
    uint32_t free_tile, free_operand, free_task;
} hd_simulation;

static inline bool hd_sim_is_sooner(hd_sim_entry a, hd_sim_entry b)
{
    return a.key != b.key ? a.key < b.key : a.order < b.order;
}

HD_DEFINE_HEAP(hd_sim, hd_sim_entry, hd_sim_is_sooner)

/* simulated_intake.c */

/* Turns the node's new commands into tasks. False when out of memory. */
bool hd_sim_take_in(hd_simulation *sim, uint32_t node);
/* Releases the task's dependents and its tiles. */
void hd_sim_retire(hd_simulation *sim, uint32_t number);
void hd_sim_provide(hd_simulation *sim, uint32_t node, hd_sim_tile *tile);

/* simulated_cost.c */

double hd_sim_capacity(const hd_cluster_model *model);
/* Fills in the task's times from sim->launch, and adds to the bound on total work. */
void hd_sim_cost(hd_simulation *sim, hd_sim_task *task);

/* simulate.c */

/* Meets one of the task's dependencies. */
void hd_sim_release(hd_simulation *sim, uint32_t number);

#endif
