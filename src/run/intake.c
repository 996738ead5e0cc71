/* Commands become tasks, with the dependencies that their slots imply; finished tasks end here. */
#include <stdlib.h>
#include <string.h>

#include "run/worker.h"

/* A replay has all its commands at hand, and takes in this many for each thread at a time. */
enum { REPLAY_WINDOW = 256 };
enum { SERIAL_BITS = 58, RELEASE_BATCH = 64 };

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
    hd_crew *crew = worker->crew;
    hd_claim_line(buffer);
    hd_forget(crew->machine, &buffer->block);
    if (buffer->reserved > sizeof buffer->small && !buffer->borrowed)
        hd_pool_give(crew->machine->pool, buffer->block.host, buffer->block.bytes, buffer->numa);
    worker->intake.reserved -= buffer->reserved;
    buffer->next_free = crew->free_buffers;
    crew->free_buffers = buffer;
}

void hd_free_slot(hd_worker *worker, uint32_t slot)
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
    hd_crew *crew = worker->crew;
    if ((command->slot == intake->slots.count && !hd_vector_push(&intake->slots, NULL)) ||
        (!crew->free_buffers && !hd_stock_buffers(crew)))
        return false;
    hd_buffer *buffer = intake->slots.items[command->slot] = crew->free_buffers;
    crew->free_buffers = buffer->next_free;
    buffer->reserved = bytes_to_reserve(worker, command);
    buffer->kept = command->kind == HD_KEEP;
    buffer->block = (hd_block){.bytes = buffer->reserved};
    buffer->borrowed = buffer->spoiled = false;
    intake->reserved += buffer->reserved;
    add_use(buffer, HD_READER_USE);
    return true;
}

static hd_task *new_task(hd_worker *worker, uint32_t kind, uint32_t priority, uint32_t reads,
                         uint32_t writes)
{
    hd_crew *crew = worker->crew;
    if (!crew->free_tasks && !hd_stock_tasks(crew))
        return NULL;
    hd_task *task = crew->free_tasks;
    task->operands = reads + writes <= HD_INLINE_OPERANDS
                         ? task->own_operands
                         : malloc(((size_t)reads + writes) * sizeof *task->operands);
    if (!task->operands)
        return NULL;
    crew->free_tasks = task->next;
    worker->intake.outstanding++;
    atomic_store_explicit(&task->waiting, NULL, memory_order_relaxed);
    atomic_store_explicit(&task->unmet, reads + writes + 1, memory_order_relaxed);
    const uint64_t rank = (HD_CRITICAL - worker->priority) * HD_PRIORITIES + HD_CRITICAL - priority;
    task->order = rank << SERIAL_BITS | crew->serial++;
    task->worker = worker;
    task->kind = (uint8_t)kind;
    hd_task_set_offloaded(task, false);
    task->is_booked = false;
    hd_task_enter(task, HD_TASK_WAITING);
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
            hd_free_slot(worker, slot);
    }
    return met;
}

static bool is_left_from_before(const hd_worker *worker, uint32_t slot)
{
    return worker->replays && worker->intake.slots.items[slot & ~HD_LAST_USE]->kept;
}

static bool take_launch(hd_worker *worker, const hd_launch_command *command)
{
    hd_intake *intake = &worker->intake;
    if (!hd_vector_reserve(&intake->completions, intake->outstanding + 1))
        return false;
    if (command->write_count && is_left_from_before(worker, command->slots[command->read_count]))
        return hd_vector_push(&intake->completions, (hd_completion){command->ticket, command->stage,
                                                                    .outcome = HD_REUSED});
    hd_task *task =
        new_task(worker, HD_LAUNCH, command->priority, command->read_count, command->write_count);
    if (!task)
        return false;
    task->launch.ticket = command->ticket;
    task->launch.stage = command->stage;
    task->launch.chain = command->chain;
    task->launch.step = command->step;
    const uint32_t met = attach(worker, task, command->slots);
    const bool ok = !hd_gpus_of(worker->crew->machine) || hd_task_offload(task);
    hd_task_release(task, met, &worker->crew->released);
    return ok;
}

