#include "report/ledger/host.h"

enum {
    MAX_SPANS = 1024,
    MAX_OTHER_THREADS = 64, /* that are searched for a session which fed the submitting thread */
};

static int compare_fillers(const void *left, const void *right) {
    return SMALLER_FIRST(((const struct host_span *)left)->filler, ((const struct host_span *)right)->filler);
}

/* One gap may hold more spans than are kept. So the older half is joined by filler, which keeps its time. */
static void shorten(host_track *track, int64_t needed_ns) {
    struct host_span *items = track->items;
    const size_t half = track->count / 2;
    const int64_t end_ns = items[half - 1].end_ns;
    size_t first = 0, kept = 0;
    while (first < half && items[first].end_ns <= needed_ns)
        first++;
    qsort(items + first, half - first, sizeof *items, compare_fillers);
    for (size_t i = first; i < half; i++) {
        if (kept && items[kept - 1].filler == items[i].filler) {
            items[kept - 1].start_ns = min_of(items[kept - 1].start_ns, items[i].start_ns);
            items[kept - 1].busy_ns = min_of(items[kept - 1].busy_ns + items[i].busy_ns, CAPTURE_MAX_TIME_NS);
        } else if (kept < half / 2) {
            items[kept] = items[i];
            items[kept++].end_ns = end_ns;
        }
    }
    memmove(items + kept, items + half, (track->count - half) * sizeof *items);
    track->count -= half - kept;
}

static bool add_span(host_track *track, struct host_span span, int64_t needed_ns) {
    if (span.end_ns <= max_of(span.start_ns, needed_ns))
        return true;
    if (track->count >= MAX_SPANS)
        shorten(track, needed_ns);
    return ARRAY_PUSH(track, span);
}

bool host_add_activity(struct host *host, const struct timeline_activity *activity, int64_t needed_ns) {
    const struct capture_activity *facts = &activity->facts;
    const size_t first = (size_t)activity->process->index * CAPTURE_ACTIVITY_COUNT;
    const struct host_span span = {facts->start_ns, facts->start_ns + facts->duration_ns, facts->busy_ns, facts->kind};
    return ARRAY_REACH(&host->calls, first + CAPTURE_ACTIVITY_COUNT - 1) &&
           add_span(&host->calls.items[first + facts->kind], span, needed_ns);
}

static uint64_t thread_key(const struct timeline_process *process, uint32_t thread) {
    return map_key_number(map_key_number(0, process->index), thread);
}

/* Moves a thread's track on to `until_ns`, and closes the sessions that end by then. */
static bool track_until(struct host_thread *thread, int64_t until_ns, int64_t needed_ns) {
    for (; thread->open.count; thread->open.count--) {
        const struct host_open *open = &thread->open.items[thread->open.count - 1];
        const int64_t start_ns = thread->tracked_ns, end_ns = min_of(open->end_ns, until_ns);
        const struct host_span span = {start_ns, end_ns, end_ns - start_ns, HOST_FIRST_SESSION + open->label};
        if (!add_span(&thread->track, span, needed_ns))
            return false;
        thread->tracked_ns = max_of(start_ns, end_ns);
        if (open->end_ns > until_ns)
            break;
    }
    thread->tracked_ns = max_of(thread->tracked_ns, until_ns);
    return true;
}

/* A session that starts takes its time from those that are open, the newest first. */
static bool open_session(struct host *host, struct host_thread *thread, int64_t start_ns, struct host_open session) {
    host->selves.items[session.label].ns += session.end_ns - start_ns;
    for (int64_t at_ns = start_ns; thread->open.count; thread->open.count--) {
        const struct host_open *outer = &thread->open.items[thread->open.count - 1];
        host->selves.items[outer->label].ns -= min_of(outer->end_ns, session.end_ns) - at_ns;
        at_ns = outer->end_ns;
        if (outer->end_ns > session.end_ns)
            break;
    }
    thread->latest_start_ns = start_ns;
    return ARRAY_PUSH(&thread->open, session);
}

bool host_add_session(struct host *host, const struct timeline_lap *session, int64_t needed_ns) {
    const struct timeline_work *work = session->works[0];
    if (work->facts.kind != CAPTURE_WORK_SESSION || !work->label)
        return true;
    const struct timeline_process *process = session->queue->process;
    const uint64_t key = thread_key(process, session->queue->thread);
    const struct host_thread fresh = {.process = process, .latest_start_ns = INT64_MIN, .tracked_ns = INT64_MIN};
    size_t place = host->threads.count;
    if (!ARRAY_REACH(&host->selves, work->label->index) ||
        !(map_find(&host->thread_places, key, &place) ||
          (ARRAY_PUSH(&host->threads, fresh) && map_put(&host->thread_places, key, place))))
        return false;
    struct host_thread *thread = &host->threads.items[place];
    /* A session is written when it ends. One that holds more than the timeline can keep waiting comes too late. */
    if (session->start_ns < thread->latest_start_ns) {
        host->selves.items[work->label->index].is_unknown = true;
        return true;
    }
    return track_until(thread, session->start_ns, needed_ns) &&
           open_session(host, thread, session->start_ns,
                        (struct host_open){session->start_ns + session->duration_ns, work->label->index});
}

