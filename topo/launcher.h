/* Whether a rank's binding is the user's wish, or only Open MPI's default. */
#ifndef HD_TOPO_LAUNCHER_H
#define HD_TOPO_LAUNCHER_H

#include "topo/cpus.h"

typedef enum hd_binding_origin {
    HD_BINDING_CHOSEN, /* by the user, by Slurm, or by no one */
    HD_BINDING_DEFAULT,
    HD_BINDING_UNKNOWN /* by Open MPI 5, on a host where mpirun's options cannot be seen */
} hd_binding_origin;

/* Unless the binding is CHOSEN, `launcher` gets the CPUs of mpirun or of its daemon. */
hd_binding_origin hd_binding_find_origin(const hd_cpus bound, hd_cpus launcher);

#endif
