#include "report/report.h"

hd_totals hd_report_totals(const hd_report *report)
{
    hd_totals totals = {0};
    for (uint32_t rank = 0; rank < hd_report_ranks(report); rank++) {
        const hd_time_split time = hd_rank_time(report, rank);
        totals.threads += report->machine->shares[rank].thread_count;
        totals.gpus += report->machine->shares[rank].gpu_count;
        totals.sent_bytes += report->figures->workers[rank].sent_bytes;
        totals.gpu_busy_s += report->figures->ranks[rank].gpu_busy_s;
        totals.time.compute_s += time.compute_s;
        totals.time.data_wait_s += time.data_wait_s;
        totals.time.idle_s += time.idle_s;
        totals.time.scheduling_s += time.scheduling_s;
    }
    return totals;
}
