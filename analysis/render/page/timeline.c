/* Gives each slice its row and colour on the page. */
#include <string.h>

#include "capture/format/varint.h"
#include "render/page/page.h"

enum {
    MAX_PARALLEL_TRACKS = 8,
    MAX_LABEL_DEPTH = 6,
    MAX_PAUSES = 1000,
    SLOWEST_KEPT = 32,                   /* kernels whose slowest call stays when the rest is merged */
    MAX_ROWS_A_SIDE = PAGE_MAX_ROWS / 2, /* many threads must not crowd out the queues */
};

/* Of a lap's facts. */
enum lap_flag {
    LAP_MIXED = 1 << 0,
    LAP_OVERLAPPED = 1 << 1,
    LAP_UNCERTAIN = 1 << 2,
    LAP_ORDERED = 1 << 3,
    LAP_CLOCKED = 1 << 4,
    LAP_OUTSIDE_SAMPLE = 1 << 5,
};

struct track_rows {
    uint16_t by_depth[1 + MAX_LABEL_DEPTH]; /* each row plus one, or 0; depth 0 is the track itself */
};

struct name_use {
    uint8_t color;
    int64_t slowest_ns; /* until that call has come; else -1 */
};

struct gathering {
    struct json *model;
    struct json_node *rows;
    const struct report *report;
    struct page_overview *overview;
    struct page_segments *segments;
    const struct report_row *colored[PAGE_COLORS];
    ARRAY(struct track_rows) tracks;
    ARRAY(struct name_use) names;
    uint32_t queue_row_count, thread_row_count;
    uint64_t omitted_count;
};

static void offer_colors(struct gathering *gathering, const report_rows *rows) {
    ARRAY_EACH (candidate, rows) {
        const struct report_row *row = candidate;
        for (size_t color = 0; color < PAGE_COLORS && row && row->total_ns; color++) {
            const struct report_row *holder = gathering->colored[color];
            if (!holder || holder->total_ns < row->total_ns) {
                gathering->colored[color] = row;
                row = holder;
            }
        }
    }
}

static uint8_t color_of(const struct gathering *gathering, const char *name) {
    for (uint8_t color = 0; color < PAGE_COLORS && gathering->colored[color]; color++)
        if (strcmp(gathering->colored[color]->name, name) == 0)
            return color;
    return PAGE_NO_COLOR;
}

/* The largest rows get one each. So does the time outside a sample, which the kernels' rows have shared out. */
static void choose_colors(struct gathering *gathering) {
    static const struct report_row outside = {.name = TIMELINE_OUTSIDE_NAME};
    const struct report *report = gathering->report;
    offer_colors(gathering, &report->kernels);
    offer_colors(gathering, &report->mixes);
    offer_colors(gathering, &report->operations);
    offer_colors(gathering, &report->sessions);
    size_t last = 0;
    while (last + 1 < PAGE_COLORS && gathering->colored[last])
        last++;
    if (report->sample.outside_ns && color_of(gathering, outside.name) == PAGE_NO_COLOR)
        gathering->colored[last] = &outside;
}

static struct name_use use_of(const struct gathering *gathering, const char *name) {
    struct name_use use = {color_of(gathering, name), -1};
    const report_rows *kernels = &gathering->report->kernels;
    for (size_t i = 0; i < kernels->count && i < SLOWEST_KEPT; i++)
        if (strcmp(kernels->items[i].name, name) == 0)
            use.slowest_ns = kernels->items[i].alone.max_ns;
    return use;
}

static void describe_row(struct gathering *gathering, const struct slice *slice, uint32_t depth) {
    struct json *model = gathering->model;
    const struct slice_track *track = slice->track;
    struct json_node *row = json_object(model, gathering->rows, NULL);
    json_text(model, row, "kind", slice_kind_key(slice->kind));
    json_text(model, row, "title", track->queue ? track->queue->name : slice_track_title(track).text);
    json_text(model, row, "program", track->process->program);
    json_text(model, row, "host", track->process->host);
    json_count(model, row, "pid", track->process->pid);
    json_count(model, row, "process", track->process->index);
    json_count(model, row, "thread", track->thread);
    json_count(model, row, "ordinal", track->ordinal);
    json_count(model, row, "depth", depth);
    if (track->queue) {
        json_text(model, row, "device_name",
                  track->queue->device->is_own ? "Sessions" : track->queue->device->facts.name);
        json_flag(model, row, "is_own", track->queue->device->is_own);
        json_count(model, row, "queue", track->queue->index);
        json_count(model, row, "device", track->queue->device->index);
    }
}

/* The slice's row plus one, or 0 if the page has no room for it. */
static uint32_t find_row(struct gathering *gathering, const struct slice *slice) {
    const uint32_t depth = slice->kind == SLICE_LABEL ? slice->label->depth : 0;
    if (depth > MAX_LABEL_DEPTH || slice->track->ordinal >= MAX_PARALLEL_TRACKS)
        return 0;
    uint16_t *row = &gathering->tracks.items[slice->track->index].by_depth[depth];
    uint32_t *side_count = slice->track->queue ? &gathering->queue_row_count : &gathering->thread_row_count;
    if (!*row && *side_count < MAX_ROWS_A_SIDE) {
        ++*side_count;
        *row = (uint16_t)(gathering->queue_row_count + gathering->thread_row_count);
        describe_row(gathering, slice, depth);
    }
    return *row;
}

