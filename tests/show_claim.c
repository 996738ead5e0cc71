/* Prints the CPUs that this process claims, for binding.sh. */
#include <stdio.h>

#include "topo/cpus.h"

int main(void)
{
    static hd_claim claim;
    hd_topology *topology = NULL;
    hd_error error;
    const bool claimed =
        hd_topology_load(&topology, &error) && hd_topology_claim(topology, &claim, &error);
    hd_topology_destroy(topology);
    if (!claimed) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const char *separator = "";
    for (int32_t cpu = 0; cpu < HD_MAX_CPUS; cpu++)
        if (hd_cpus_has(claim.cpus, cpu)) {
            printf("%s%d", separator, cpu);
            separator = ",";
        }
    printf("\n");
    return 0;
}
