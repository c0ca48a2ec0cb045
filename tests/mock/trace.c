#include "trace.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"
#include "expect.h"
#include "inside.h"

struct traced_work {
    int64_t start_ns, end_ns;
};

/* One queue's laps, and the trace, read side by side. */
struct trace_reader {
    const struct captured *captured;
    const struct capture_queue *queue;
    char *rest;
    int64_t launch_ns, slack_ns;
    size_t submission;
    int64_t offset_ns; /* of that submission's times from the trace's */
};

/* The queue's next work, but for the short copies that the layer makes of its clocks. Zeroed after the last. */
static struct traced_work trace_next(struct trace_reader *reader) {
    for (char *line; (line = strstr(reader->rest, MOCK_TRACE_PREFIX));) {
        int64_t fields[MOCK_TRACE_FIELDS];
        reader->rest = line + strlen(MOCK_TRACE_PREFIX);
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strtoll(reader->rest, &reader->rest, 10);
        if (fields[MOCK_TRACE_FAMILY] == reader->queue->family && fields[MOCK_TRACE_QUEUE] == reader->queue->index &&
            (fields[MOCK_TRACE_IS_DISPATCH] || fields[MOCK_TRACE_DURATION] == piece_ns("copy")))
            return (struct traced_work){fields[MOCK_TRACE_START],
                                        fields[MOCK_TRACE_START] + fields[MOCK_TRACE_DURATION]};
    }
    return (struct traced_work){0};
}

static void expect_time(const struct trace_reader *reader, const struct captured_lap *lap, const char *what,
                        int64_t read_ns, int64_t true_ns) {
    if (llabs(read_ns - true_ns) > reader->slack_ns)
        fail_msg("in lap %td, of %zu led by %s, with flags %u, %s reads %" PRId64 " ns and not %" PRId64,
                 lap - reader->captured->laps.items, lap->work_count,
                 reader->captured->works.items[lap->first_work].name, lap->flags, what, read_ns, true_ns);
}

/* The layer may misplace a whole submission by the error that it admits to, but never one kernel against another. */
static void expect_own_times(struct trace_reader *reader, const struct captured_work *work, struct traced_work truth) {
    const struct captured_lap *lap = &reader->captured->laps.items[work->lap];
    const int64_t start_ns = truth.start_ns + reader->launch_ns;
    if (reader->submission != lap->submission) {
        reader->submission = lap->submission;
        reader->offset_ns = work->detail.start_ns - start_ns;
        assert_in_range(llabs(reader->offset_ns), 0, clock_error_ns(reader->captured) + reader->slack_ns);
    }
    expect_time(reader, lap, "a start", work->detail.start_ns - reader->offset_ns, start_ns);
    expect_time(reader, lap, "a running time", work->detail.running_ns, truth.end_ns - start_ns);
}

static void expect_lap(struct trace_reader *reader, const struct captured_lap *lap) {
    const struct captured_work *first = &reader->captured->works.items[lap->first_work];
    int64_t start_ns = 0, end_ns = 0;
    for (const struct captured_work *work = first; work < first + lap->work_count; work++) {
        const struct traced_work truth = trace_next(reader);
        assert_int_not_equal(truth.end_ns, 0);
        start_ns = work == first ? truth.start_ns : start_ns;
        end_ns = max_of(end_ns, truth.end_ns);
        if (work_ran_inside(work))
            expect_own_times(reader, work, truth);
    }
    if (lap->flags & CAPTURE_LAP_CLOCKED) {
        expect_time(reader, lap, "the start", lap->start_ns, first->detail.start_ns);
        start_ns += reader->launch_ns;
    }
    if (lap->flags & CAPTURE_LAP_END_STAMP) {
        end_ns += MOCK_END_STAMP_NS;
    } else if (lap->flags & CAPTURE_LAP_CLOCKED) {
        struct trace_reader ahead = *reader;
        end_ns = trace_next(&ahead).start_ns + reader->launch_ns;
    }
    expect_time(reader, lap, "the duration", lap->duration_ns, end_ns - start_ns);
}

void expect_capture_matches_trace(const struct harness_run *run, int64_t launch_ns) {
    const struct captured *captured = &run->captured;
    assert_int_equal(captured->untimed + captured->dropped + captured->excluded, 0);
    assert_true(captured->laps.count > 0);
    ARRAY_EACH (queue, &captured->queues) {
        struct trace_reader reader = {captured, *queue, run->err, launch_ns, tick_slack_ns(captured), SIZE_MAX, 0};
        ARRAY_EACH (lap, &captured->laps)
            if (captured->submissions.items[lap->submission].queue == *queue)
                expect_lap(&reader, lap);
        assert_int_equal(trace_next(&reader).end_ns, 0);
    }
}
