/* Whole programs whose sessions and Vulkan calls are joined to the GPU's work, and to the gaps in it. */
#include <pthread.h>
#include <string.h>
#include <vklap/vklap.h>

#include "on_mock.h"
#include "planted.h"

enum {
    STEPS = 10,
    ROUNDS = 10,
};

static VklapProfiler *profiler;

static VklapProfileSession begin(const char *label) {
    profiler = profiler ? profiler : vklap_profiler_new();
    return vklap_profiler_begin_session(profiler, label);
}

static void *end(void *session) {
    vklap_session_end(session, 0, 0);
    return NULL;
}

static void sleep_in(const char *label, uint32_t ms) {
    VklapProfileSession session = begin(label);
    gpu_sleep_ms(ms);
    end(&session);
}

static void on_other_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0 || pthread_join(thread, NULL) != 0)
        gpu_fail("cannot run a thread");
}

static void close_all(const struct stage *stage) {
    gpu_close(stage->gpu);
    vklap_profiler_free(profiler);
}

static const struct harness_run *run_on_mock(const char *scenario, const char *argument) {
    return mock_run_clean("", (struct harness_options){.scenario = scenario, .argument = argument});
}

static void record(const struct stage *stage, VkCommandBuffer commands) {
    gpu_barrier(commands);
    gpu_work_record(commands, &stage->work, WORKGROUPS, ROUNDS);
}

static void record_in(const char *label, const struct stage *stage, VkCommandBuffer commands) {
    VklapProfileSession session = begin(label);
    record(stage, commands);
    end(&session);
}

static VkCommandBuffer secondary;

