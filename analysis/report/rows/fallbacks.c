#include "report/rows/fallbacks.h"

#include "capture/format/words.h"

/* For a dispatch that has no reason of its own. */
static const struct capture_words BESIDE_STAMPED = {"beside_stamped", "it ran beside work that needs stamps"};

bool fallbacks_has_whole_queue(const struct timeline_process *process, const struct capture_check *check) {
    return process->mode == CAPTURE_MODE_INSIDE && check->kernel_clock != CAPTURE_KERNEL_CLOCK_GOOD;
}

bool fallbacks_add(struct fallbacks *fallbacks, const struct ledger_entry *entry) {
    const struct timeline_queue *queue = entry->laps->queue;
    fallbacks->clocked_count += entry->clocked_count;
    if (entry->clocked_count == entry->count || queue->process->mode != CAPTURE_MODE_INSIDE ||
        fallbacks_has_whole_queue(queue->process, &queue->facts.check))
        return true;
    LEDGER_EACH_LAP (lap, entry) {
        for (uint32_t i = 0; !lap->clocked && i < lap->work_count; i++) {
            const struct timeline_work *work = lap->works[i];
            if (!work->kernel || work->excluded)
                continue;
            if (!ARRAY_REACH(&fallbacks->kernels, work->kernel->index))
                return false;
            fallbacks->kernels.items[work->kernel->index].by_reason[work->facts.fallback]++;
        }
    }
    return true;
}

static int compare_fallbacks(const void *left, const void *right) {
    const struct report_fallback *a = left, *b = right;
    if (a->key != b->key)
        return strcmp(a->key, b->key);
    return a->count != b->count ? LARGER_FIRST(a->count, b->count) : strcmp(a->name, b->name);
}

void fallbacks_finish(const struct fallbacks *fallbacks, struct draft *draft) {
    struct report *report = draft->report;
    if (report->lap_count)
        report->instrument = fallbacks->clocked_count ? REPORT_KERNEL_CLOCKS : REPORT_TIMESTAMPS;
    if (!POOL_LIST(draft->pool, &report->fallbacks, fallbacks->kernels.count * CAPTURE_FALLBACK_COUNT))
        return;
    for (size_t kernel = 0; kernel < fallbacks->kernels.count; kernel++) {
        for (enum capture_fallback reason = 0; reason < CAPTURE_FALLBACK_COUNT; reason++) {
            const uint64_t count = fallbacks->kernels.items[kernel].by_reason[reason];
            const struct capture_words *why = reason ? &CAPTURE_FALLBACK_WORDS[reason] : &BESIDE_STAMPED;
            if (count)
                report->fallbacks.items[report->fallbacks.count++] = (struct report_fallback){
                    pool_text(draft->pool, draft->run->kernels.items[kernel]->name), why->key, why->words, count};
        }
    }
    ARRAY_SORT(&report->fallbacks, compare_fallbacks);
}
