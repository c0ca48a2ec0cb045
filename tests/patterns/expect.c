/* Assertions that the topics share. */
#include "pattern.h"

#include <inttypes.h>
#include <stdio.h>

size_t layer_line_count(const struct harness_run *run) {
    size_t count = 0;
    for (const char *line = run->err; (line = strstr(line, "vklap: ")); line++)
        count++;
    return count - (strstr(run->err, "compiled again for counting") != NULL); /* that depends on the machine's load */
}

const struct captured_submission *work_submission(const struct captured *captured, const struct captured_work *work) {
    return &captured->submissions.items[captured->laps.items[work->lap].submission];
}

struct gpu_work_push work_push(const struct captured_work *work) {
    struct gpu_work_push push;
    assert_int_equal(work->record.push_bytes, sizeof push);
    memcpy(&push, work->record.push, sizeof push);
    return push;
}

void expect_all_timed(const struct captured *captured) {
    static const char *const keys[] = {
#define X(name, class, key, words) key,
        CAPTURE_MISS_REASONS(X)
#undef X
    };
    for (size_t reason = 0; reason < COUNT_OF(keys); reason++)
        if (captured->missed[reason])
            fail_msg("%" PRIu64 " dispatches have no record: %s", captured->missed[reason], keys[reason]);
}

void expect_overheads_apart(const struct captured *captured) {
    ARRAY_EACH (overhead, &captured->overheads)
        for (size_t i = 0; overhead->queue && i < captured->laps.count; i++) {
            const struct captured_lap *lap = &captured->laps.items[i];
            if (captured->files.count == 1 &&
                captured->submissions.items[lap->submission].queue->id == overhead->queue &&
                lap->start_ns < overhead->start_ns + overhead->duration_ns &&
                overhead->start_ns < lap->start_ns + lap->duration_ns)
                fail_msg("lap %zu overlaps overhead %td", i, overhead - captured->overheads.items);
        }
}

int64_t stated_clock_error_ns(const struct captured *captured) {
    int64_t error_ns = 0;
    ARRAY_EACH (clock, &captured->clocks)
        error_ns = clock->error_ns > error_ns ? clock->error_ns : error_ns;
    return error_ns;
}

static void expect_queue_in_order(const struct captured *captured, const struct capture_queue *queue) {
    int64_t error_ns = stated_clock_error_ns(captured), free_ns = 0;
    uint64_t latest_id = 0;
    ARRAY_EACH (submission, &captured->submissions) {
        if (submission->queue != queue)
            continue;
        assert_true(submission->record.id > latest_id);
        latest_id = submission->record.id;
    }
    ARRAY_EACH (lap, &captured->laps) {
        const struct captured_submission *submission = &captured->submissions.items[lap->submission];
        if (submission->queue != queue)
            continue;
        if (lap->start_ns < free_ns)
            fail_msg("lap %td starts %" PRId64 " ns before the one before it ends", lap - captured->laps.items,
                     free_ns - lap->start_ns);
        if (lap->start_ns + error_ns < submission->record.submit_ns)
            fail_msg("lap %td starts %" PRId64 " ns before its submission", lap - captured->laps.items,
                     submission->record.submit_ns - lap->start_ns);
        free_ns = lap->start_ns + lap->duration_ns;
    }
    assert_true(free_ns - error_ns <= clock_now_ns());
}

void expect_sound(const struct captured *captured, enum capture_mode mode) {
    ARRAY_EACH (file, &captured->files)
        assert_int_equal(file->tables->process->mode, mode);
    ARRAY_EACH (queue, &captured->queues)
        expect_queue_in_order(captured, *queue);
    ARRAY_EACH (work, &captured->works)
        if (mode == CAPTURE_MODE_ISOLATE && capture_work_is_dispatch(work->record.kind))
            assert_int_equal(captured->laps.items[work->lap].work_count, 1);
    if (mode == CAPTURE_MODE_INSIDE && captured->timed) {
        const struct capture_device *device = captured->devices.items[0];
        assert_true(is_timed_inside(captured) || !(strstr(device->name, "llvmpipe") || strstr(device->name, "NVIDIA")));
    }
}

/* `laps` with every "*N" written out, and a space after each lap. The caller frees it. */
static char *laps_spell_out(const char *laps, bool apart) {
    char *text;
    size_t text_bytes;
    FILE *stream = open_memstream(&text, &text_bytes);
    assert_non_null(stream);
    for (const char *lap = laps; *(lap += strspn(lap, " ")); lap += strcspn(lap, " ")) {
        size_t name_bytes = strcspn(lap, " *");
        unsigned long count = lap[name_bytes] == '*' ? strtoul(lap + name_bytes + 1, NULL, 10) : 1;
        while (count--)
            fprintf(stream, "%.*s ", (int)name_bytes, lap);
    }
    fclose(stream);
    for (char *plus = text; apart && (plus = strchr(plus, '+'));)
        *plus = ' ';
    return text;
}

void expect_laps(const struct captured *captured, const char *expected) {
    bool apart = captured->files.items[0].tables->process->mode == CAPTURE_MODE_ISOLATE;
    char *described = captured_describe(captured);
    char *got = laps_spell_out(described, apart), *wanted = laps_spell_out(expected, apart);
    size_t same = 0, submission = 0, from = 0;
    for (; got[same] && got[same] == wanted[same]; same++) {
        if (got[same] == '|') {
            submission++;
            from = same + 2;
        }
    }
    bool differ = got[same] != wanted[same];
    from = same - from > 60 ? same - 60 : from;
    if (differ)
        print_error("in submission %zu, from 0:\n  the laps are   %.150s\n  and should be  %.150s\n", submission,
                    got + from, wanted + from);
    free(described);
    free(got);
    free(wanted);
    assert_false(differ);
}

void expect_laps_repeated(const struct captured *captured, const char *each, size_t count) {
    char *expected = test_calloc(count, strlen(each) + sizeof " | "), *end = expected;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? " | " : ""), each);
    expect_laps(captured, expected);
    test_free(expected);
}
