#include "report/occupancy.h"

void hd_json_occupancy(hd_json *json, const hd_occupancy *occupancy)
{
    if (!occupancy)
        return;
    hd_json_open(json, "occupancy", '{');
    hd_json_text(json, "source", occupancy->measured ? "measured" : "modelled");
    hd_json_count(json, "warps", occupancy->warps);
    hd_json_count(json, "active_warps", occupancy->active_warps);
    hd_json_count(json, "stalled_warps", occupancy->stalled_warps);
    hd_json_number(json, "warp_utilization", occupancy->warp_utilization);
    hd_json_number(json, "occupancy", occupancy->occupancy);
    hd_json_close(json, '}');
}
