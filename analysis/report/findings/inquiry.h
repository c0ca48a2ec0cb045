/* What a rule has in hand while it writes its finding. */
#ifndef VKLAP_REPORT_FINDINGS_INQUIRY_H
#define VKLAP_REPORT_FINDINGS_INQUIRY_H

#include "report/draft.h"

enum {
    INQUIRY_MAX_SUBJECTS = 5
};

/* A finding being written. For a costly kind, the loss and the count are filled in already. */
struct inquiry {
    const struct draft *draft;
    const struct report *report;
    const struct evidence *evidence;
    struct report_finding *finding;
    struct pool *pool;
};

/* A finding keeps only the subjects with the most time. */
void inquiry_add_subject(const struct inquiry *inquiry, struct report_subject subject);
void inquiry_add_row(const struct inquiry *inquiry, const struct report_row *row, struct evidence_sum sum);

/* Add all the evidence as subjects. For the first it is filed by row plus `first`. For the second it is filed by label,
 * and its sum is returned. */
void inquiry_add_rows(const struct inquiry *inquiry, size_t first);
struct evidence_sum inquiry_add_tasks(const struct inquiry *inquiry);

#endif
