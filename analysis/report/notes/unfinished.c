#include "report/notes/unfinished.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/units.h"

/* Within this of its submission, work may lack a result only because the collector had not come for it. */
#define MOMENT_NS (50 * NS_PER_MS)
#define ALARMING_NS NS_PER_S

enum {
    MAX_LISTED_KERNELS = 256,
    NAMES_IN_WORDS = 6,
};

static int compare_calls(const void *left, const void *right) {
    const struct report_calls *a = left, *b = right;
    if (a->is_in_oldest != b->is_in_oldest)
        return LARGER_FIRST(a->is_in_oldest, b->is_in_oldest);
    return a->count != b->count ? LARGER_FIRST(a->count, b->count) : strcmp(a->name, b->name);
}

static void add_kernels(struct draft *draft, struct report_unfinished *work, const struct timeline_unfinished *entry) {
    if (!POOL_LIST(draft->pool, &work->kernels, entry->kernels.count + 1))
        return;
    ARRAY_EACH (calls, &entry->kernels)
        work->kernels.items[work->kernels.count++] = (struct report_calls){
            calls->kernel->name, calls->count, calls->first_submission == entry->oldest.submission};
    ARRAY_SORT(&work->kernels, compare_calls);
    work->kernels.count = work->kernels.count < MAX_LISTED_KERNELS ? work->kernels.count : MAX_LISTED_KERNELS;
    work->unnamed = work->dispatches;
    ARRAY_EACH (calls, &work->kernels) {
        calls->name = pool_text(draft->pool, calls->name);
        calls->count = calls->count < work->unnamed ? calls->count : work->unnamed;
        work->unnamed -= calls->count;
    }
}

static int compare_waits(const void *left, const void *right) {
    const struct report_unfinished *a = left, *b = right;
    return a->oldest.waited_ns != b->oldest.waited_ns ? LARGER_FIRST(a->oldest.waited_ns, b->oldest.waited_ns)
                                                      : SMALLER_FIRST(a->oldest.submit_ns, b->oldest.submit_ns);
}

void draft_add_unfinished(struct draft *draft) {
    struct report *report = draft->report;
    if (!POOL_LIST(draft->pool, &report->unfinished, draft->run->unfinished.count + 1))
        return;
    ARRAY_EACH (entry, &draft->run->unfinished) {
        if (!entry->dispatches)
            continue;
        struct report_unfinished *work = &report->unfinished.items[report->unfinished.count++];
        *work = (struct report_unfinished){.process = &report->processes.items[entry->process->index],
                                           .fate = entry->fate,
                                           .dispatches = entry->dispatches,
                                           .oldest = entry->oldest};
        add_kernels(draft, work, entry);
    }
    ARRAY_SORT(&report->unfinished, compare_waits);
}

enum capture_miss_reason unfinished_reason(const struct report_unfinished *work) {
    return work->fate == TIMELINE_FATE_DEVICE_LOST ? CAPTURE_MISS_DEVICE_LOST : CAPTURE_MISS_UNFINISHED;
}

uint64_t unfinished_count_dropped(const struct report *report, enum capture_miss_reason reason) {
    uint64_t count = 0;
    ARRAY_EACH (work, &report->unfinished)
        if (work->fate != TIMELINE_FATE_IN_FLIGHT && unfinished_reason(work) == reason)
            count = sum_saturating(count, work->dispatches);
    return count;
}

bool unfinished_is_alarming(const struct report_unfinished *work) {
    return work->fate != TIMELINE_FATE_IN_FLIGHT || work->oldest.waited_ns >= ALARMING_NS;
}

/* ": a (3), b, and 5 more not listed", of all kernels. Or ", with a, b", of the oldest submission's. */
static const char *list_kernels(struct pool *pool, const struct report_unfinished *work, bool of_oldest) {
    const char *text = "";
    size_t count = 0;
    uint64_t left = work->dispatches;
    ARRAY_EACH (calls, &work->kernels) {
        if ((of_oldest && !calls->is_in_oldest) || count++ >= NAMES_IN_WORDS)
            continue;
        text = pool_format(pool, "%s%s%.100s", text, *text ? ", " : of_oldest ? ", with " : ": ", calls->name);
        if (!of_oldest && calls->count > 1)
            text = pool_format(pool, "%s (%s)", text, units_count(calls->count).text);
        left -= calls->count;
    }
    if (of_oldest)
        return count > NAMES_IN_WORDS ? pool_format(pool, "%s and others", text) : text;
    return count && left ? pool_format(pool, "%s, and %s more not listed", text, units_count(left).text) : text;
}

static const char *describe_oldest(struct pool *pool, const struct report_unfinished *work) {
    const struct timeline_oldest *oldest = &work->oldest;
    if (!oldest->submission)
        return "";
    const char *outcome =
        pool_format(pool, "It had no result %s after it was submitted.", units_duration(oldest->waited_ns).text);
    if (work->fate == TIMELINE_FATE_ABANDONED && oldest->waited_ns < MOMENT_NS)
        outcome = "It was submitted just before the end, so it may have finished unseen.";
    else if (work->fate == TIMELINE_FATE_DEVICE_LOST && oldest->waited_ns < MOMENT_NS)
        outcome = "It was submitted just before the loss, so it may have finished unseen, and a later one be at fault.";
    else if (work->fate == TIMELINE_FATE_IN_FLIGHT && oldest->waited_ns < MOMENT_NS)
        outcome = "It has only just been submitted.";
    return pool_format(pool, " The oldest is submission %" PRIu64 " on queue %u.%u%s. %s", oldest->submission,
                       oldest->family, oldest->index, work->kernels.count > 1 ? list_kernels(pool, work, true) : "",
                       outcome);
}

const char *unfinished_describe(struct draft *draft, const struct report_unfinished *work) {
    static const char *const fates[] = {
        [TIMELINE_FATE_IN_FLIGHT] = "so far",
        [TIMELINE_FATE_ABANDONED] = "when the program or its device ended",
        [TIMELINE_FATE_DEVICE_LOST] = "when the device was lost",
    };
    static const char *const verbs[2][2] = {{"dispatches were dropped,", "dispatch was dropped,"},
                                            {"dispatches are", "dispatch is"}};
    struct pool *pool = draft->pool;
    const char *whose = draft->report->processes.count > 1
                            ? pool_format(pool, "%.100s (pid %u): ", work->process->program, work->process->pid)
                            : "";
    return pool_format(pool, "%s%s %s unfinished %s%s.%s", whose, units_count(work->dispatches).text,
                       verbs[work->fate == TIMELINE_FATE_IN_FLIGHT][work->dispatches == 1], fates[work->fate],
                       list_kernels(pool, work, false), describe_oldest(pool, work));
}
