/* An intake's state, and the functions that its files share. Those return false or NULL when memory runs out. */
#ifndef VKLAP_TIMELINE_INTAKE_STATE_H
#define VKLAP_TIMELINE_INTAKE_STATE_H

#include "timeline/catalog.h"
#include "timeline/merge.h"
#include "timeline/rolled_over.h"

struct intake_kernel {
    const struct names_kernel *kernel;
    bool is_judged, passes;             /* by the filters */
    const struct timeline_work *latest; /* or NULL */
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

static inline bool intake_in_window(const struct intake *intake, int64_t time_ns) {
    return time_ns >= intake->from_ns && time_ns < intake->to_ns;
}

/* ---- ids.c ---- */

/* These two define an id. For 0 and for ids that a writer skipped they are called on first use. */
bool intake_take_device(struct intake *intake, uint32_t id, const struct capture_device *device);
bool intake_take_kernel(struct intake *intake, uint32_t id, const struct capture_kernel *kernel);

struct timeline_device *intake_device_of(struct intake *intake, const struct capture_tables *tables, uint32_t id);
const struct names_kernel *intake_kernel_of(struct intake *intake, const struct capture_tables *tables, uint32_t id);

/* Gives a label a name of its own from here on, or with NULL that of its definition. */
bool intake_rename_label(struct intake *intake, uint32_t id, const char *name);

/* The label 0 is a blank one. */
const struct timeline_label *intake_task_name_of(struct intake *intake, const struct capture_tables *tables,
                                                 uint32_t id);

/* Sets `kernel` for a dispatch of `id`, and `excluded` if a filter leaves it out. */
bool intake_filter_kernel(struct intake *intake, const struct capture_tables *tables, uint32_t id,
                          struct timeline_work *work);

bool intake_take_work(struct intake *intake, const struct capture_record *record);
bool intake_look_up_work(struct intake *intake, const struct capture_tables *tables, uint32_t id);

/* ---- kept.c ---- */

bool intake_take_counts(struct intake *intake, const struct capture_tables *tables, const struct capture_counts *facts);
bool intake_take_uncounted(struct intake *intake, const struct capture_tables *tables,
                           const struct capture_uncounted *facts);
bool intake_take_filtered(struct intake *intake, const struct capture_tables *tables,
                          const struct capture_filtered *facts);
bool intake_take_compiler(struct intake *intake, const struct capture_tables *tables,
                          const struct capture_compiler *facts);
bool intake_take_roofs(struct intake *intake, const struct capture_tables *tables, const struct capture_roofs *roofs);

/* Whatever the totals hold beyond what has been read was in parts that are gone. */
bool intake_take_totals(struct intake *intake, const struct capture_tables *tables,
                        const struct capture_totals *totals);

#endif
