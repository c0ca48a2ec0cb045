#include "report/pause/books.h"

#include "timeline/pauses.h"

struct stretch_sums stretch_sums_read(const struct ledger *ledger, const struct timeline_device *device,
                                      const struct ledger_totals *totals, int64_t end_ns) {
    const struct ledger_device *account = &ledger->devices.items[device->index];
    struct stretch_sums sums = {.start_ns = account->stretch_ns ? account->stretch_ns : INT64_MIN,
                                .is_own = device->is_own};
    if (!account->is_open)
        return sums;
    const struct report_split split = ledger_split(totals, account->start_ns, end_ns);
    sums.window_ns = split.window_ns;
    sums.busy_ns = totals->busy_ns - max_of(totals->busy_until_ns - end_ns, 0);
    memcpy(sums.lost_ns, split.lost_ns, sizeof sums.lost_ns);
    memcpy(sums.counts, totals->counts, sizeof sums.counts);
    for (size_t i = 0; i < ledger->queues.count; i++)
        sums.dispatches +=
            ledger->run->queues.items[i]->device == device ? ledger->queues.items[i].usage.dispatches : 0;
    return sums;
}

void stretch_sums_add_growth(struct stretch_sums *sums, const struct stretch_sums *from,
                             const struct stretch_sums *to) {
    if (to->window_ns <= from->window_ns || (to->is_own && !sums->is_own && sums->window_ns))
        return;
    if (sums->is_own != to->is_own)
        *sums = (struct stretch_sums){.start_ns = sums->start_ns, .is_own = to->is_own};
    sums->window_ns += to->window_ns - from->window_ns;
    sums->busy_ns += max_of(to->busy_ns - from->busy_ns, 0);
    sums->dispatches += to->dispatches - from->dispatches;
    for (size_t kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        sums->lost_ns[kind] += max_of(to->lost_ns[kind] - from->lost_ns[kind], 0);
        sums->counts[kind] += to->counts[kind] > from->counts[kind] ? to->counts[kind] - from->counts[kind] : 0;
    }
}

/* NULL when memory runs out. */
static struct stretch_sums *closed_sums(struct pause_books *books, int64_t start_ns) {
    if (books->closed.count == 2 * (size_t)REPORT_LISTED_STRETCHES) {
        books->closed.count /= 2;
        memcpy(books->closed.items, books->closed.items + books->closed.count,
               books->closed.count * sizeof *books->closed.items);
    }
    if (!ARRAY_RESERVE(&books->closed, 1))
        return NULL;
    struct stretch_sums *items = books->closed.items;
    size_t place = books->closed.count;
    while (place && items[place - 1].start_ns > start_ns)
        place--;
    if (place && items[place - 1].start_ns == start_ns)
        return &items[place - 1];
    memmove(items + place + 1, items + place, (books->closed.count++ - place) * sizeof *items);
    items[place] = (struct stretch_sums){.start_ns = start_ns};
    return &items[place];
}

/* The window stays as it is, unless a dispatch follows. */
static void cut_pause(struct ledger_device *device, int64_t end_ns) {
    const int64_t paused_ns = end_ns - device->now.busy_until_ns;
    if (!device->is_open || paused_ns <= 0)
        return;
    if (device->ends_now)
        device->at_end = device->now;
    device->ends_now = false;
    device->now.overhead_ns += paused_ns;
    device->now.paused_ns += paused_ns;
    device->now.busy_until_ns = end_ns;
}

__attribute__((noinline)) bool pause_books_approach(struct pause_books *books, struct ledger *ledger,
                                                    const struct timeline_lap *lap) {
    if (lap->submission && lap->start_ns != lap->submission->start_ns)
        return true;
    const struct timeline_device *identity = lap->queue->device;
    struct ledger_device *device = ledger_device_of(ledger, identity);
    if (!device || !ARRAY_REACH(&books->openings, identity->index))
        return false;
    const int64_t stretch_ns =
        pauses_find_stretch_ns(ledger->run, lap->submission ? lap->submission->submit_ns : lap->start_ns);
    if (stretch_ns == INT64_MIN || (device->stretch_ns && stretch_ns <= device->stretch_ns))
        return true;
    const struct stretch_sums totals = stretch_sums_read(ledger, identity, &device->now, device->now.busy_until_ns);
    struct stretch_sums *sums = closed_sums(books, totals.start_ns);
    if (!sums)
        return false;
    stretch_sums_add_growth(sums, &books->openings.items[identity->index], &totals);
    books->openings.items[identity->index] = totals;
    device->stretch_ns = stretch_ns;
    cut_pause(device, lap->start_ns);
    return true;
}

bool pause_books_begins_stretch(struct pause_books *books, const struct timeline_run *run,
                                const struct timeline_submission *submission) {
    const int64_t stretch_ns = submission->lap_count ? pauses_find_stretch_ns(run, submission->submit_ns) : INT64_MIN;
    if (stretch_ns == INT64_MIN || (books->path_stretch_ns && stretch_ns <= books->path_stretch_ns))
        return false;
    books->path_stretch_ns = stretch_ns;
    return true;
}

void pause_books_free(struct pause_books *books) {
    ARRAY_FREE(&books->closed);
    ARRAY_FREE(&books->openings);
}
