/* A worker's record of one launch, send or receive. */
#ifndef HD_RUN_TASK_H
#define HD_RUN_TASK_H

#include "base/spin.h"
#include "plan/commands.h"
#include "run/buffer.h"

typedef struct hd_task hd_task;

/* One tile of a task. While its writer is unfinished, it is also a link in that writer's list. */
typedef struct hd_operand {
    hd_buffer *buffer;
    hd_task *task;
    struct hd_operand *next_waiting;
} hd_operand;

enum { HD_INLINE_OPERANDS = 4 };

typedef enum hd_task_phase { HD_TASK_OVER, HD_TASK_WAITING, HD_TASK_RUNNING } hd_task_phase;

struct hd_task {
    _Alignas(HD_CACHE_LINE) _Atomic(hd_operand *) waiting; /* those that wait for this task */
    atomic_uint unmet;     /* writers it waits for; in a transfer under way, the pieces left */
    uint8_t kind;          /* an hd_command_kind */
    atomic_bool offloaded; /* it runs on a GPU; until it is ready, that it may */
    uint8_t outcome;       /* an hd_outcome */
    atomic_uchar phase;    /* an hd_task_phase */
    uint64_t order;        /* lower goes first: priority, then place in the stream */
    hd_task *next;
    hd_operand *operands; /* the reads, then the writes */
    uint32_t read_count, write_count;
    struct hd_worker *worker;

    double start_s, end_s;
    uint16_t lane;  /* the thread or the GPU that ran it */
    bool is_booked; /* the crossover policy has given it to the CPU */
    union {
        struct {
            uint32_t ticket, stage, chain, step;
        } launch;
        struct {
            uint32_t peer;
            bool is_parcel;
            uint64_t serial;
        } transfer;
    };
    struct hd_dispatch *offload; /* kept for the record's next use */
    hd_operand own_operands[HD_INLINE_OPERANDS];
};

static inline void hd_task_enter(hd_task *task, hd_task_phase phase)
{
    /* Relaxed: only a roll call reads it, and nothing depends on that. */
    atomic_store_explicit(&task->phase, (unsigned char)phase, memory_order_relaxed);
}

/* Relaxed, since only the figures look while another thread has the task. */
static inline bool hd_task_is_offloaded(const hd_task *task)
{
    return atomic_load_explicit(&task->offloaded, memory_order_relaxed);
}

static inline void hd_task_set_offloaded(hd_task *task, bool offloaded)
{
    atomic_store_explicit(&task->offloaded, offloaded, memory_order_relaxed);
}

/* A record is often in another core's cache. Asked for together, its lines take the time of one. */
static inline void hd_task_claim(const hd_task *task)
{
    for (size_t at = 0; at < sizeof *task; at += HD_CACHE_LINE)
        hd_claim_line((const char *)task + at);
}

/* A stack that any thread pushes onto, and that the pump empties at once. */
typedef _Atomic(hd_task *) hd_task_stack;

static inline void hd_task_stack_push(hd_task_stack *stack, hd_task *task)
{
    task->next = atomic_load_explicit(stack, memory_order_relaxed);
    /* Release: the pump sees all that was done to the task and its tiles. */
    while (!atomic_compare_exchange_weak_explicit(stack, &task->next, task, memory_order_release,
                                                  memory_order_relaxed))
        ;
}

/* Oldest first. */
static inline hd_task *hd_task_stack_drain(hd_task_stack *stack)
{
    if (!atomic_load_explicit(stack, memory_order_relaxed))
        return NULL;
    hd_task *oldest = NULL;
    for (hd_task *task = atomic_exchange_explicit(stack, NULL, memory_order_acquire); task;) {
        hd_task_claim(task);
        hd_task *next = task->next;
        task->next = oldest;
        oldest = task;
        task = next;
    }
    return oldest;
}

#endif
