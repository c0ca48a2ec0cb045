/* CSV with a row for each dispatch. A lap's time stands once in each column, so that a plain sum is right.
 *
 * A row is its work's columns, its times, its queue's columns and its running time. The first and the third repeat, so
 * their text is kept; only the times are formatted for each row. */
#include <inttypes.h>
#include <string.h>

#include "capture/format/counters.h"
#include "render/export/csv.h"
#include "render/slices.h"

enum {
    KEPT_TEXTS = 8192,
    TIMES_BYTES = 256,
};

struct kept_text {
    const void *of;
    char *text;
    size_t bytes;
};

struct open_group {
    uint64_t id;
    uint32_t serial; /* see struct timeline_clocked */
};

struct dispatch_sheet {
    FILE *out;
    int64_t origin_ns;
    uint64_t group_count, group;
    uint32_t group_size;
    ARRAY(struct open_group) open_groups; /* by queue */
    uint64_t *charged_group; /* for each kernel, kind of other work and pass: the last group that it shared */
    size_t kernel_count;
    struct kept_text works[KEPT_TEXTS], queues[KEPT_TEXTS]; /* by index, wrapped */
};

static void write_triple(FILE *out, bool known, const uint32_t values[3]) {
    if (known)
        fprintf(out, "%u,%u,%u,", values[0], values[1], values[2]);
    else
        fputs(",,,", out);
}

static void write_work(FILE *out, const void *of) {
    const struct timeline_work *work = of;
    const struct capture_work *facts = &work->facts;
    const bool has_grid = slice_has_grid(facts);
    csv_write_text(out, timeline_work_name(work));
    fprintf(out, "%s,", timeline_kind_key(facts->kind));
    csv_write_text(out, work->label ? work->label->path : "");
    write_triple(out, has_grid, facts->grid);
    const uint32_t *workgroup = work->kernel ? work->kernel->facts.workgroup : NULL;
    write_triple(out, workgroup && workgroup[0], workgroup);
    if (has_grid || facts->kind == CAPTURE_WORK_SESSION)
        fprintf(out, "%u", facts->compute_units);
    putc(',', out);
    if (facts->memory_bytes != CAPTURE_UNKNOWN_BYTES)
        fprintf(out, "%" PRIu64, facts->memory_bytes);
    fputs(",\"[", out);
    for (uint32_t place = 0; place < facts->push_bytes / sizeof(uint32_t); place++)
        fprintf(out, "%s%u", place ? " " : "", counters_push_word(facts, place));
    fputs("]\",", out);
}

static void write_queue(FILE *out, const void *of) {
    const struct timeline_queue *queue = of;
    csv_write_text(out, queue->name);
    csv_write_text(out, queue->device->facts.name);
    fprintf(out, "%u,", queue->device->index);
    csv_write_text(out, queue->process->host);
    csv_write_text(out, queue->process->program);
    fprintf(out, "%u,", queue->process->pid);
}

static bool write_kept(FILE *out, struct kept_text *kept, const void *of, void (*write)(FILE *, const void *)) {
    if (kept->of != of) {
        free(kept->text);
        *kept = (struct kept_text){.of = of};
        FILE *memory = open_memstream(&kept->text, &kept->bytes);
        if (!memory)
            return false;
        write(memory, of);
        if (fclose(memory) != 0)
            return false;
    }
    return fwrite_unlocked(kept->text, 1, kept->bytes, out) == kept->bytes;
}

/* Writes a number and a comma so that they end at `end`, and returns their start. printf is too slow here. */
static char *prepend(char *end, int64_t value) {
    *--end = ',';
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--end = '-';
    return end;
}

static char *prepend_empty(char *end) {
    *--end = ',';
    return end;
}

/* True once for each kernel, pass or kind of other work, in the present group. */
static bool charge_once(struct dispatch_sheet *sheet, const struct timeline_work *work) {
    const size_t other = work->pass ? CAPTURE_WORK_KIND_COUNT + work->pass->index : work->facts.kind;
    uint64_t *charged = &sheet->charged_group[work->kernel ? work->kernel->index : sheet->kernel_count + other];
    const bool is_first = *charged != sheet->group;
    *charged = sheet->group;
    return is_first;
}

/* How many works are in the group that starts with the lap's work at `first`. */
static uint32_t count_group(const struct timeline_lap *lap, uint32_t first) {
    uint32_t end = first + 1;
    while (end < lap->work_count && !(lap->details && (lap->details[end].flags & CAPTURE_DETAIL_STARTS_GROUP)))
        end++;
    return end - first;
}

