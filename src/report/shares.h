/* What each rank uses of the machine. */
#ifndef HD_REPORT_SHARES_H
#define HD_REPORT_SHARES_H

#include "report/json.h"
#include "run/topology.h"

/* Each takes an hd_machine that is shared out. */
void hd_print_shares(FILE *file, const void *machine);
void hd_print_shares_json(FILE *file, const void *machine);

/* The members of one rank's object. */
void hd_json_share(hd_json *json, uint32_t rank, const hd_share *share);

#endif
