#include "run/notes.h"

#include "base/clock.h"
#include "run/clocks.h"
#include "run/worker.h"

/* Memory is noted ever more rarely, so a run of hours has about a thousand samples. */
#define FINEST_SAMPLE_SECONDS 100e-6
enum { SAMPLES_SO_FAR = 64 };

static double threads_spent(const hd_crew *crew, hd_activity activity, double now)
{
    double seconds = 0;
    for (uint32_t thread = 0; thread < crew->threads; thread++)
        seconds += hd_timesheet_read(&crew->lanes[thread].timesheet, activity, now);
    return seconds;
}

void hd_notes_begin(hd_worker *worker, double epoch_s, bool traces)
{
    hd_machine *machine = worker->crew->machine;
    struct {
        double epoch_s, now;
        uint64_t traces;
    } root = {epoch_s, hd_now(), traces};
    hd_machine_broadcast(machine, &root, sizeof root);
    /* Without a timeline, it is enough for the clocks to agree to within a message. */
    const double rough_offset_s = machine->rank == 0 ? 0 : hd_now() - root.now;
    const double offset_s = root.traces ? hd_clock_offset(machine) : rough_offset_s;
    const double now = hd_now();
    worker->intake.completions.count = 0; /* notes that came too late for the run before */
    worker->epoch_s = root.epoch_s + offset_s;
    worker->notes =
        (hd_notes){.traces = root.traces,
                   .figures = {.setup_s = now - worker->epoch_s,
                               .working_s = -threads_spent(worker->crew, HD_WORKING, now),
                               .awaiting_s = -threads_spent(worker->crew, HD_AWAITING_DATA, now)},
                   .clock_offset_s = offset_s,
                   .roll_due_s = now - worker->epoch_s + HD_ROLL_CALL_SECONDS};
    if (!machine->under_way) {
        hd_pool_take_peak(machine->pool);
        atomic_store_explicit(&worker->crew->peak_bytes, 0, memory_order_relaxed);
    }
}

void hd_notes_end(hd_worker *worker, double finished_s)
{
    hd_crew *crew = worker->crew;
    hd_worker_figures *figures = &worker->notes.figures;
    const uint64_t earlier = atomic_load_explicit(&crew->peak_bytes, memory_order_relaxed);
    figures->last_bytes = hd_pool_take_peak(crew->machine->pool);
    figures->peak_bytes = HD_MAX(earlier, figures->last_bytes);
    figures->sent_bytes = worker->intake.sent_bytes;
    figures->working_s += threads_spent(crew, HD_WORKING, finished_s);
    figures->awaiting_s += threads_spent(crew, HD_AWAITING_DATA, finished_s);
    if (worker->notes.traces)
        figures->drift = (hd_clock_offset(crew->machine) - worker->notes.clock_offset_s) /
                         (hd_now() - worker->epoch_s);
}

/* A note that finds no memory is left out. The room for unfinished launches stays theirs. */
static void add_note(hd_worker *worker, hd_completion note)
{
    hd_intake *intake = &worker->intake;
    note.ticket = HD_NONE;
    if (hd_vector_reserve(&intake->completions, intake->outstanding + 1))
        intake->completions.items[intake->completions.count++] = note;
}

static void note_memory(hd_worker *worker, double now_s)
{
    hd_crew *crew = worker->crew;
    const uint64_t bytes = hd_pool_take_peak(crew->machine->pool);
    if (bytes > atomic_load_explicit(&crew->peak_bytes, memory_order_relaxed))
        atomic_store_explicit(&crew->peak_bytes, bytes, memory_order_relaxed);
    add_note(worker,
             (hd_completion){.outcome = HD_NOTE_MEMORY, .bytes = (float)bytes, .end_s = now_s});
    worker->notes.memory_due_s = now_s + HD_MAX(FINEST_SAMPLE_SECONDS, now_s / SAMPLES_SO_FAR);
}

static void note_roll(hd_worker *worker)
{
    hd_roll roll;
    hd_call_roll(worker, &roll);
    add_note(worker, (hd_completion){.outcome = HD_NOTE_ROLL_CALL, .end_s = roll.called_s});
    for (uint32_t i = 0; i < roll.count; i++)
        add_note(worker, roll.notes[i]);
    worker->notes.roll_due_s = roll.called_s + HD_ROLL_CALL_SECONDS;
}

