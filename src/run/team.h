/* A rank's compute threads, each bound to its core. They sleep between runs. */
#ifndef HD_RUN_TEAM_H
#define HD_RUN_TEAM_H

#include "run/topology.h"

typedef struct hd_team hd_team;

/* The topology and the share must outlive the team. */
bool hd_team_create(const hd_topology *topology, const hd_share *share, hd_team **team,
                    hd_error *error);
void hd_team_destroy(hd_team *team);

/* Has every thread call `work` once, and returns at once. */
void hd_team_start(hd_team *team, void (*work)(void *context, uint32_t thread), void *context);
void hd_team_wait(hd_team *team);

#endif