int64_t host_self_ns(const struct host *host, const struct timeline_label *label) {
    const bool is_known = label && label->index < host->selves.count && !host->selves.items[label->index].is_unknown;
    return is_known ? host->selves.items[label->index].ns : REPORT_NO_TIME;
}

static bool book(struct host *host, struct host_gap *gap, uint32_t index, int64_t ns) {
    if (!ARRAY_REACH(&host->fillers, index))
        return false;
    gap->number = gap->number ? gap->number : ++host->gap_count;
    struct host_filler *filler = &host->fillers.items[index];
    const bool is_new = filler->gap != gap->number;
    struct evidence_sum late = filler->late_after == host->extensions ? filler->late : (struct evidence_sum){0};
    if (gap->is_late)
        late = (struct evidence_sum){late.count + is_new, late.ns + ns};
    *filler = (struct host_filler){{filler->sum.count + is_new, filler->sum.ns + ns},
                                   gap->number,
                                   (is_new ? 0 : filler->in_gap_ns) + ns,
                                   late,
                                   host->extensions};
    const bool is_session = index >= HOST_FIRST_SESSION;
    if (is_session == (gap->largest >= HOST_FIRST_SESSION)
            ? !gap->largest || filler->in_gap_ns > host->fillers.items[gap->largest].in_gap_ns
            : is_session)
        gap->largest = index;
    return true;
}

/* Books the parts of a track's spans that lie in `part`, of those that end before `before_ns`. */
static bool fill_from(struct host *host, struct host_gap *gap, const host_track *track, struct host_span part,
                      int64_t before_ns) {
    for (size_t i = track->count; i-- && track->items[i].end_ns > part.start_ns;) {
        const struct host_span *span = &track->items[i];
        const int64_t length_ns = span->end_ns - span->start_ns;
        int64_t ns = min_of(span->end_ns, part.end_ns) - max_of(span->start_ns, part.start_ns);
        if (ns <= 0 || span->end_ns >= before_ns)
            continue;
        if (span->busy_ns < length_ns)
            ns = (int64_t)((double)span->busy_ns * ((double)ns / (double)length_ns));
        ns = take_from(span->filler >= HOST_FIRST_SESSION ? &gap->sessions_left_ns : &gap->calls_left_ns, ns);
        if (ns && !book(host, gap, span->filler, ns))
            return false;
    }
    return true;
}

/* The submitting thread's own sessions count. If it was in none, it may have waited for one that ended elsewhere. */
static bool fill_with_sessions(struct host *host, struct host_gap *gap, struct host_span part) {
    const struct timeline_process *process = gap->submission->queue->process;
    const int64_t left_ns = gap->sessions_left_ns;
    size_t place;
    if (map_find(&host->thread_places, thread_key(process, gap->submission->thread), &place) &&
        !(track_until(&host->threads.items[place], part.end_ns, INT64_MIN) &&
          fill_from(host, gap, &host->threads.items[place].track, part, INT64_MAX)))
        return false;
    const size_t count = gap->sessions_left_ns == left_ns ? host->threads.count : 0;
    for (place = count > MAX_OTHER_THREADS ? count - MAX_OTHER_THREADS : 0; place < count; place++) {
        struct host_thread *other = &host->threads.items[place];
        if (other->process == process &&
            !(track_until(other, part.end_ns, INT64_MIN) && fill_from(host, gap, &other->track, part, part.end_ns)))
            return false;
    }
    return true;
}

bool host_fill(struct host *host, struct host_gap *gap, int64_t start_ns, int64_t end_ns) {
    const struct host_span part = {.start_ns = start_ns, .end_ns = end_ns};
    const size_t first = (size_t)gap->submission->queue->process->index * CAPTURE_ACTIVITY_COUNT;
    if (end_ns <= start_ns)
        return true;
    /* Recording comes last: it is only a span, and the others were timed call by call. */
    for (size_t kind = CAPTURE_ACTIVITY_COUNT; first < host->calls.count && kind-- > CAPTURE_ACTIVITY_RECORDING;)
        if (!fill_from(host, gap, &host->calls.items[first + kind], part, INT64_MAX))
            return false;
    return !host->threads.count || fill_with_sessions(host, gap, part);
}

void host_free(struct host *host) {
    ARRAY_EACH (thread, &host->threads) {
        ARRAY_FREE(&thread->open);
        ARRAY_FREE(&thread->track);
    }
    ARRAY_EACH (track, &host->calls)
        ARRAY_FREE(track);
    ARRAY_FREE(&host->threads);
    ARRAY_FREE(&host->calls);
    ARRAY_FREE(&host->selves);
    ARRAY_FREE(&host->fillers);
    map_free(&host->thread_places);
}