void hd_notes_take(hd_worker *worker)
{
    const hd_intake *intake = &worker->intake;
    if (intake->completions.count > 0) {
        const double end_s = intake->completions.items[intake->completions.count - 1].end_s;
        if (end_s > worker->notes.memory_due_s) {
            note_memory(worker, end_s);
            worker->notes.roll_due_s = end_s + HD_ROLL_CALL_SECONDS;
        }
    } else if (worker->crew->machine->rank > 0 &&
               hd_now() - worker->epoch_s > worker->notes.roll_due_s) {
        note_roll(worker);
    }
}

void hd_note_warps(const hd_task *task)
{
    const hd_warps *warps = &task->offload->work.warps;
    if (warps->count > 0 && warps->count <= UINT32_MAX && task->outcome == HD_RAN)
        add_note(task->worker, (hd_completion){.outcome = HD_NOTE_WARPS,
                                               .stage = task->launch.stage,
                                               .chain = (uint32_t)warps->count,
                                               .lane = task->lane,
                                               .on_gpu = warps->measured,
                                               .stream = warps->per_sm & 127U,
                                               .start_s = task->start_s - task->worker->epoch_s,
                                               .end_s = task->end_s - task->worker->epoch_s});
}

void hd_note_send_started(hd_task *task)
{
    hd_notes *notes = &task->worker->notes;
    task->start_s = hd_now();
    if (notes->sends_under_way++ == 0)
        notes->sending_since_s = task->start_s;
}

void hd_note_send_ended(const hd_task *task)
{
    hd_worker *worker = task->worker;
    const double now = hd_now();
    if (--worker->notes.sends_under_way == 0)
        worker->notes.figures.sending_s += now - worker->notes.sending_since_s;
    if (worker->notes.traces)
        add_note(worker, (hd_completion){.outcome = HD_NOTE_SENT,
                                         .stage = task->transfer.peer,
                                         .bytes = (float)task->operands[0].buffer->block.bytes,
                                         .start_s = task->start_s - worker->epoch_s,
                                         .end_s = now - worker->epoch_s});
}

static hd_task_phase phase_of(const hd_task *task)
{
    return atomic_load_explicit(&task->phase, memory_order_relaxed);
}

static hd_completion state_of(const hd_task *task)
{
    hd_completion note = {.stage = task->launch.stage, .lane = 1, .outcome = HD_NOTE_AWAITS_TURN};
    if (phase_of(task) == HD_TASK_RUNNING)
        note.outcome = hd_task_is_offloaded(task) ? HD_NOTE_ON_GPU : HD_NOTE_ON_CPU;
    for (uint32_t i = 0; note.outcome == HD_NOTE_AWAITS_TURN && i < task->read_count; i++) {
        const hd_task *writer = task->operands[i].buffer->writer;
        if (!writer || phase_of(writer) == HD_TASK_OVER)
            continue;
        const bool is_launch = writer->kind == HD_LAUNCH;
        note.outcome = is_launch ? HD_NOTE_AWAITS_STAGE : HD_NOTE_AWAITS_RANK;
        note.chain = is_launch ? writer->launch.stage : writer->transfer.peer;
    }
    return note;
}

static void enrol(hd_roll *roll, hd_completion state)
{
    for (hd_completion *note = roll->notes; note < roll->notes + roll->count; note++)
        if (note->outcome == state.outcome && note->stage == state.stage &&
            note->chain == state.chain && note->lane < UINT16_MAX) {
            note->lane++;
            return;
        }
    if (roll->count < HD_ROLL_LENGTH)
        roll->notes[roll->count++] = state;
}

void hd_call_roll(const hd_worker *worker, hd_roll *roll)
{
    const hd_crew *crew = worker->crew;
    *roll = (hd_roll){.called_s = hd_now() - worker->epoch_s};
    /* The running ones first, in case there is no room for all. */
    static const hd_task_phase phases[] = {HD_TASK_RUNNING, HD_TASK_WAITING};
    for (size_t phase = 0; phase < HD_COUNT(phases); phase++)
        for (size_t i = 0; i < crew->task_slabs.count * HD_RECORDS_PER_SLAB; i++) {
            const hd_task *task =
                &crew->task_slabs.items[i / HD_RECORDS_PER_SLAB][i % HD_RECORDS_PER_SLAB];
            if (phase_of(task) == phases[phase] && task->worker == worker &&
                task->kind == HD_LAUNCH)
                enrol(roll, state_of(task));
        }
}
