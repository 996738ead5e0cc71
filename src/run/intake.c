/* Commands become tasks, with the dependencies that their slots imply; finished tasks end here. */
#include <stdlib.h>
#include <string.h>

#include "run/worker.h"

enum { RECORDS_PER_SLAB = 64, ORDER_BITS = 60 };

static void *new_slab(hd_intake *intake, size_t record_bytes)
{
    void *slab = hd_vector_reserve(&intake->slabs, 1)
                     ? aligned_alloc(HD_CACHE_LINE, RECORDS_PER_SLAB * record_bytes)
                     : NULL;
    if (slab)
        intake->slabs.items[intake->slabs.count++] =
            memset(slab, 0, RECORDS_PER_SLAB * record_bytes);
    return slab;
}

static bool stock_buffers(hd_intake *intake)
{
    hd_buffer *slab = new_slab(intake, sizeof *slab);
    for (size_t i = RECORDS_PER_SLAB; slab && i-- > 0;) {
        slab[i].next_free = intake->free_buffers;
        intake->free_buffers = &slab[i];
    }
    return slab != NULL;
}

/* Whatever can hold every task grows here, so that nothing can fail once a task exists. */
static bool stock_tasks(hd_worker *worker)
{
    hd_intake *intake = &worker->intake;
    if (!hd_vector_reserve(&intake->tasks, RECORDS_PER_SLAB) ||
        !hd_ready_reserve(&worker->ready, intake->tasks.count + RECORDS_PER_SLAB))
        return false;
    hd_task *slab = new_slab(intake, sizeof *slab);
    for (size_t i = RECORDS_PER_SLAB; slab && i-- > 0;) {
        slab[i].next = intake->free_tasks;
        intake->free_tasks = intake->tasks.items[intake->tasks.count++] = &slab[i];
    }
    return slab != NULL;
}

static void add_use(hd_buffer *buffer, uint64_t use)
{
    /* The pump is the only writer, so it needs no locked instruction. Release: a launch that finds
     * itself the last reader sees that the earlier ones are done. */
    atomic_store_explicit(&buffer->uses,
                          atomic_load_explicit(&buffer->uses, memory_order_relaxed) + use,
                          memory_order_release);
}

static void drop_use(hd_worker *worker, hd_buffer *buffer, uint64_t use)
{
    add_use(buffer, -use);
    if (atomic_load_explicit(&buffer->uses, memory_order_relaxed) > 0)
        return;
    hd_forget(worker->machine, &buffer->block);
    if (!hd_buffer_is_small(buffer))
        hd_pool_give(worker->machine->pool, buffer->block.host, buffer->block.bytes, buffer->numa);
    worker->intake.reserved -= buffer->reserved;
    buffer->next_free = worker->intake.free_buffers;
    worker->intake.free_buffers = buffer;
}

static void free_slot(hd_worker *worker, uint32_t slot)
{
    drop_use(worker, worker->intake.slots.items[slot], HD_READER_USE);
    worker->intake.slots.items[slot] = NULL;
}

static uint64_t bytes_to_reserve(const hd_worker *worker, const hd_slot_command *command)
{
    return command->subject == HD_NONE ? 0 : worker->program->tile_bytes.items[command->subject];
}

static bool reserve(hd_worker *worker, const hd_slot_command *command)
{
    hd_intake *intake = &worker->intake;
    if ((command->slot == intake->slots.count && !hd_vector_push(&intake->slots, NULL)) ||
        (!intake->free_buffers && !stock_buffers(intake)))
        return false;
    hd_buffer *buffer = intake->slots.items[command->slot] = intake->free_buffers;
    intake->free_buffers = buffer->next_free;
    buffer->reserved = bytes_to_reserve(worker, command);
    buffer->block = (hd_block){.bytes = buffer->reserved};
    intake->reserved += buffer->reserved;
    add_use(buffer, HD_READER_USE);
    return true;
}

static hd_task *new_task(hd_worker *worker, uint32_t kind, uint32_t priority, uint32_t reads,
                         uint32_t writes)
{
    hd_intake *intake = &worker->intake;
    if ((!intake->free_tasks && !stock_tasks(worker)) ||
        !hd_vector_reserve(&intake->completions, intake->outstanding + 1))
        return NULL;
    hd_task *task = intake->free_tasks;
    task->operands = reads + writes <= HD_INLINE_OPERANDS
                         ? task->own_operands
                         : malloc(((size_t)reads + writes) * sizeof *task->operands);
    if (!task->operands)
        return NULL;
    intake->free_tasks = task->next;
    intake->outstanding++;
    atomic_store_explicit(&task->waiting, NULL, memory_order_relaxed);
    atomic_store_explicit(&task->unmet, reads + writes + 1, memory_order_relaxed);
    task->kind = (uint8_t)kind;
    task->offloaded = task->abandoned = false;
    task->order = (uint64_t)(HD_CRITICAL - priority) << ORDER_BITS | intake->serial++;
    task->read_count = reads;
    task->write_count = writes;
    return task;
}

/* A tile is written only before anything reads it, so all that a task can wait for is the last
 * writer of each of its tiles. Gives how many of those are done, and one for the intake itself. */
static uint32_t attach(hd_worker *worker, hd_task *task, const uint32_t *slots)
{
    uint32_t met = 1;
    for (uint32_t i = 0; i < task->read_count + task->write_count; i++) {
        const uint32_t slot = slots[i] & ~HD_LAST_USE;
        hd_buffer *buffer = worker->intake.slots.items[slot];
        task->operands[i] = (hd_operand){buffer, task, NULL};
        met += !buffer->writer || !hd_task_await(buffer->writer, &task->operands[i]);
        add_use(buffer, i < task->read_count ? HD_READER_USE : HD_WRITER_USE);
        if (i >= task->read_count)
            buffer->writer = task;
        if (slots[i] & HD_LAST_USE)
            free_slot(worker, slot);
    }
    return met;
}