static void write_times(struct dispatch_sheet *sheet, const struct timeline_lap *lap, uint32_t place, bool is_first) {
    const struct capture_work_detail *own = timeline_own_times(lap, place);
    const bool is_outside = lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE;
    const bool is_mixed = (lap->flags & TIMELINE_LAP_MIXED) && !is_outside;
    char text[TIMES_BYTES];
    char *const end = text + sizeof text;
    char *start = lap->submission ? prepend(end, (int64_t)lap->submission->id) : prepend_empty(end);
    start = prepend(start, (lap->flags & CAPTURE_LAP_UNCERTAIN) != 0);
    start = prepend(start, (lap->flags & TIMELINE_LAP_OVERLAPPED) != 0);
    start = prepend(start, is_first ? lap->cost_ns : 0);
    start = prepend(start, sheet->group_size);
    start = prepend(start, (int64_t)sheet->group);
    start =
        prepend(start, is_mixed && lap->group_count == 1 && charge_once(sheet, lap->works[place]) ? lap->cost_ns : 0);
    start = prepend(start, is_first && !is_mixed && !is_outside ? lap->cost_ns : 0);
    start = lap->work_count == 1 && !is_outside ? prepend(start, lap->cost_ns) : prepend_empty(start);
    start = prepend(start, (own ? own->start_ns : lap->start_ns) - sheet->origin_ns);
    fwrite_unlocked(start, 1, end - start, sheet->out);
}

static void write_running(struct dispatch_sheet *sheet, const struct timeline_lap *lap, uint32_t place) {
    const struct capture_work_detail *own = timeline_own_times(lap, place);
    char text[TIMES_BYTES];
    char *const end = text + sizeof text;
    char *start = prepend(end, (lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE) != 0);
    start = own ? prepend(start, own->running_ns) : prepend_empty(start);
    end[-1] = '\n';
    fwrite_unlocked(start, 1, end - start, sheet->out);
}

/* The dispatches of a clocked group come as laps of their own, and another queue's laps may come between them. */
static void begin_group(struct dispatch_sheet *sheet, const struct timeline_lap *lap) {
    struct open_group *open = &sheet->open_groups.items[lap->queue->index];
    if (!lap->clocked || open->serial != lap->clocked->serial)
        *open = (struct open_group){++sheet->group_count, lap->clocked ? lap->clocked->serial : 0};
    sheet->group = open->id;
    sheet->group_size = lap->clocked ? lap->clocked->group_size : sheet->group_size;
}

static bool write_lap(void *context, const struct timeline_lap *lap) {
    struct dispatch_sheet *sheet = context;
    if (!ARRAY_REACH(&sheet->open_groups, lap->queue->index))
        return false;
    bool is_first = true;
    for (uint32_t i = 0, next_group = 0; i < lap->work_count; i++) {
        if (i == next_group) {
            next_group += sheet->group_size = count_group(lap, i);
            begin_group(sheet, lap);
        }
        const struct timeline_work *work = lap->works[i];
        if (work->excluded)
            continue;
        if (!write_kept(sheet->out, &sheet->works[work->index % KEPT_TEXTS], work, write_work))
            return false;
        write_times(sheet, lap, i, is_first);
        if (!write_kept(sheet->out, &sheet->queues[lap->queue->index % KEPT_TEXTS], lap->queue, write_queue))
            return false;
        write_running(sheet, lap, i);
        is_first = false;
    }
    return true;
}

bool csv_write_dispatches(FILE *out, const struct render_input *input) {
    struct dispatch_sheet *sheet = calloc(1, sizeof *sheet);
    if (!sheet)
        return false;
    sheet->out = out;
    sheet->origin_ns = timeline_run(input->timeline)->origin_ns;
    sheet->kernel_count = timeline_run(input->timeline)->kernels.count;
    sheet->charged_group =
        calloc(sheet->kernel_count + CAPTURE_WORK_KIND_COUNT + timeline_run(input->timeline)->passes.count,
               sizeof *sheet->charged_group);
    fputs("name,kind,label,grid_x,grid_y,grid_z,workgroup_x,workgroup_y,workgroup_z,compute_units,memory_bytes,"
          "push_constants,start_ns,duration_ns,total_ns,shared_ns,group_id,group_size,group_ns,overlapped,uncertain,"
          "submission,queue,device,device_id,host,program,pid,running_ns,outside_sample\n",
          out);
    const bool ok = sheet->charged_group &&
                    timeline_replay(input->timeline, &(struct timeline_visitor){.context = sheet, .lap = write_lap});
    for (size_t i = 0; i < KEPT_TEXTS; i++) {
        free(sheet->works[i].text);
        free(sheet->queues[i].text);
    }
    free(sheet->charged_group);
    ARRAY_FREE(&sheet->open_groups);
    free(sheet);
    return ok || ferror(out); /* which the caller reports */
}