static void *record_secondary(void *argument) {
    const struct stage *stage = argument;
    secondary = gpu_commands_in(stage->gpu, stage->gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin(secondary, 0);
    record(stage, secondary);
    record_in("worker", stage, secondary);
    gpu_end(secondary);
    return NULL;
}

/* With an argument, the first session begins before Vulkan does. The comments give each dispatch's label. */
SCENARIO(labelled) {
    VklapProfileSession setup = *argument ? begin("setup") : (VklapProfileSession){0};
    struct stage stage = stage_open(NULL, true);
    setup = *argument ? setup : begin("setup");
    stage_run(&stage, stage_chain(&stage, 1, ROUNDS)); /* setup */
    on_other_thread(end, &setup);
    VkCommandBuffer reused = stage_chain(&stage, 1, ROUNDS);
    stage_run(&stage, reused); /* none */

    VklapProfileSession decode = begin("decode");
    stage_run(&stage, reused); /* decode */
    VkCommandBuffer commands = gpu_commands(stage.gpu, 0);
    record_in("attention", &stage, commands); /* decode/attention */
    gpu_label_begin(stage.gpu, commands, "debug");
    gpu_label_begin(stage.gpu, commands, "inner");
    record(&stage, commands); /* decode/debug/inner */
    gpu_label_end(stage.gpu, commands);
    gpu_label_end(stage.gpu, commands);
    on_other_thread(record_secondary, &stage);
    vkCmdExecuteCommands(commands, 1, &secondary); /* decode, and decode/worker */
    record(&stage, commands);                      /* decode */
    gpu_end(commands);
    stage_run(&stage, commands);

    VklapProfileSession later = begin("later");
    end(&decode);
    VklapProfileSession last = begin("last");
    commands = stage_chain(&stage, 1, ROUNDS);
    end(&later);
    end(&last);
    stage_run(&stage, commands); /* later/last */
    stage_run(&stage, reused);   /* none */
    close_all(&stage);
}

static void sessions_label_what_their_thread_records_or_submits(void **state) {
    const char *const labels[] = {
        "setup",  "",           "decode", "decode/attention", "decode/debug/inner", "decode", "decode/worker",
        "decode", "later/last", ""};
    const struct harness_run *run = run_on_mock("labelled", *state);
    assert_int_equal(captured_count(&run->captured, "stir"), COUNT_OF(labels));
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        assert_string_equal(captured_find(&run->captured, "stir", i)->label, labels[i]);

    cJSON *report = json_report_with(run, "--label=decode");
    assert_int_equal(json_integer(report, "dispatches.timed"), 6);
    cJSON_Delete(report);
    report = json_report_with(run, "--label=debug/inner");
    assert_int_equal(json_integer(report, "dispatches.timed"), 1);
    cJSON_Delete(report);
    report = json_report_with(run, "--group-by=label");
    assert_int_equal(json_integer(json_find(json_at(report, "groups"), "name", "decode"), "count"), 3);
    assert_int_equal(json_integer(json_find(json_at(report, "groups"), "name", "decode/attention"), "count"), 1);
    cJSON_Delete(report);
}

/* Sessions that are never ended must not keep later ones from labelling. */
SCENARIO(abandoned) {
    struct stage stage = stage_open(NULL, true);
    for (int i = 0; i < 100; i++)
        begin("lost");
    VklapProfileSession decode = begin("decode");
    stage_run(&stage, stage_chain(&stage, 1, ROUNDS));
    end(&decode);
    close_all(&stage);
}

static void the_newest_session_always_labels(void **state) {
    (void)state;
    assert_string_equal(captured_find(&run_on_mock("abandoned", NULL)->captured, "stir", 0)->label, "lost/decode");
}

static const cJSON *starving_in(const cJSON *report) {
    return json_find(json_at(report, "findings"), "kind", "gpu_starved");
}

static int64_t meanwhile_ns(const cJSON *report, const char *name) {
    const cJSON *filler = json_find(json_at(starving_in(report), "meanwhile"), "name", name);
    return filler ? json_integer(filler, "time_ns") : 0;
}

static int64_t session_ns(const cJSON *report, const char *name, const char *member) {
    return json_integer(json_find(json_at(report, "sessions"), "name", name), member);
}

/* The GPU stands idle through "tokenize", and works through "overlapped". */
SCENARIO(filled) {
    struct stage stage = stage_open(NULL, true);
    VkCommandBuffer commands = stage_chain(&stage, 1, 30 * ROUNDS_PER_MS);
    stage_run(&stage, commands);
    for (int step = 0; step < STEPS; step++) {
        VklapProfileSession session = begin("step");
        sleep_in("tokenize", 10);
        stage_submit(&stage, commands, stage.fence);
        sleep_in("overlapped", 1);
        stage_wait(&stage);
        end(&session);
    }
    close_all(&stage);
}

static void a_gap_names_its_session_and_nested_sessions_have_self_time(void **state) {
    (void)state;
    const struct harness_run *run = run_on_mock("filled", NULL);
    cJSON *report = json_report(run);
    assert_int_equal(meanwhile_ns(report, "tokenize"), session_ns(report, "tokenize", "total_ns"));
    assert_int_equal(meanwhile_ns(report, "overlapped"), 0);
    assert_string_equal(cJSON_GetStringValue(json_at(json_at(starving_in(report), "examples")->child, "meanwhile")),
                        "tokenize");
    assert_non_null(strstr(text_report(run, NULL), "Meanwhile, in sessions: tokenize ("));

    assert_int_equal(session_ns(report, "tokenize", "self_ns"), session_ns(report, "tokenize", "total_ns"));
    const int64_t self_ns = session_ns(report, "step", "total_ns") - session_ns(report, "tokenize", "total_ns") -
                            session_ns(report, "overlapped", "total_ns");
    assert_int_equal(session_ns(report, "step", "self_ns"), self_ns);

    VklapPerformanceAnalysisReport *view = vklap_report_from_folder(run->folder, NULL);
    assert_true(view && view->session_count == 3);
    assert_string_equal(view->sessions[0]->name, "step");
    assert_int_equal(view->sessions[0]->self_ns, self_ns);
    assert_string_equal(view->bottleneck_analysis.findings[0].kind, "gpu_starved");
    assert_string_equal(view->finding_details[0]->meanwhile[0].name, "tokenize");
    assert_int_equal(view->finding_details[0]->lost_per_step_ns, json_integer(starving_in(report), "lost_per_step_ns"));
    vklap_report_free(view);
    cJSON_Delete(report);
}

static void *load_batch(void *unused) {
    sleep_in("load", 10);
    return unused;
}

/* Too few writes for every call to be timed, and enough for a call to outlast a reading of the clock. */
static void update_descriptors(const struct stage *stage) {
    const VkDescriptorBufferInfo range = {stage->work.buffer.handle, 0, 256};
    VkWriteDescriptorSet writes[24];
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        writes[i] = (VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = stage->work.set,
                                           .descriptorCount = 1, .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .pBufferInfo = &range};
    vkUpdateDescriptorSets(stage->gpu->device, COUNT_OF(writes), writes, 0, NULL);
}

static void call_once(struct stage *stage, const char *what, VkCommandBuffer commands) {
    if (strcmp(what, "load") == 0) {
        on_other_thread(load_batch, NULL);
    } else if (strcmp(what, "recording") == 0) {
        vkCmdPushConstants(commands, stage->work.kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &(uint32_t){0});
    } else if (strcmp(what, "allocating") == 0) {
        VkDeviceMemory memory;
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 1 << 16};
        GPU_CHECK(vkAllocateMemory(stage->gpu->device, &info, NULL, &memory));
        vkFreeMemory(stage->gpu->device, memory, NULL);
    } else if (strcmp(what, "compiling") == 0) {
        gpu_destroy(stage->gpu, VK_OBJECT_TYPE_SHADER_MODULE,
                    (uint64_t)gpu_module(stage->gpu, gpu_work_code, gpu_work_code_bytes));
    } else if (strcmp(what, "updating descriptors") == 0) {
        update_descriptors(stage);
    }
}