static bool take_launch(hd_worker *worker, const hd_launch_command *command)
{
    hd_task *task =
        new_task(worker, HD_LAUNCH, command->priority, command->read_count, command->write_count);
    if (!task)
        return false;
    task->launch.ticket = command->ticket;
    task->launch.stage = command->stage;
    task->launch.chain = command->chain;
    task->launch.step = command->step;
    const uint32_t met = attach(worker, task, command->slots);
    const bool ok = !worker->machine->gpus || hd_task_offload(worker, task);
    hd_task_release(worker, worker->intake.lane, task, met);
    return ok;
}

static bool take_transfer(hd_worker *worker, const hd_slot_command *command)
{
    const bool receives = command->kind == HD_RECEIVE;
    /* Another node waits for it, so it goes first where it needs a thread. */
    hd_task *task = new_task(worker, command->kind, HD_CRITICAL, !receives, receives);
    if (!task)
        return false;
    task->transfer.peer = command->subject;
    task->transfer.serial = worker->intake.serials[2 * command->subject + receives]++;
    const uint32_t met = attach(worker, task, &command->slot);
    if (receives)
        hd_start_receive(worker, task);
    else
        hd_task_release(worker, worker->intake.lane, task, met);
    return true;
}

/* The words of the next command, or 0 where it has not arrived whole or must wait for memory. */
static size_t next_command_words(const hd_worker *worker)
{
    const hd_intake *intake = &worker->intake;
    const size_t left = intake->commands.count - intake->cursor;
    if (left < HD_WORDS(hd_slot_command))
        return 0;
    const uint32_t *words = &intake->commands.items[intake->cursor];
    if (words[0] == HD_RESERVE && intake->outstanding > 0 &&
        intake->reserved + bytes_to_reserve(worker, (const hd_slot_command *)words) >
            intake->budget)
        return 0;
    if (words[0] != HD_LAUNCH)
        return HD_WORDS(hd_slot_command);
    size_t count = HD_WORDS(hd_launch_command);
    if (left >= count)
        count += (size_t)((const hd_launch_command *)words)->read_count +
                 ((const hd_launch_command *)words)->write_count;
    return left >= count ? count : 0;
}

static bool take_command(hd_worker *worker, const uint32_t *words)
{
    switch (words[0]) {
    case HD_LAUNCH:
        return take_launch(worker, (const hd_launch_command *)words);
    case HD_RESERVE:
        return reserve(worker, (const hd_slot_command *)words);
    case HD_FREE:
        free_slot(worker, ((const hd_slot_command *)words)->slot);
        return true;
    default:
        return take_transfer(worker, (const hd_slot_command *)words);
    }
}

bool hd_take_in(hd_worker *worker)
{
    hd_intake *intake = &worker->intake;
    bool took = false;
    for (size_t count = 0; (count = next_command_words(worker)) > 0; took = true) {
        intake->cursor += count;
        if (!take_command(worker, &intake->commands.items[intake->cursor - count]))
            hd_worker_starve(worker);
    }
    if (took && intake->cursor * 2 >= intake->commands.count) {
        intake->commands.count -= intake->cursor;
        memmove(intake->commands.items, intake->commands.items + intake->cursor,
                intake->commands.count * sizeof(uint32_t));
        intake->cursor = 0;
    }
    return took;
}

static void retire_task(hd_worker *worker, hd_task *task)
{
    hd_intake *intake = &worker->intake;
    if (task->kind == HD_LAUNCH && !task->abandoned)
        intake->completions.items[intake->completions.count++] =
            (hd_completion){task->launch.ticket, task->offloaded, task->start_s - worker->epoch_s,
                            task->end_s - worker->epoch_s};
    for (uint32_t i = 0; i < task->read_count + task->write_count; i++) {
        hd_buffer *buffer = task->operands[i].buffer;
        if (buffer->writer == task)
            buffer->writer = NULL;
        drop_use(worker, buffer, i < task->read_count ? HD_READER_USE : HD_WRITER_USE);
    }
    if (task->operands != task->own_operands)
        free(task->operands);
    task->next = intake->free_tasks;
    intake->free_tasks = task;
    intake->outstanding--;
}

bool hd_retire(hd_worker *worker)
{
    const size_t before = worker->intake.outstanding;
    for (uint32_t lane = 0; lane <= worker->threads; lane++)
        for (hd_task *task = hd_task_stack_drain(&worker->lanes[lane].done); task;) {
            hd_task *next = task->next;
            retire_task(worker, task);
            task = next;
        }
    return worker->intake.outstanding < before;
}

void hd_intake_clear(hd_worker *worker)
{
    hd_intake *intake = &worker->intake;
    /* A failed run leaves tiles whose readers were never planned. */
    for (uint32_t slot = 0; slot < intake->slots.count; slot++)
        if (intake->slots.items[slot])
            free_slot(worker, slot);
    for (size_t i = 0; i < intake->tasks.count; i++)
        if (intake->tasks.items[i]->offload) {
            hd_dispatch_clear(intake->tasks.items[i]->offload);
            free(intake->tasks.items[i]->offload);
        }
    for (size_t i = 0; i < intake->slabs.count; i++)
        free(intake->slabs.items[i]);
    free(intake->commands.items);
    free(intake->slots.items);
    free(intake->slabs.items);
    free(intake->tasks.items);
    free(intake->serials);
    free(intake->completions.items);
}
