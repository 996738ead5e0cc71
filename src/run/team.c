#include "run/team.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct member {
    hd_team *team;
    pthread_t thread;
} member;

struct hd_team {
    const hd_topology *topology;
    const hd_share *share;
    pthread_mutex_t lock;
    pthread_cond_t started, ended;
    void (*work)(void *context, uint32_t thread); /* NULL in a new round: leave */
    void *context;
    uint64_t round;
    size_t count, working;
    member members[];
};

static void *serve(void *argument)
{
    const member *self = argument;
    hd_team *team = self->team;
    const uint32_t index = (uint32_t)(self - team->members);
    hd_topology_bind(team->topology, team->share->cpus[index]);
    pthread_mutex_lock(&team->lock);
    for (uint64_t round = 0;; round++) {
        while (team->round == round)
            pthread_cond_wait(&team->started, &team->lock);
        if (!team->work)
            break;
        pthread_mutex_unlock(&team->lock);
        team->work(team->context, index);
        pthread_mutex_lock(&team->lock);
        if (--team->working == 0)
            pthread_cond_signal(&team->ended);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

bool hd_team_create(const hd_topology *topology, const hd_share *share, hd_team **team,
                    hd_error *error)
{
    hd_team *made = calloc(1, sizeof *made + share->thread_count * sizeof(member));
    if (!made)
        return hd_out_of_memory(error);
    made->topology = topology;
    made->share = share;
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->started, NULL);
    pthread_cond_init(&made->ended, NULL);

    /* Signals from outside belong to the program's own threads. */
    sigset_t outside;
    sigset_t before;
    sigfillset(&outside);
    sigdelset(&outside, SIGSEGV);
    sigdelset(&outside, SIGBUS);
    sigdelset(&outside, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &outside, &before);
    int code = 0;
    while (code == 0 && made->count < share->thread_count) {
        member *next = &made->members[made->count];
        next->team = made;
        code = pthread_create(&next->thread, NULL, serve, next);
        made->count += code == 0;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        hd_team_destroy(made);
        return hd_fail(error, "cannot start %zu threads: %s", share->thread_count, strerror(code));
    }
    *team = made;
    return true;
}

void hd_team_destroy(hd_team *team)
{
    if (!team)
        return;
    hd_team_start(team, NULL, NULL);
    for (size_t i = 0; i < team->count; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_cond_destroy(&team->started);
    pthread_cond_destroy(&team->ended);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

void hd_team_start(hd_team *team, void (*work)(void *context, uint32_t thread), void *context)
{
    pthread_mutex_lock(&team->lock);
    team->work = work;
    team->context = context;
    team->working = team->count;
    team->round++;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->started);
}

void hd_team_wait(hd_team *team)
{
    pthread_mutex_lock(&team->lock);
    while (team->working > 0)
        pthread_cond_wait(&team->ended, &team->lock);
    pthread_mutex_unlock(&team->lock);
}
