/* What rank 0 says when nothing has finished for an unusually long time. */
#include "report/report.h"
#include "run/coordinator.h"

enum { MOST_LINES = 40, MOST_LINES_FOR_WAITS = 6 };

/* A rank that has missed several roll calls is stopped, cut off or stuck in MPI. */
#define SILENCE_SECONDS (6 * HD_ROLL_CALL_SECONDS)

static hd_text stage_text(const hd_program *program, uint32_t stage)
{
    return hd_kernel_text(program->graph, program->stages.items[stage].kernel);
}

static bool is_running(const hd_completion *note)
{
    return note->outcome == HD_NOTE_ON_CPU || note->outcome == HD_NOTE_ON_GPU;
}

static void print_note(FILE *file, const hd_program *program, const hd_completion *note)
{
    (void)fprintf(file, "    %s: %u launch%s of %s", is_running(note) ? "running" : "waiting",
                  note->lane, hd_plural(note->lane, "es"), stage_text(program, note->stage).text);
    if (is_running(note))
        (void)fprintf(file, ", on the %s\n", note->outcome == HD_NOTE_ON_GPU ? "GPU" : "CPU");
    else if (note->outcome == HD_NOTE_AWAITS_STAGE)
        (void)fprintf(file, ", for %s\n", stage_text(program, note->chain).text);
    else if (note->outcome == HD_NOTE_AWAITS_RANK)
        (void)fprintf(file, ", for a tile from rank %u\n", note->chain);
    else
        (void)fputs(", for a free core or an earlier step\n", file);
}

/* Gives the number of lines. */
static uint32_t print_roll(FILE *file, const hd_program *program, const hd_roll *roll)
{
    uint32_t lines = 0;
    for (uint32_t waits = 0; lines < roll->count && waits < MOST_LINES_FOR_WAITS; lines++) {
        print_note(file, program, &roll->notes[lines]);
        waits += !is_running(&roll->notes[lines]);
    }
    if (lines < roll->count || roll->count == HD_ROLL_LENGTH)
        (void)fputs("    and more\n", file);
    return lines;
}

typedef enum rank_state { SILENT, RUNNING, WAITING, EMPTY } rank_state;

static rank_state state_of(const hd_roll *roll, double now_s)
{
    if (now_s - roll->called_s > SILENCE_SECONDS)
        return SILENT;
    return roll->count == 0 ? EMPTY : (is_running(roll->notes) ? RUNNING : WAITING);
}

void hd_print_stall(FILE *file, const void *coordinator)
{
    const hd_coordinator *root = coordinator;
    const hd_machine *machine = root->worker->crew->machine;
    hd_roll own;
    hd_call_roll(root->worker, &own);
    (void)fprintf(file, "nothing has finished for %s; the run goes on\n",
                  hd_seconds_text(own.called_s - root->last_end_s).text);
    uint32_t lines = 0;
    uint32_t told = 0;
    /* The likely causes first, since a large cluster does not fit. */
    for (rank_state state = SILENT; state <= EMPTY; state++)
        for (uint32_t rank = 0; rank < machine->size && lines < MOST_LINES; rank++) {
            const hd_roll *roll = rank == 0 ? &own : &root->rolls[rank];
            if (state_of(roll, own.called_s) != state)
                continue;
            (void)fprintf(file, "  rank %u on %s", rank, machine->shares[rank].host);
            if (state == SILENT)
                (void)fprintf(file, " has not reported for %s",
                              hd_seconds_text(own.called_s - roll->called_s).text);
            (void)fputs(state == EMPTY ? " has no launches\n" : (state == SILENT ? "\n" : ":\n"),
                        file);
            lines += 1 + (state == SILENT ? 0 : print_roll(file, root->worker->program, roll));
            told++;
        }
    if (told < machine->size)
        (void)fprintf(file, "  and %u more ranks\n", machine->size - told);
}
