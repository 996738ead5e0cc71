/* How one compute thread spends its time. It is marked only while the thread waits, so it costs a
 * busy one nothing. All zeros is an idle thread. */
#ifndef HD_RUN_TIMESHEET_H
#define HD_RUN_TIMESHEET_H

#include <stdatomic.h>

#include "base/numbers.h"

typedef enum hd_activity {
    HD_IDLE,
    HD_AWAITING_DATA, /* idle while a tile from another rank is due */
    HD_WORKING,       /* in a launch or in the pump */
    HD_ACTIVITIES
} hd_activity;

/* Relaxed: only its thread writes it, and a reader can be out by one mark at most. */
typedef struct hd_timesheet {
    _Atomic hd_activity activity;
    _Atomic double since_s, spent_s[HD_ACTIVITIES];
} hd_timesheet;

static inline double hd_timesheet_read(const hd_timesheet *sheet, hd_activity activity, double now)
{
    const double spent_s = atomic_load_explicit(&sheet->spent_s[activity], memory_order_relaxed);
    const double open_s = now - atomic_load_explicit(&sheet->since_s, memory_order_relaxed);
    return atomic_load_explicit(&sheet->activity, memory_order_relaxed) == activity
               ? spent_s + HD_MAX(open_s, 0)
               : spent_s;
}

static inline void hd_timesheet_mark(hd_timesheet *sheet, hd_activity activity, double now)
{
    const hd_activity before = atomic_load_explicit(&sheet->activity, memory_order_relaxed);
    if (before == activity)
        return;
    const double spent_s = hd_timesheet_read(sheet, before, now);
    atomic_store_explicit(&sheet->since_s, now, memory_order_relaxed);
    atomic_store_explicit(&sheet->activity, activity, memory_order_relaxed);
    atomic_store_explicit(&sheet->spent_s[before], spent_s, memory_order_relaxed);
}

#endif