/* Before each step the host spends 10 ms on what the argument says. */
SCENARIO(calling) {
    struct stage stage = stage_open(NULL, true);
    const bool records = strcmp(argument, "recording") == 0;
    const bool begins_early = records || strcmp(argument, "nothing, with an empty buffer open") == 0;
    for (int step = 0; step < STEPS; step++) {
        VkCommandBuffer commands = begins_early ? gpu_commands(stage.gpu, 0) : VK_NULL_HANDLE;
        if (records)
            record(&stage, commands);
        for (const int64_t end_ns = clock_now_ns() + 10 * NS_PER_MS; clock_now_ns() < end_ns;)
            call_once(&stage, argument, commands);
        commands = begins_early ? commands : gpu_commands(stage.gpu, 0);
        record(&stage, commands);
        gpu_end(commands);
        stage_run(&stage, commands);
    }
    close_all(&stage);
}

/* On lavapipe, whose calls do some work. The loop around them takes time too. */
static void a_gap_names_what_the_host_did(void **state) {
    cJSON *report = json_report(
        harness_run_clean(&(struct harness_options){.scenario = "calling", .argument = *state, .no_validation = true}));
    assert_in_range(meanwhile_ns(report, *state), NS_PER_MS, json_integer(starving_in(report), "lost_ns"));
    cJSON_Delete(report);
}

static void time_outside_vulkan_is_put_down_to_no_call(void **state) {
    cJSON *report = json_report(run_on_mock("calling", *state));
    const cJSON *filler;
    cJSON_ArrayForEach(filler, json_at(starving_in(report), "meanwhile"))
        assert_true(json_integer(filler, "time_ns") < json_integer(starving_in(report), "lost_ns") / 2);
    assert_int_equal(meanwhile_ns(report, "updating descriptors") + meanwhile_ns(report, "compiling"), 0);
    cJSON_Delete(report);
}

#define TEST_WITH(test, argument)                                                                                      \
    { #test " " argument, test, NULL, NULL, (void *)(argument) }

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TEST_WITH(sessions_label_what_their_thread_records_or_submits, ""),
        TEST_WITH(sessions_label_what_their_thread_records_or_submits, "before Vulkan"),
        cmocka_unit_test(the_newest_session_always_labels),
        cmocka_unit_test(a_gap_names_its_session_and_nested_sessions_have_self_time),
        TEST_WITH(a_gap_names_what_the_host_did, "load"),
        TEST_WITH(a_gap_names_what_the_host_did, "recording"),
        TEST_WITH(a_gap_names_what_the_host_did, "allocating"),
        TEST_WITH(a_gap_names_what_the_host_did, "compiling"),
        TEST_WITH(a_gap_names_what_the_host_did, "updating descriptors"),
        TEST_WITH(time_outside_vulkan_is_put_down_to_no_call, "nothing"),
        TEST_WITH(time_outside_vulkan_is_put_down_to_no_call, "nothing, with an empty buffer open"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
