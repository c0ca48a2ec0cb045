/* Sessions, transfers and tasks within one process, with no run. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "api/history.h"
#include "api/labels.h"
#include "api/snapshot.h"
#include "base/clock.h"
#include "fixture.h"
#include "seen.h"

static VklapProfiler *profiler;

static int make_profiler(void **state) {
    (void)state;
    return (profiler = vklap_profiler_new()) ? 0 : -1;
}

static int free_profiler(void **state) {
    (void)state;
    vklap_profiler_free(profiler);
    return 0;
}

static struct seen snapshot(VklapProfiler *of) {
    size_t size_bytes;
    void *bytes = profile_snapshot(of, &size_bytes);
    struct seen seen = {0};
    seen_add(&seen, capture_reader_open_memory(bytes, size_bytes));
    free(bytes);
    assert_int_equal(seen.complete_files, 1);
    return seen;
}

static void record(VklapProfiler *into, const char *label, uint64_t duration_ns, uint64_t memory_bytes) {
    VklapProfileSession session = vklap_profiler_begin_session(into, label);
    vklap_session_end_with_duration(&session, duration_ns, memory_bytes, 8);
}

static void a_session_takes_the_elapsed_time_and_ends_once(void **state) {
    (void)state;
    const int64_t before_ns = clock_now_ns();
    VklapProfileSession session = vklap_profiler_begin_session(profiler, "blur");
    usleep(2000);
    assert_true(vklap_session_end(&session, 4096, 64));
    const int64_t after_ns = clock_now_ns();
    assert_false(vklap_session_end(&session, 1, 1));
    assert_false(vklap_session_end_with_duration(&session, 1, 1, 1));
    vklap_profiler_begin_session(profiler, "never ended");
    const struct seen seen = snapshot(profiler);
    assert_int_equal(seen.laps[CAPTURE_WORK_SESSION], 1);
    assert_in_range(seen.lap.start_ns, before_ns, after_ns);
    assert_in_range(seen.lap.duration_ns, 2 * NS_PER_MS, after_ns - before_ns);
    assert_string_equal(seen.label, "blur");
    assert_int_equal(seen.work.memory_bytes, 4096);
    assert_int_equal(seen.work.compute_units, 64);
    assert_int_equal(seen.thread, gettid());
}

static void statistics_are_kept_by_label(void **state) {
    (void)state;
    char label[] = "one";
    record(profiler, label, 3000, 1000);
    record(profiler, "one", 1000, 7000);
    record(profiler, "one", 8000, VKLAP_UNKNOWN_BYTES);
    strcpy(label, "two");
    record(profiler, label, 0, 5);
    record(profiler, NULL, UINT64_MAX, 0);
    const VklapProfileStats one = vklap_profiler_get_stats(profiler, "one");
    assert_int_equal(one.count, 3);
    assert_int_equal(one.total_ns, 12000);
    assert_int_equal(one.min_ns, 1000);
    assert_int_equal(one.max_ns, 8000);
    assert_true(one.mean_ns == 4000 && one.bytes_per_s == 2e9);
    assert_int_equal(one.memory_bytes, 8000);
    assert_int_equal(one.compute_units, 24);
    assert_true(vklap_profiler_get_stats(profiler, "two").bytes_per_s == 0);
    assert_int_equal(vklap_profiler_get_stats(profiler, "unnamed").max_ns, CAPTURE_MAX_DURATION_NS);
    assert_int_equal(vklap_profiler_get_stats(profiler, "absent").count, 0);
    VklapProfileStats all[2];
    assert_int_equal(vklap_profiler_list_stats(profiler, all, 2), 3);
    assert_string_equal(all[0].label, "one");
    assert_string_equal(all[1].label, "two");
}

static void transfers_are_kept_by_direction(void **state) {
    (void)state;
    assert_true(vklap_profiler_record_transfer(profiler, VKLAP_HOST_TO_DEVICE, 6000, 2000));
    assert_true(vklap_profiler_record_transfer(profiler, VKLAP_DEVICE_TO_HOST, 10, 20));
    assert_true(vklap_profiler_record_transfer(profiler, VKLAP_DEVICE_TO_HOST, 10, 5000000));
    assert_false(vklap_profiler_record_transfer(profiler, (VklapTransferDirection)2, 1, 1));
    const int64_t after_ns = clock_now_ns();
    assert_true(vklap_profiler_get_transfer_stats(profiler, VKLAP_HOST_TO_DEVICE).bytes_per_s == 3e9);
    assert_int_equal(vklap_profiler_get_transfer_stats(profiler, VKLAP_DEVICE_TO_HOST).count, 2);
    assert_int_equal(vklap_profiler_list_stats(profiler, NULL, 0), 0);
    const struct seen seen = snapshot(profiler);
    assert_int_equal(seen.laps[CAPTURE_WORK_UPLOAD], 1);
    assert_int_equal(seen.laps[CAPTURE_WORK_DOWNLOAD], 2);
    assert_true(seen.lap.start_ns + seen.lap.duration_ns <= after_ns);
}

static void a_reset_forgets_one_profiler_alone(void **state) {
    (void)state;
    VklapProfiler *other = vklap_profiler_new();
    const VklapAsyncTaskProfiler task = vklap_task_default();
    record(profiler, "step", 100, 0);
    record(other, "step", 20, 0);
    vklap_profiler_record_task(profiler, &task);
    vklap_profiler_record_transfer(profiler, VKLAP_HOST_TO_DEVICE, 1, 1);
    vklap_profiler_reset(profiler);
    record(profiler, "step", 3, 0);
    assert_int_equal(vklap_profiler_get_stats(profiler, "step").total_ns, 3);
    assert_int_equal(vklap_profiler_get_transfer_stats(profiler, VKLAP_HOST_TO_DEVICE).count, 0);
    assert_int_equal(snapshot(profiler).total_ns, 3);
    assert_int_equal(snapshot(profiler).tasks, 0);
    assert_int_equal(snapshot(other).total_ns, 20);
    record(other, "step", 1, 0); /* still in this thread's buffer when its profiler goes */
    vklap_profiler_free(other);
    assert_int_equal(snapshot(profiler).total_ns, 3);
}

