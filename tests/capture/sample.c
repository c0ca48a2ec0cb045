#include "sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

void transcript_open(struct transcript *transcript) {
    *transcript = (struct transcript){0};
    transcript->definitions.file = open_memstream(&transcript->definitions.bytes, &transcript->definitions.size_bytes);
    transcript->events.file = open_memstream(&transcript->events.bytes, &transcript->events.size_bytes);
}

void transcript_free(struct transcript *transcript) {
    fclose(transcript->definitions.file);
    fclose(transcript->events.file);
    free(transcript->definitions.bytes);
    free(transcript->events.bytes);
}

const char *text_get(struct text *text) {
    fflush(text->file);
    return text->bytes;
}

static void print_numbers(FILE *file, const char *name, const int64_t *numbers, size_t count) {
    fputs(name, file);
    for (size_t i = 0; i < count; i++)
        fprintf(file, " %" PRId64, numbers[i]);
    fputc('\n', file);
}

#define PRINT(text, name, ...)                                                                                         \
    print_numbers((text).file, name, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))

static void print_bytes(struct text *text, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(text->file, "%02x", bytes[i]);
    fputc('\n', text->file);
}

static void print_device(struct transcript *to, const struct capture_device *d) {
    PRINT(to->definitions, "device", d->id, d->vendor_id, d->driver_version, d->api_version, d->is_cpu,
          d->subgroup_size);
    fprintf(to->definitions.file, "%s|%s|%a|", d->name, d->driver, d->tick_ns);
    print_bytes(&to->definitions, d->uuid, sizeof d->uuid);
}

static void print_queue(struct transcript *to, const struct capture_queue *q) {
    const struct capture_check *c = &q->check;
    PRINT(to->definitions, "queue", q->id, q->device, q->family, q->index, q->flags, q->valid_bits, q->placement,
          c->verdict, c->cached, c->end_stamp_drains, c->proved_shapes, c->launch_floor_ns, c->end_stamp_ns,
          c->launch_stamp_ns, c->copy_bytes_per_s, c->took_ns);
    if (c->kernel_clock || c->stamps_priced || c->has_inside_features)
        PRINT(to->definitions, "check", c->kernel_clock, c->stamps_priced, c->has_inside_features);
    if (c->end_stamps || c->buffer_flush_ns)
        PRINT(to->definitions, "end stamps", c->end_stamps, c->buffer_flush_ns);
}

static void print_kernel(struct transcript *to, const struct capture_kernel *k) {
    PRINT(to->definitions, "kernel", k->id, k->hash, k->code_hash, k->body_hash, k->workgroup[0], k->workgroup[1],
          k->workgroup[2]);
    fprintf(to->definitions.file, "%s|%s|%s|%s|%s\n", k->debug_name, k->entry_point, k->module_name, k->source_file,
            k->function_name);
    for (uint32_t i = 0; i < k->constant_count; i++)
        PRINT(to->definitions, "constant", k->constants[i].id, k->constants[i].bytes, k->constants[i].value);
}

static void print_label(struct transcript *to, const struct capture_label *label) {
    PRINT(to->definitions, label->name, label->id, label->parent);
}

static void print_object(struct transcript *to, const struct capture_object *object) {
    fprintf(to->definitions.file, "object %s|%s\n", object->path, object->build_id);
}

static void print_note(struct transcript *to, const struct capture_note *note) {
    PRINT(to->definitions, note->text, note->kind);
}

static void print_submission(struct transcript *to, const struct capture_submission *s) {
    PRINT(to->events, "submission", s->id, s->queue, s->thread, s->submit_ns, s->call_ns, s->signal_ns);
    for (uint32_t i = 0; i < s->wait_count; i++)
        PRINT(to->events, "wait", s->waits[i]);
}

static void print_lap(struct transcript *to, const struct capture_lap *lap) {
    PRINT(to->events, "lap", lap->start_ns, lap->duration_ns, lap->flags);
    for (uint32_t i = 0; lap->details && i < lap->work_count; i++)
        PRINT(to->events, "detail", lap->details[i].flags, lap->details[i].start_ns, lap->details[i].running_ns);
}

static void print_work(struct transcript *to, const struct capture_work *w) {
    PRINT(to->events, "work", w->kind, w->flags, w->kernel, w->label, w->grid[0], w->grid[1], w->grid[2],
          w->compute_units, w->memory_bytes);
    print_bytes(&to->events, w->push, w->push_bytes);
    if (w->fallback)
        PRINT(to->events, "fallback", w->fallback);
    to->timed += capture_work_is_dispatch(w->kind);
}

static void print_task(struct transcript *to, const struct capture_task *t) {
    PRINT(to->events, "task", t->name, t->flags, t->thread, t->device, t->submission, t->start_ns, t->last_yield_ns,
          t->end_ns, t->poll_count, t->yield_count, t->total_poll_ns, t->total_poll_cycles);
}

