/* The files in page/, as one document. The build makes these lines from them. */
#ifndef HD_REPORT_PAGE_SOURCE_H
#define HD_REPORT_PAGE_SOURCE_H

#include <stddef.h>

/* What comes before a run's data, and after. Each ends with NULL. */
extern const char *const hd_page_head[];
extern const char *const hd_page_tail[];

#endif
