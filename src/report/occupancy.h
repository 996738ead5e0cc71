#ifndef HD_REPORT_OCCUPANCY_H
#define HD_REPORT_OCCUPANCY_H

#include "base/occupancy.h"
#include "report/json.h"

/* The member "occupancy", or nothing for NULL. */
void hd_json_occupancy(hd_json *json, const hd_occupancy *occupancy);

#endif