static void print_compile(struct transcript *to, const struct capture_compile *c) {
    PRINT(to->events, "compile", c->device, c->thread, c->kernel, c->start_ns, c->duration_ns);
}

static void print_clock(struct transcript *to, const struct capture_clock *clock) {
    PRINT(to->events, "clock", clock->device, clock->calibrated, clock->error_ns);
}

static void print_record(struct transcript *to, const struct capture_record *record, const struct capture_work *works) {
    switch (record->kind) {
#define CASE(KIND, member)                                                                                             \
    case CAPTURE_RECORD_##KIND:                                                                                        \
        print_##member(to, record->member);                                                                            \
        break;
        CASE(DEVICE, device)
        CASE(QUEUE, queue)
        CASE(KERNEL, kernel)
        CASE(LABEL, label)
        CASE(OBJECT, object)
        CASE(NOTE, note)
        CASE(CLOCK, clock)
        CASE(SUBMISSION, submission)
        CASE(TASK, task)
        CASE(COMPILE, compile)
#undef CASE
    case CAPTURE_RECORD_LAP:
        print_lap(to, &record->lap);
        for (uint32_t i = 0; i < record->lap.work_count; i++)
            print_work(to, &works[record->lap.works[i]]);
        break;
    case CAPTURE_RECORD_MISS:
        to->missed[record->miss->reason] += record->miss->dispatches;
        break;
    default:
        break;
    }
}

void transcript_read(struct transcript *transcript, struct capture_reader *reader) {
    for (const struct capture_record *record; (record = capture_reader_next(reader));)
        print_record(transcript, record, capture_reader_tables(reader)->works);
}

/* Each draw is a statement of its own or feeds a hash, since C leaves the order within an initialiser open. */
static uint64_t draw(struct sample *sample) {
    sample->random = sample->random * 6364136223846793005U + 1442695040888963407U;
    return sample->random >> 33 | sample->random << 31;
}

/* The `nth` number below `limit` that follows from `seed`. */
static uint32_t pick(uint64_t seed, unsigned nth, uint32_t limit) {
    seed = (seed + nth) * 0x9e3779b97f4a7c15U;
    seed = (seed ^ seed >> 32) * 0xd6e8feb86659fd93U;
    return (uint32_t)(seed >> 32) % limit;
}

#define WRITE(sample, what, ...)                                                                                       \
    do {                                                                                                               \
        const struct capture_##what record = {__VA_ARGS__};                                                            \
        capture_write_##what((sample)->writer, &record);                                                               \
        print_##what(&(sample)->written, &record);                                                                     \
    } while (0)

void sample_begin(struct sample *sample, struct capture_writer *writer, uint64_t seed) {
    *sample = (struct sample){.writer = writer, .random = seed};
    transcript_open(&sample->written);
    for (uint32_t id = 1; id <= SAMPLE_DEVICES; id++)
        WRITE(sample, device, id, {1, 2, (uint8_t)id, [15] = 255}, "A \"GPU\"\n", "driver", 0x10de, UINT32_MAX, 4206592,
              id == 2, 32, 52.08);
    for (uint32_t id = 1; id <= SAMPLE_QUEUES; id++)
        WRITE(sample, queue, id, (id + 1) / 2, id % 2, 3, 15, 36, CAPTURE_PLACEMENT_LAUNCH,
              {CAPTURE_VERDICT_PROVED, id == 1, id == 2, 127, 1900, 1400, 30, 3000000000000, 40000000, id, id == 3,
               id == 2, id % CAPTURE_END_STAMPS_COUNT, 6000});
    const struct capture_constant constants[SAMPLE_KERNELS] = {{0, 4, 256}, {7, 8, UINT64_MAX}, {9, 1, 1}};
    for (uint32_t id = SAMPLE_KERNELS; id; id--)
        WRITE(sample, kernel, id, seed * id, ~seed, id, id % 2 ? "blur" : "", "main", "module", "a.comp", "f",
              {64, id, 1}, id - 1, constants);
    for (uint32_t i = 1; i < COUNT_OF(sample->labels); i++) {
        sample->labels[i] = capture_intern_label(writer, sample->labels[i - 1], "step");
        print_label(&sample->written, &(struct capture_label){sample->labels[i], sample->labels[i - 1], "step"});
    }
    WRITE(sample, object, "/usr/lib/libexample.so", "0123abcd");
    WRITE(sample, note, CAPTURE_NOTE_UNKNOWN_COMMAND, "vkCmdNovel");
}