/* A fact that may be unknown is stored plus one, with 0 for unknown. assets/timeline/describe.js reads these. */
static void describe(const struct slice *slice, uint64_t facts[PAGE_FACTS]) {
    if (slice->kind == SLICE_LAP) {
        const struct timeline_lap *lap = slice->lap;
        const struct capture_work *work = &lap->works[0]->facts;
        facts[0] = lap->work_count;
        facts[1] = (lap->flags & TIMELINE_LAP_MIXED ? LAP_MIXED : 0) |
                   (lap->flags & TIMELINE_LAP_OVERLAPPED ? LAP_OVERLAPPED : 0) |
                   (lap->flags & CAPTURE_LAP_UNCERTAIN ? LAP_UNCERTAIN : 0) | (lap->group_count > 1 ? LAP_ORDERED : 0) |
                   (lap->clocked ? LAP_CLOCKED : 0) |
                   (lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE ? LAP_OUTSIDE_SAMPLE : 0);
        facts[2] = capture_work_is_dispatch(work->kind);
        facts[3] = lap->work_count == 1 ? work->memory_bytes + 1 : 0;
        for (int axis = 0; axis < 3 && lap->work_count == 1 && slice_has_grid(work); axis++)
            facts[4 + axis] = work->grid[axis] + 1ULL;
    } else if (slice->kind == SLICE_SUBMISSION) {
        const struct timeline_submission *submission = slice->submission;
        facts[0] = submission->dispatch_count;
        facts[1] = submission->queue->index;
        facts[2] = zigzag_pack(submission->start_ns - submission->submit_ns);
        facts[3] = submission->end_ns - submission->start_ns;
    } else if (slice->kind == SLICE_TASK) {
        const struct capture_task *task = &slice->task->facts;
        facts[0] = task->poll_count;
        facts[1] = task->yield_count;
        facts[2] = task->total_poll_ns;
        facts[3] = (task->flags & CAPTURE_TASK_READY) != 0;
    }
}

static bool note_track_and_name(void *context, const struct slice *slice) {
    struct gathering *gathering = context;
    return (slice->track->index < gathering->tracks.count || ARRAY_PUSH(&gathering->tracks, (struct track_rows){0})) &&
           (slice->name->index < gathering->names.count ||
            ARRAY_PUSH(&gathering->names, use_of(gathering, slice->name->text)));
}

static bool on_slice(void *context, const struct slice *slice) {
    struct gathering *gathering = context;
    if (!note_track_and_name(gathering, slice))
        return false;
    const uint32_t row = find_row(gathering, slice);
    if (!row) {
        gathering->omitted_count++;
        return true;
    }
    struct name_use *use = &gathering->names.items[slice->name->index];
    const bool is_lap = slice->kind == SLICE_LAP;
    struct page_slice placed = {
        .subject = {.name = slice->name, .row = row - 1, .color = is_lap ? use->color : PAGE_NO_COLOR},
        .start_ns = slice->start_ns - gathering->report->origin_ns,
        .duration_ns = slice->duration_ns,
        .is_slowest = is_lap && slice->lap->cost_ns == use->slowest_ns};
    if (placed.is_slowest)
        use->slowest_ns = -1;
    describe(slice, placed.subject.facts);
    return page_overview_add(gathering->overview, &placed) && page_segments_add(gathering->segments, &placed);
}

static bool on_end(void *context) {
    return page_segments_finish(((struct gathering *)context)->segments);
}

static int compare_lengths(const void *left, const void *right) {
    const int64_t one_ns = ((const struct report_span *)left)->duration_ns;
    const int64_t other_ns = ((const struct report_span *)right)->duration_ns;
    return (one_ns < other_ns) - (one_ns > other_ns);
}

/* The longest that have ended, in no order. Nothing is drawn after one that has not. */
static bool add_pauses(struct json *model, struct json_node *parent, const struct timeline_run *run) {
    struct report_span *spans = calloc(run->pauses.count + 1, sizeof *spans);
    if (!spans)
        return false;
    size_t count = 0;
    ARRAY_EACH (pause, &run->pauses)
        if (pause->end_ns != INT64_MAX)
            spans[count++] = (struct report_span){.start_ns = pause->start_ns - run->origin_ns,
                                                  .duration_ns = pause->end_ns - pause->start_ns};
    qsort(spans, count, sizeof *spans, compare_lengths);
    struct json_node *list = json_array(model, parent, "pauses");
    for (size_t i = 0; i < count && i < MAX_PAUSES; i++) {
        struct json_node *item = json_object(model, list, NULL);
        json_integer(model, item, "start_ns", spans[i].start_ns);
        json_integer(model, item, "duration_ns", spans[i].duration_ns);
    }
    json_count(model, parent, "pause_count", count);
    free(spans);
    return true;
}

bool page_timeline_gather(struct json *model, const struct render_input *input, struct page_overview *overview,
                          struct page_segments *segments) {
    struct json_node *timeline = json_object(model, model->root, "timeline");
    struct gathering gathering = {.model = model,
                                  .rows = json_array(model, timeline, "rows"),
                                  .report = input->report,
                                  .overview = overview,
                                  .segments = segments};
    choose_colors(&gathering);
    struct json_node *colored = json_array(model, timeline, "colored");
    for (size_t color = 0; color < PAGE_COLORS && gathering.colored[color]; color++)
        json_text(model, colored, NULL, gathering.colored[color]->name);

    const bool ok =
        slices_walk(input->timeline,
                    &(struct slice_visitor){
                        .context = &gathering, .slice = on_slice, .label_start = note_track_and_name, .end = on_end});
    json_count(model, timeline, "omitted", gathering.omitted_count);
    ARRAY_FREE(&gathering.tracks);
    ARRAY_FREE(&gathering.names);
    return ok && add_pauses(model, timeline, timeline_run(input->timeline));
}
