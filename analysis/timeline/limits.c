#include "timeline/limits.h"

#include "base/units.h"
#include "capture/format/words.h"

static void add(struct limits *limits, const char *sentence) {
    if (limits->count < LIMITS_MAX_SENTENCES)
        limits->items[limits->count++] = sentence;
}

static void add_removed_sessions(struct limits *limits, const struct timeline_run *run, struct pool *pool) {
    uint64_t sessions = 0, dispatches = 0;
    ARRAY_EACH (process, &run->processes) {
        sessions += (*process)->counts.rolled_over_sessions;
        dispatches += (*process)->counts.missed[CAPTURE_MISS_ROLLED_OVER];
    }
    if (run->lacks_oldest && (sessions || !dispatches))
        add(limits,
            pool_format(
                pool,
                "The size cap removed the program's oldest %s%ssessions and transfers. Raise --size-cap to keep them.",
                sessions ? units_count(sessions).text : "", sessions ? " " : ""));
}

struct limits limits_describe(const struct timeline_run *run, unsigned concerns, struct pool *pool) {
    struct limits limits = {0};
    add_removed_sessions(&limits, run, pool);
    if (run->folds_labels && (concerns & LIMITS_OF_LABELS))
        add(&limits, "The run has too many labels to show each: later ones have # for their numbers or names. Narrow "
                     "it with --label, --from or --to to see them.");
    if (run->merges_sessions && (concerns & LIMITS_OF_SESSIONS))
        add(&limits, "The program has too many labels: later sessions or tasks that differ only in their numbers share "
                     "a row, with # for the numbers. Leave numbers out of labels where they name nothing.");
    if (run->omits_push && (concerns & LIMITS_OF_PUSH))
        add(&limits,
            "The run has too many different push constants: some were not kept, so unlike calls may share a shape.");
    if (run->cuts_push && (concerns & LIMITS_OF_PUSH))
        add(&limits, "Only the first 256 bytes of push constants are kept, and some kernels have more, so unlike calls "
                     "may share a shape.");
    ARRAY_EACH (note, &run->notes)
        if (note->kind == TIMELINE_NOTE_LOSS)
            add(&limits, note->text);
    return limits;
}

bool limits_explain_miss(enum capture_miss_reason reason) {
    return reason == CAPTURE_MISS_NO_RESOURCES ||
           (capture_miss_class(reason) == CAPTURE_DROPPED && reason != CAPTURE_MISS_UNFINISHED &&
            reason != CAPTURE_MISS_DEVICE_LOST);
}