static void *record_many(void *label) {
    for (int i = 0; i < 10000; i++) {
        record(profiler, "shared", 2, 1);
        record(profiler, label, 3, 1);
        if (i % 1000 == 0)
            vklap_profiler_get_stats(profiler, "shared");
    }
    return NULL;
}

static void threads_lose_nothing(void **state) {
    (void)state;
    pthread_t threads[8];
    char labels[8][2] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, record_many, labels[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(vklap_profiler_get_stats(profiler, "shared").count, 80000);
    assert_int_equal(vklap_profiler_get_stats(profiler, "h").total_ns, 30000);
    assert_int_equal(snapshot(profiler).total_ns, 400000);
}

static void statistics_stay_exact_when_the_history_is_full(void **state) {
    (void)state;
    for (int i = 0; i < HISTORY_SESSIONS + 77; i++)
        record(profiler, "step", 1, 0);
    assert_int_equal(vklap_profiler_get_stats(profiler, "step").count, HISTORY_SESSIONS + 77);
    const struct seen seen = snapshot(profiler);
    assert_int_equal(seen.laps[CAPTURE_WORK_SESSION], HISTORY_SESSIONS);
    assert_true(seen.note_kind == CAPTURE_NOTE_LOSS && strstr(seen.warning, "oldest 77 "));
}

static void poll_once(VklapAsyncTaskProfiler *task, bool is_ready) {
    vklap_task_on_poll_start(task);
    usleep(500);
    vklap_task_on_poll_end(task, is_ready);
}

static void a_task_counts_its_polls(void **state) {
    (void)state;
    VklapAsyncTaskProfiler task = vklap_task_default();
    assert_string_equal(task.name, "unnamed");
    assert_true(vklap_task_efficiency(&task) == 0 && vklap_task_avg_poll_us(&task) == 0 &&
                vklap_task_yield_ratio(&task) == 0);
    poll_once(&task, true);
    assert_true(vklap_task_efficiency(&task) == 1 && vklap_task_yield_ratio(&task) == 0);

    task = vklap_task_new("fence");
    const uint64_t before_cycles = clock_cycles();
    poll_once(&task, false);
    poll_once(&task, true);
    assert_in_range(task.total_poll_cycles, 1, clock_cycles() - before_cycles);
    assert_true(task.poll_count == 2 && task.yield_count == 1 && task.total_poll_ns >= NS_PER_MS);
    assert_true(vklap_task_efficiency(&task) == 0.5 && vklap_task_yield_ratio(&task) == 0.5);
    assert_float_equal(vklap_task_avg_poll_us(&task), (double)task.total_poll_ns / 2000, 0.01);

    assert_int_equal(snapshot(profiler).tasks, 0);
    assert_true(vklap_profiler_record_task(profiler, &task));
    const struct seen seen = snapshot(profiler);
    assert_string_equal(seen.task_name, "fence");
    assert_true(seen.tasks == 1 && seen.task.poll_count == 2 && seen.task.yield_count == 1);
    assert_true(seen.task.total_poll_ns == task.total_poll_ns && seen.task.total_poll_cycles == task.total_poll_cycles);
    assert_true(seen.task.start_ns < seen.task.last_yield_ns && seen.task.last_yield_ns < seen.task.end_ns);
    assert_int_equal(seen.task.flags, CAPTURE_TASK_READY);
}

static void misuse_of_a_task_is_defined(void **state) {
    (void)state;
    VklapAsyncTaskProfiler task = vklap_task_new("odd");
    vklap_task_on_poll_end(&task, false);
    assert_true(task.poll_count == 1 && task.yield_count == 1 && !task.total_poll_ns && !task.total_poll_cycles);
    vklap_task_on_poll_start(&task);
    usleep(2000);
    const int64_t restart_ns = clock_now_ns();
    poll_once(&task, false);
    assert_true(task.poll_count == 2 && task.total_poll_ns <= (uint64_t)(clock_now_ns() - restart_ns));
    vklap_task_on_poll_start(&task);
    vklap_profiler_record_task(profiler, &task);
    assert_true(snapshot(profiler).task.poll_count == 2 && snapshot(profiler).task.flags == 0);
}

static void copies_are_independent_and_record_nothing(void **state) {
    (void)state;
    VklapAsyncTaskProfiler task = vklap_task_new("first"), copy = vklap_task_new("second");
    poll_once(&task, false);
    VklapAsyncTaskProfiler clone = vklap_task_clone(&task);
    vklap_task_copy(&copy, &task);
    poll_once(&clone, true);
    assert_true(task.poll_count == 1 && copy.poll_count == 1 && clone.poll_count == 2);
    assert_string_equal(copy.name, "first");
    assert_int_equal(vklap_task_to_execution_node(&clone).total_poll_ns, clone.total_poll_ns);
    assert_int_equal(snapshot(profiler).tasks, 0);
}

static void a_node_made_by_hand_ends_when_added(void **state) {
    (void)state;
    VklapExecutionNode node = {.poll_count = 4, .yield_count = 3, .total_poll_ns = 900};
    memset(node.name, 'x', sizeof node.name);
    const int64_t before_ns = clock_now_ns();
    assert_true(vklap_profiler_add_execution_node(profiler, &node));
    const struct seen seen = snapshot(profiler);
    assert_in_range(seen.task.end_ns, before_ns, clock_now_ns());
    assert_int_equal(seen.task.end_ns - seen.task.start_ns, 900);
    assert_int_equal(strlen(seen.task_name), VKLAP_NAME_BYTES - 1);
}

static void names_are_cut_and_shown_safely(void **state) {
    (void)state;
    char text[2 * VKLAP_NAME_BYTES + 1] = "";
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = "\xc3\xa9"[i % 2];
    VklapAsyncTaskProfiler task = vklap_task_new(text);
    assert_int_equal(strlen(task.name), VKLAP_NAME_BYTES - 2);
    task = vklap_task_new("a\033b");
    vklap_task_on_poll_end(&task, false);
    const char *expected = "VklapAsyncTaskProfiler { name: \"a?b\", poll_count: 1, yield_count: 1, total_poll_ns: 0, "
                           "total_poll_cycles: 0 }";
    assert_int_equal(vklap_task_debug_text(&task, NULL, 9), strlen(expected));
    vklap_task_debug_text(&task, text, sizeof text);
    assert_string_equal(text, expected);
    vklap_task_debug_text(&task, text, 6);
    assert_string_equal(text, "Vklap");
}

static void null_is_taken_everywhere(void **state) {
    (void)state;
    VklapProfileSession session = vklap_profiler_begin_session(NULL, "x");
    vklap_profiler_reset(NULL);
    vklap_profiler_free(NULL);
    vklap_task_on_poll_start(NULL);
    vklap_task_on_poll_end(NULL, true);
    vklap_task_copy(NULL, NULL);
    assert_false(vklap_session_end(&session, 0, 0) || vklap_session_end(NULL, 0, 0) ||
                 vklap_profiler_record_transfer(NULL, VKLAP_HOST_TO_DEVICE, 0, 0) ||
                 vklap_profiler_record_task(profiler, NULL) || vklap_profiler_add_execution_node(profiler, NULL));
    assert_false(vklap_profiler_list_stats(NULL, NULL, 0) || vklap_profiler_get_stats(NULL, NULL).count ||
                 vklap_task_debug_text(NULL, NULL, 0) || vklap_task_to_execution_node(NULL).poll_count);
    assert_true(vklap_task_efficiency(NULL) + vklap_task_avg_poll_us(NULL) + vklap_task_yield_ratio(NULL) == 0);
}

/* These two come last, since the labels are the process's. */
static void numbered_labels_leave_room_for_others(void **state) {
    (void)state;
    for (int i = 0; i < 2 * LABELS_MAX; i++) {
        char label[32];
        snprintf(label, sizeof label, "request %d", i);
        record(profiler, label, 1, 0);
    }
    record(profiler, "shutdown", 1, 0);
    assert_int_equal(vklap_profiler_get_stats(profiler, "shutdown").count, 1);
    const size_t exact_count = vklap_profiler_list_stats(profiler, NULL, 0) - 2;
    assert_in_range(exact_count, LABELS_EXACT - 100, LABELS_EXACT);
    assert_int_equal(vklap_profiler_get_stats(profiler, "request #").count, 2 * LABELS_MAX - exact_count);
}

static void labels_past_the_limit_share_one(void **state) {
    (void)state;
    for (int i = 0; i < 2 * LABELS_MAX; i++) {
        char label[16];
        snprintf(label, sizeof label, "%c%c%c%c", 'a' + i % 16, 'a' + i / 16 % 16, 'a' + i / 256 % 16, 'a' + i / 4096);
        record(profiler, label, 1, 0);
    }
    VklapProfileStats first;
    const size_t count = vklap_profiler_list_stats(profiler, &first, 1);
    assert_in_range(count, LABELS_MAX - LABELS_EXACT - 100, LABELS_MAX - LABELS_EXACT);
    assert_string_equal(first.label, "(too many labels)");
    assert_int_equal(first.count + count - 1, 2 * LABELS_MAX);
    assert_int_equal(vklap_profiler_get_stats(profiler, first.label).count, first.count);
}

int main(void) {
    setenv("VKLAP_DISABLE", "1", 1);
#define TEST(test) cmocka_unit_test_setup_teardown(test, make_profiler, free_profiler)
    const struct CMUnitTest tests[] = {
        TEST(a_session_takes_the_elapsed_time_and_ends_once),
        TEST(statistics_are_kept_by_label),
        TEST(transfers_are_kept_by_direction),
        TEST(a_reset_forgets_one_profiler_alone),
        TEST(threads_lose_nothing),
        TEST(statistics_stay_exact_when_the_history_is_full),
        TEST(a_task_counts_its_polls),
        TEST(misuse_of_a_task_is_defined),
        TEST(copies_are_independent_and_record_nothing),
        TEST(a_node_made_by_hand_ends_when_added),
        TEST(names_are_cut_and_shown_safely),
        TEST(null_is_taken_everywhere),
        TEST(numbered_labels_leave_room_for_others),
        TEST(labels_past_the_limit_share_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
