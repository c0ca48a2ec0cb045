/* A walk whose visitor runs on a second thread gives what any other walk does. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>

#include "judge.h"

struct digest {
    uint64_t value, event_count;
    uint64_t refused_event; /* or 0 */
    pthread_t caller;
    bool ran_elsewhere;
};

static void mix(struct digest *digest, uint64_t number) {
    digest->value = map_key_number(digest->value, number);
}

static bool count_event(struct digest *digest) {
    digest->ran_elsewhere |= !pthread_equal(pthread_self(), digest->caller);
    if (++digest->event_count != digest->refused_event)
        return true;
    errno = EDOM;
    return false;
}

static bool digest_submission(void *context, const struct timeline_submission *submission) {
    const uint64_t facts[] = {submission->id,
                              submission->queue->index,
                              submission->pattern,
                              submission->lap_count,
                              submission->clock_error_ns,
                              submission->end_ns,
                              submission->wait_count ? submission->waits[0] : 0};
    mix(context, map_key_bytes(0, facts, sizeof facts));
    return count_event(context);
}

static bool digest_lap(void *context, const struct timeline_lap *lap) {
    const struct timeline_work *last = lap->works[lap->work_count - 1];
    const uint64_t facts[] = {lap->start_ns,
                              lap->cost_ns,
                              lap->flags,
                              lap->group_count,
                              last->index,
                              timeline_busy_ns(lap),
                              lap->queue->facts.check.launch_floor_ns,
                              strlen(last->kernel->facts.module_name)};
    mix(context, map_key_bytes(0, facts, sizeof facts));
    return digest_submission(context, lap->submission);
}

static bool digest_task(void *context, const struct timeline_task *task) {
    mix(context, task->facts.end_ns + task->name->index);
    return count_event(context);
}

static bool walk(struct digest *digest, bool uses_thread) {
    struct timeline *timeline = timeline_open("run", &(struct timeline_options){.uses_thread = uses_thread});
    const struct timeline_visitor visitor = {
        .context = digest, .submission = digest_submission, .lap = digest_lap, .task = digest_task};
    digest->caller = pthread_self();
    const bool was_walked = timeline_advance(timeline, &visitor) && timeline_replay(timeline, &visitor);
    const int error = errno;
    ARRAY_EACH (process, &timeline_run(timeline)->processes)
        mix(digest, (*process)->counts.timed);
    timeline_close(timeline);
    errno = error;
    return was_walked;
}

/* Definitions change as the run goes on, submissions outlast flushes, and one lap is larger than a batch. */
static void write_changing_run(void) {
    static struct capture_work works[40000];
    struct synthetic *script = judge_script((struct synthetic_options){SYNTHETIC_INSIDE});
    for (uint32_t round = 0; round < 8; round++) {
        const uint32_t kernel = synthetic_kernel(script, "kernel", 32 * (round + 1));
        capture_write_clock(script->writer, &(struct capture_clock){.device = 1, .error_ns = round});
        capture_write_queue(script->writer,
                            &(struct capture_queue){.id = 1, .device = 1, .check.launch_floor_ns = round});
        for (uint32_t i = 0; i < 3000; i++) {
            synthetic_submit_after(script, 1 + i % 2, script->submission, 0);
            synthetic_clocked(script, (struct synthetic_call[]){{kernel, 0, 900}, {1, 10, 500}}, 2, 9 * US);
            if (i % 1000 == 0)
                synthetic_flush(script);
            synthetic_ordered(script, (uint32_t[]){kernel, 1}, 2, 5 * US);
            if (i % 3 == 0)
                synthetic_wait(script);
        }
        for (size_t i = 0; i < COUNT_OF(works); i++)
            works[i].kernel = kernel;
        synthetic_lap(script, works, round == 4 ? COUNT_OF(works) : 3, 100 * US);
    }
    synthetic_close(script);
}

static void a_second_thread_sees_the_same(void **state) {
    (void)state;
    write_changing_run();
    struct digest plain = {0}, relayed = {0};
    assert_true(walk(&plain, false) && walk(&relayed, true));
    assert_true(plain.event_count > 100000 && relayed.event_count == plain.event_count);
    assert_int_equal(relayed.value, plain.value);
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    assert_true(!plain.ran_elsewhere && relayed.ran_elsewhere == (CPU_COUNT(&cores) > 1));
}

/* This run fills the ring more than once. */
static void a_refusal_ends_the_walk_with_its_error(void **state) {
    (void)state;
    synthetic_generate("run",
                       &(struct synthetic_load){.dispatches = 60000, .per_submission = 1, .submissions_per_wait = 1});
    const uint64_t events[] = {1, 100000, 180000}; /* the last is the last of the advance */
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        struct digest digest = {.refused_event = events[i]};
        assert_true(!walk(&digest, true) && errno == EDOM);
        assert_int_equal(digest.event_count, events[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JUDGE_TEST(a_second_thread_sees_the_same),
        JUDGE_TEST(a_refusal_ends_the_walk_with_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