static bool take_transfer(hd_worker *worker, const hd_slot_command *command)
{
    if (command->kind != HD_SIGNAL && is_left_from_before(worker, command->slot))
        return true;
    const bool receives = command->kind == HD_RECEIVE;
    /* Another node waits for it, so it goes first where it needs a thread. */
    hd_task *task = new_task(worker, command->kind, HD_CRITICAL, !receives, receives);
    if (!task)
        return false;
    task->transfer.peer = command->subject;
    task->transfer.is_parcel =
        hd_is_parcel(command->kind, worker->intake.slots.items[command->slot]);
    task->transfer.serial =
        worker->intake.peers[command->subject].serials[task->transfer.is_parcel][receives]++;
    const uint32_t met = attach(worker, task, &command->slot);
    if (receives)
        hd_start_receive(task);
    else
        hd_task_release(task, met, &worker->crew->released);
    return true;
}

/* The words of the next command, or 0 where it has not arrived whole or must wait for room. */
static size_t next_command_words(const hd_worker *worker)
{
    const hd_intake *intake = &worker->intake;
    const size_t left = intake->commands.count - intake->cursor;
    if (left < HD_WORDS(hd_slot_command) ||
        (worker->replays && intake->outstanding >= (size_t)REPLAY_WINDOW * worker->crew->threads))
        return 0;
    const uint32_t *words = &intake->commands.items[intake->cursor];
    if (words[0] == HD_RESERVE && intake->outstanding > 0 &&
        intake->reserved + bytes_to_reserve(worker, (const hd_slot_command *)words) >
            intake->budget)
        return 0;
    if (words[0] == HD_LAUNCH && left < HD_WORDS(hd_launch_command))
        return 0;
    return left >= hd_command_words(words) ? hd_command_words(words) : 0;
}

static bool take_command(hd_worker *worker, const uint32_t *words)
{
    const hd_slot_command *command = (const hd_slot_command *)words;
    switch (words[0]) {
    case HD_LAUNCH:
        return take_launch(worker, (const hd_launch_command *)words);
    case HD_KEEP:
        return worker->replays || reserve(worker, command);
    case HD_RESERVE:
        return reserve(worker, command);
    case HD_FREE:
        hd_free_slot(worker, command->slot);
        return true;
    default:
        return take_transfer(worker, command);
    }
}

bool hd_take_in(hd_worker *worker)
{
    hd_intake *intake = &worker->intake;
    size_t taken = 0;
    for (size_t count = 0; (count = next_command_words(worker)) > 0;) {
        intake->cursor += count;
        if (!take_command(worker, &intake->commands.items[intake->cursor - count]))
            hd_worker_starve(worker);
        if (++taken % RELEASE_BATCH == 0)
            hd_queue_released(worker->crew);
    }
    hd_queue_released(worker->crew);
    if (taken && !worker->records && intake->cursor * 2 >= intake->commands.count) {
        intake->commands.count -= intake->cursor;
        memmove(intake->commands.items, intake->commands.items + intake->cursor,
                intake->commands.count * sizeof(uint32_t));
        intake->cursor = 0;
    }
    return taken > 0;
}

static void retire_task(hd_crew *crew, hd_task *task)
{
    hd_worker *worker = task->worker;
    hd_intake *intake = &worker->intake;
    const bool offloaded = hd_task_is_offloaded(task);
    if (offloaded)
        hd_note_warps(task);
    if (task->kind == HD_LAUNCH)
        intake->completions.items[intake->completions.count++] =
            (hd_completion){.ticket = task->launch.ticket,
                            .stage = task->launch.stage,
                            .chain = task->launch.chain,
                            .lane = task->lane,
                            .on_gpu = offloaded,
                            .stream = offloaded ? task->offload->work.stream & 127U : 0,
                            .outcome = task->outcome,
                            .start_s = task->start_s - worker->epoch_s,
                            .end_s = task->end_s - worker->epoch_s};
    for (uint32_t i = 0; i < task->read_count + task->write_count; i++) {
        hd_buffer *buffer = task->operands[i].buffer;
        if (buffer->writer == task)
            buffer->writer = NULL;
        drop_use(worker, buffer, i < task->read_count ? HD_READER_USE : HD_WRITER_USE);
    }
    if (task->operands != task->own_operands)
        free(task->operands);
    task->next = crew->free_tasks;
    crew->free_tasks = task;
    intake->outstanding--;
}

bool hd_retire(hd_crew *crew)
{
    bool any = false;
    for (uint32_t lane = 0; lane <= crew->threads; lane++)
        for (hd_task *task = hd_task_stack_drain(&crew->lanes[lane].done); task; any = true) {
            hd_task *next = task->next;
            retire_task(crew, task);
            task = next;
        }
    return any;
}