static void write_member(struct sample *sample) {
    static const uint32_t PUSH_BYTES[] = {0, 4, 7, 128, CAPTURE_MAX_PUSH_BYTES};
    const uint64_t r = pick(draw(sample), 0, 300); /* so that works repeat */
    const enum capture_work_kind kind =
        pick(r, 1, 4) ? CAPTURE_WORK_DISPATCH : (enum capture_work_kind)pick(r, 2, CAPTURE_WORK_SESSION);
    const bool is_dispatch = capture_work_is_dispatch(kind);
    uint8_t push[CAPTURE_MAX_PUSH_BYTES] = {1, 2, 3, [255] = 255};
    push[pick(r, 3, 130)] = (uint8_t)r;
    const struct capture_work work = {kind,
                                      pick(r, 4, 4),
                                      is_dispatch ? 1 + pick(r, 5, SAMPLE_KERNELS) : 0,
                                      sample->labels[pick(r, 6, 3)],
                                      {pick(r, 7, UINT32_MAX), pick(r, 8, 300), 1},
                                      pick(r, 9, UINT32_MAX),
                                      pick(r, 10, 3) ? r << 30 : CAPTURE_UNKNOWN_BYTES,
                                      is_dispatch ? PUSH_BYTES[pick(r, 11, COUNT_OF(PUSH_BYTES))] : 0,
                                      push,
                                      is_dispatch ? pick(r, 12, CAPTURE_FALLBACK_COUNT) : 0};
    capture_write_work(sample->writer, &work);
    print_work(&sample->written, &work);
}

static void write_lap(struct sample *sample, int64_t *now_ns) {
    const uint64_t r = draw(sample);
    const uint32_t work_count = 1 + pick(r, 4, pick(r, 5, 20) ? 2 : 20);
    const int64_t start_ns = *now_ns + (pick(r, 0, 2) ? 0 : pick(r, 1, 30000));
    struct capture_work_detail details[20] = {0};
    for (uint32_t i = 0; i < work_count; i++) {
        details[i].flags = pick(r, 10 + 3 * i, 4);
        if (details[i].flags & CAPTURE_DETAIL_RAN) {
            details[i].start_ns = start_ns - 2000 + pick(r, 11 + 3 * i, 20000);
            details[i].running_ns = pick(r, 12 + 3 * i, 30000);
        }
    }
    const struct capture_lap lap = {
        .start_ns = start_ns,
        .duration_ns = pick(r, 2, 20000),
        .flags = pick(r, 3, pick(r, 6, 4) ? 4 : 1 << 16),
        .work_count = work_count,
        .details = sample->has_details && pick(r, 7, 2) ? details : NULL,
    };
    capture_write_lap(sample->writer, &lap);
    print_lap(&sample->written, &lap);
    for (uint32_t i = 0; i < work_count; i++)
        write_member(sample);
    *now_ns = lap.start_ns + lap.duration_ns;
}

static void write_other_event(struct sample *sample, int64_t now_ns) {
    const uint64_t r = draw(sample);
    const uint32_t device = 1 + pick(r, 0, SAMPLE_DEVICES);
    const struct capture_miss miss = {(enum capture_miss_reason)pick(r, 1, CAPTURE_MISS_BACKLOG), 1 + pick(r, 2, 500)};
    switch (pick(r, 3, 4)) {
    case 0:
        WRITE(sample, task, sample->labels[device], pick(r, 4, 8), pick(r, 5, 9), device, pick(r, 6, 50), now_ns,
              pick(r, 7, 2) ? now_ns + 70 : 0, now_ns + 90, pick(r, 8, 1000), pick(r, 9, 10), pick(r, 10, 90), r >> 20);
        break;
    case 1:
        WRITE(sample, compile, device, pick(r, 4, UINT32_MAX), 1 + pick(r, 5, SAMPLE_KERNELS), -now_ns,
              pick(r, 6, 9999));
        break;
    case 2:
        WRITE(sample, clock, device, pick(r, 4, 2), pick(r, 5, 5000));
        break;
    default:
        capture_write_miss(sample->writer, &miss);
        sample->written.missed[miss.reason] += miss.dispatches;
    }
}

void sample_write(struct sample *sample, unsigned submission_count) {
    for (unsigned i = 0; i < submission_count; i++) {
        const uint64_t r = draw(sample), waits[] = {sample->submission, 1, UINT64_MAX};
        const uint32_t queue = 1 + pick(r, 0, SAMPLE_QUEUES);
        int64_t *now_ns = &sample->queue_ns[queue];
        sample->submission += 1 + pick(r, 1, 3);
        WRITE(sample, submission, sample->submission, queue, pick(r, 2, 4000000), *now_ns - 500, pick(r, 3, 9000),
              pick(r, 4, 2) ? *now_ns : 0, pick(r, 5, 4), waits);
        for (uint32_t lap = pick(r, 6, 6); lap; lap--)
            write_lap(sample, now_ns);
        write_other_event(sample, *now_ns);
    }
}
