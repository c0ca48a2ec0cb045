/* The series of one Prometheus metric: bounded in number, and for a counter never falling. */
#ifndef VKLAP_RENDER_LIVE_PROMETHEUS_FAMILY_H
#define VKLAP_RENDER_LIVE_PROMETHEUS_FAMILY_H

#include <stdio.h>

#include "base/array.h"
#include "base/map.h"

#define PROMETHEUS_OTHER "(other)"

enum {
    PROMETHEUS_MAX_LABEL_COLUMNS = 128,
    PROMETHEUS_MAX_LABELS_BYTES = 8192,
    PROMETHEUS_MAX_LINE_BYTES = 2 * PROMETHEUS_MAX_LABELS_BYTES,
};

struct prometheus_metric {
    const char *name, *help;
    size_t max_series;  /* besides those for what overflows */
    bool in_billionths; /* values are given in nanoseconds, say, and written in seconds */
    bool is_gauge;
};

/* How the captures behind an update's sums compare with those behind the update before. */
enum prometheus_change {
    PROMETHEUS_GROWN,   /* they are the same or more */
    PROMETHEUS_RESUMED, /* they have grown, but some may have been deleted */
    PROMETHEUS_RETIRED, /* some are left out, and the others are just as they were: no counter moves */
};

/* Zeroed but for `metric`, it is empty. */
struct prometheus_family {
    const struct prometheus_metric *metric;
    ARRAY(struct prometheus_series *) series; /* oldest first */
    struct map places;                        /* by a hash of a series' labels */
    bool is_full; /* for good: a name that left the overflow series would take its count along */
};

/* What stands between a series' braces. */
struct prometheus_labels {
    char text[PROMETHEUS_MAX_LABELS_BYTES];
};

/* Appends a label. `value` is any bytes, and is cut if it is long. There is room for eight labels. */
void prometheus_labels_add(struct prometheus_labels *labels, const char *name, const char *value);

/* Adds to the next value of the series with `labels`, or of the one with `overflow` if there is no room for it. The two
 * calls that return bool give false when memory runs out. */
bool prometheus_family_add(struct prometheus_family *family, const char *labels, const char *overflow, uint64_t value);

/* Makes the sums since the last call the current values. A counter adds what it carries from captures that are no
 * longer in the sums. A series that has no sum and carries nothing is dropped. */
void prometheus_family_commit(struct prometheus_family *family, enum prometheus_change change);

/* Of the current values. */
double prometheus_family_total(const struct prometheus_family *family);

/* Takes up one line, if either of the next two functions could have written it. */
bool prometheus_family_resume(struct prometheus_family *family, const char *line);

void prometheus_family_write(const struct prometheus_family *family, FILE *out);
void prometheus_family_write_carried(const struct prometheus_family *family, FILE *out);
void prometheus_family_free(struct prometheus_family *family);

#endif
