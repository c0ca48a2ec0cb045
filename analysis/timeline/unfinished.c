#include "timeline/unfinished.h"

#include "base/numbers.h"
#include "capture/read/docket_copy.h"

static struct timeline_unfinished *entry_at(struct intake *intake, size_t *place) {
    struct timeline_run *run = &intake->catalog->run;
    if (!*place && ARRAY_PUSH(&run->unfinished, (struct timeline_unfinished){.process = intake->process}))
        *place = run->unfinished.count;
    return *place ? &run->unfinished.items[*place - 1] : NULL;
}

/* Makes the submission the entry's oldest if it is that. */
static void offer_oldest(struct timeline_unfinished *entry, const struct intake *intake,
                         const struct capture_tables *tables, const struct capture_unfinished *record) {
    if (entry->oldest.submission && entry->oldest.submission <= record->submission)
        return;
    const struct capture_queue *queue = tables->queues[record->queue < tables->queue_count ? record->queue : 0];
    entry->oldest = (struct timeline_oldest){record->submission, queue->family, queue->index,
                                             record->submit_ns + intake->shift_ns, record->waited_ns};
}

static bool add_calls(struct timeline_unfinished *entry, struct intake *intake, const struct capture_kernel *facts,
                      uint64_t count, uint64_t submission) {
    const struct names_kernel *kernel = catalog_kernel(intake->catalog, facts);
    if (!kernel)
        return false;
    size_t place = entry->kernels.count;
    if (!map_find(&entry->places, map_key_number(0, kernel->index), &place) &&
        !(ARRAY_PUSH(&entry->kernels, (struct timeline_calls){kernel, 0, submission}) &&
          map_put(&entry->places, map_key_number(0, kernel->index), place)))
        return false;
    struct timeline_calls *calls = &entry->kernels.items[place];
    calls->count = sum_saturating(calls->count, count);
    calls->first_submission = submission < calls->first_submission ? submission : calls->first_submission;
    return true;
}

bool unfinished_take_record(struct unfinished *state, struct intake *intake, const struct capture_tables *tables,
                            const struct capture_unfinished *record) {
    struct timeline_unfinished *entry =
        entry_at(intake, record->device_was_lost ? &state->lost_place : &state->ended_place);
    if (!entry)
        return false;
    entry->fate = record->device_was_lost ? TIMELINE_FATE_DEVICE_LOST : TIMELINE_FATE_ABANDONED;
    entry->dispatches = sum_saturating(entry->dispatches, record->dispatches);
    offer_oldest(entry, intake, tables, record);
    for (const struct capture_calls *calls = record->kernels; calls != record->kernels + record->kernel_count; calls++)
        if (!add_calls(entry, intake, tables->kernels[calls->kernel], calls->count, record->submission))
            return false;
    return true;
}

/* The kernels that a docket can name: its own, and those of the capture. */
struct known_kernels {
    const struct docket_copy *docket;
    const struct capture_tables *tables;
    struct map in_capture; /* ids by key. A capture may have very many, so it is only made when needed. */
};

static const struct capture_kernel *find_kernel(struct known_kernels *known, uint64_t key) {
    ARRAY_EACH (kernel, &known->docket->kernels)
        if (docket_kernel_key(kernel) == key)
            return kernel;
    const bool is_made = known->in_capture.count;
    for (uint32_t id = 1; !is_made && id < known->tables->kernel_count; id++)
        map_put(&known->in_capture, docket_kernel_key(known->tables->kernels[id]), id);
    size_t id;
    return map_find(&known->in_capture, key, &id) ? known->tables->kernels[id] : NULL;
}

static bool add_slots(struct timeline_unfinished *entry, struct intake *intake, struct known_kernels *known) {
    const struct docket_slot *slots = known->docket->page.slots;
    for (const struct docket_slot *slot = slots; slot != slots + DOCKET_SLOTS; slot++) {
        if (!slot->submission)
            continue;
        offer_oldest(entry, intake, known->tables,
                     &(struct capture_unfinished){.submission = slot->submission,
                                                  .queue = slot->queue,
                                                  .submit_ns = slot->submit_ns,
                                                  .waited_ns = max_of(slot->seen_ns - slot->submit_ns, 0)});
        for (uint32_t i = 0; i < slot->kernel_count; i++) {
            const struct capture_kernel *kernel = find_kernel(known, slot->kernels[i]);
            if (kernel && !add_calls(entry, intake, kernel, slot->dispatches[i], slot->submission))
                return false;
        }
    }
    return true;
}

static uint64_t lacking_dispatches(const struct intake *intake, uint64_t submitted) {
    uint64_t read = intake->read.timed;
    for (size_t reason = 0; reason < CAPTURE_MISS_REASON_COUNT; reason++)
        read = sum_saturating(read, intake->read.missed[reason]);
    return submitted > read ? submitted - read : 0;
}

/* A capture that is being copied seems to have ended, and then grows. So what was counted can be taken back. */
static void recount(uint64_t *total, uint64_t *counted, uint64_t count) {
    *total += count - *counted;
    *counted = count;
}

/* How many of the dispatches that the capture lacks would only have been counted as paused. */
static uint64_t lacking_paused(const struct intake *intake, const struct docket_page *page, uint64_t lacking) {
    const uint64_t read = intake->read.missed[CAPTURE_MISS_PAUSED];
    const uint64_t unread = page->paused > read ? page->paused - read : 0;
    return unread < lacking ? unread : lacking;
}

bool unfinished_take_docket(struct unfinished *state, struct intake *intake, const struct capture_tables *tables,
                            const char *path, bool is_running) {
    struct docket_copy *docket = docket_copy_read(path, tables->process->writer_id);
    uint64_t lacking = docket ? lacking_dispatches(intake, docket->page.submitted) : 0;
    const uint64_t paused = docket ? lacking_paused(intake, &docket->page, lacking) : 0;
    lacking -= paused;
    const uint64_t uncollected = docket ? docket->page.submitted - docket->page.collected : 0;
    const uint64_t unfinished = uncollected < lacking ? uncollected : lacking;
    uint64_t *missed = intake->counts->missed;
    recount(&missed[CAPTURE_MISS_UNFINISHED], &state->counted_unfinished, is_running ? 0 : unfinished);
    recount(&missed[CAPTURE_MISS_CUT_OFF], &state->counted_cut_off, is_running ? 0 : lacking - unfinished);
    recount(&missed[CAPTURE_MISS_PAUSED], &state->counted_paused, is_running ? 0 : paused);
    bool fine = true;
    struct timeline_unfinished *entry =
        unfinished || state->docket_place ? entry_at(intake, &state->docket_place) : NULL;
    if (entry) {
        ARRAY_FREE(&entry->kernels);
        map_free(&entry->places);
        *entry = (struct timeline_unfinished){.process = intake->process,
                                              .fate = is_running ? TIMELINE_FATE_IN_FLIGHT : TIMELINE_FATE_ABANDONED,
                                              .dispatches = unfinished};
        struct known_kernels known = {.docket = docket, .tables = tables};
        fine = !unfinished || add_slots(entry, intake, &known);
        map_free(&known.in_capture);
    }
    docket_copy_free(docket);
    return fine && (entry || !unfinished);
}
