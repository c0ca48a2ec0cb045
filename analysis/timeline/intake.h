/* Turns one writer's records into run-wide events, and hands them to the merge. */
#ifndef VKLAP_TIMELINE_INTAKE_H
#define VKLAP_TIMELINE_INTAKE_H

#include "timeline/catalog.h"
#include "timeline/merge.h"
#include "timeline/rolled_over.h"

struct intake_kernel {
    const struct names_kernel *kernel;
    bool is_judged, passes; /* by the filters */
};

struct intake_label {
    char *name;                         /* of a varying label, at present; or NULL */
    const struct timeline_label *label; /* NULL until it is first used */
    bool passes;
    bool varies;        /* it does, or a label around it */
    uint64_t renamings; /* the intake's count when `label` was found */
};

/* The caller sets the first group of fields, and zeroes the rest. */
struct intake {
    struct catalog *catalog;
    struct merge *merge;
    struct timeline_process *process;
    struct timeline_counts *counts; /* the process's, or a stand-in during a replay */
    int64_t shift_ns;
    int64_t from_ns, to_ns; /* the window to keep, on the run's clock */
    bool is_replay;
    int64_t settled_ns;  /* nothing that is still to come starts before it */
    int64_t progress_ns; /* the latest time read */

    /* By the writer's ids. */
    ARRAY(struct timeline_device *) devices;
    ARRAY(struct inbox *) inboxes;
    ARRAY(struct intake_kernel) kernels;
    ARRAY(struct intake_label) labels;
    /* A work is looked up when a lap in the window first needs it, so that no other work takes up the catalog's room.
     */
    ARRAY(struct inbox_work) works;
    ARRAY(uint32_t) varying_works; /* those to look up again once a label is renamed */
    uint64_t renamings;

    struct inbox *inbox;                 /* of the latest submission; NULL for a program's own sessions */
    const struct timeline_queue *thread; /* of those */
    struct inbox *host_inbox;
    struct inbox *activity_inbox; /* apart, since they would put the tasks out of order */
    const struct timeline_device *own_device;
    struct timeline_counts read; /* as the writer counted it, before any filter */
    uint64_t read_sessions;
    struct rolled_over rolled_over;
    bool has_data;        /* a part has been read past its totals */
    bool follows_removed; /* the size cap removed what came before the next lap */
    bool missing_work;    /* the next submission is incomplete */
};

/* False when memory runs out. */
bool intake_record(struct intake *intake, const struct capture_tables *tables, const struct capture_record *record);

void intake_free(struct intake *intake);

#endif
