/* Where a group ends: at a dependency, or a chain of them, whose scopes cover the work on both sides. */
#include "pattern.h"

/* A script is a list of words. "a", "b" and "c" dispatch, and "copy" copies, each on memory of its own. "X>Y" is a
 * barrier between stages, and "X>Y,V>W" one command with two. "set:X" and "wait:X>Y" use an event. */
struct boundary {
    const char *script, *laps;
};

static const struct boundary in_both_versions[] = {
    {"a b c", "a+b+c"},
    {"a compute>compute b c compute>compute", "a b+c"},
    {"compute>compute a compute>compute compute>compute b", "a b"},
    {"a all>all b", "a b"},
    /* A source covers the stages logically before it, and a destination those after it. */
    {"a bottom>top b", "a b"},
    {"a compute>indirect b", "a b"},
    {"a indirect>compute b", "a+b"},
    {"a top>compute b", "a+b"},
    {"a compute>bottom b", "a+b"},
    {"a top>bottom b", "a+b"},
    {"a compute>host b", "a+b"},
    {"a host>compute b", "a+b"},
    {"a transfer>transfer b", "a+b"},
    {"a compute>transfer b", "a+b"},
    {"a transfer>compute b", "a+b"},
    /* Chains. */
    {"a compute>transfer transfer>compute b", "a b"},
    {"a compute>transfer transfer>transfer transfer>compute b", "a b"},
    {"a compute>transfer all>compute b", "a b"},
    {"a transfer>compute compute>transfer b", "a+b"},
    {"a compute>transfer b transfer>compute c", "a+b+c"},
    /* Other work. */
    {"a copy b", "a+copy+b"},
    {"a compute>transfer copy transfer>compute b", "a copy b"},
    {"a all>all copy all>all b", "a copy b"},
    {"copy compute>compute a", "copy+a"},
    {"a compute>compute copy", "a+copy"},
    {"a copy all>compute b", "a+copy b"},
    /* An event orders only the work before its set. */
    {"a set:compute wait:compute>compute b", "a b"},
    {"a set:compute b wait:compute>compute c", "a+b+c"},
    {"set:compute a wait:compute>compute b", "a+b"},
    {"a set:transfer wait:transfer>compute b", "a+b"},
    {"a set:compute wait:compute>transfer transfer>compute b", "a b"},
    {"a compute>transfer set:transfer wait:transfer>compute b", "a b"},
    {"a set:compute b", "a+b"},
};

static const struct boundary in_version_2[] = {
    {"a none>compute b", "a+b"},
    {"a compute>none b", "a+b"},
    {"a compute>copy copy copy>compute b", "a copy b"},
    {"a compute>copy transfer>compute b", "a b"},
    {"a compute>clear copy>compute b", "a+b"},
    /* The barriers of one command neither merge nor chain. */
    {"a compute>transfer,transfer>compute b", "a+b"},
    {"a transfer>transfer,compute>compute b", "a b"},
};

static VkPipelineStageFlags2 stage_parse(const char *word) {
    static const struct {
        const char *name;
        VkPipelineStageFlags2 stage;
    } stages[] = {
        {"none", VK_PIPELINE_STAGE_2_NONE},
        {"top", VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT},
        {"indirect", VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT},
        {"compute", VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT},
        {"transfer", VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT},
        {"copy", VK_PIPELINE_STAGE_2_COPY_BIT},
        {"clear", VK_PIPELINE_STAGE_2_CLEAR_BIT},
        {"host", VK_PIPELINE_STAGE_2_HOST_BIT},
        {"bottom", VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT},
        {"all", VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT},
    };
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (strncmp(word, stages[i].name, strlen(stages[i].name)) == 0)
            return stages[i].stage;
    gpu_fail("no stage is named %s", word);
}

struct player {
    struct gpu *gpu;
    bool version_2;
    struct gpu_work works[3];
    struct gpu_buffer from, to;
    VkCommandBuffer commands;
    VkEvent event;
};

struct dependency {
    VkMemoryBarrier2 barriers[2];
    VkDependencyInfo info;
    VkPipelineStageFlags before, after; /* the first barrier, for version 1 */
};

static void dependency_parse(struct dependency *dependency, const char *word) {
    dependency->info =
        (VkDependencyInfo){.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .pMemoryBarriers = dependency->barriers};
    for (bool more = true; more;) {
        dependency->barriers[dependency->info.memoryBarrierCount++] =
            (VkMemoryBarrier2){.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                               .srcStageMask = stage_parse(word),
                               .dstStageMask = stage_parse(strchr(word, '>') + 1)};
        word += strcspn(word, ", ");
        more = *word++ == ',';
    }
    dependency->before = (VkPipelineStageFlags)dependency->barriers[0].srcStageMask;
    dependency->after = (VkPipelineStageFlags)dependency->barriers[0].dstStageMask;
}

/* Version 2 wants the whole dependency at the set, so it is taken from the wait that follows. */
static void set_play(const struct player *player, const char *word) {
    const char *wait = strstr(word, "wait:");
    struct dependency dependency;
    dependency_parse(&dependency, wait ? wait + strlen("wait:") : "compute>compute");
    if (player->version_2)
        vkCmdSetEvent2(player->commands, player->event, &dependency.info);
    else
        vkCmdSetEvent(player->commands, player->event, (VkPipelineStageFlags)stage_parse(word));
}

static void wait_play(const struct player *player, const char *word) {
    struct dependency dependency;
    dependency_parse(&dependency, word);
    if (player->version_2)
        vkCmdWaitEvents2(player->commands, 1, &player->event, &dependency.info);
    else
        vkCmdWaitEvents(player->commands, 1, &player->event, dependency.before, dependency.after, 0, NULL, 0, NULL, 0,
                        NULL);
}

static void barrier_play(const struct player *player, const char *word) {
    struct dependency dependency;
    dependency_parse(&dependency, word);
    if (player->version_2)
        vkCmdPipelineBarrier2(player->commands, &dependency.info);
    else
        vkCmdPipelineBarrier(player->commands, dependency.before, dependency.after, 0, 0, NULL, 0, NULL, 0, NULL);
}

static void script_play(struct player *player, const char *script) {
    player->commands = gpu_commands(player->gpu, 0);
    player->event = gpu_event(player->gpu);
    for (const char *word = script; *(word += strspn(word, " ")); word += strcspn(word, " ")) {
        size_t word_bytes = strcspn(word, " ");
        if (word_bytes == 1)
            gpu_work_record(player->commands, &player->works[*word - 'a'], 1, 1);
        else if (strncmp(word, "set:", strlen("set:")) == 0)
            set_play(player, word + strlen("set:"));
        else if (strncmp(word, "wait:", strlen("wait:")) == 0)
            wait_play(player, word + strlen("wait:"));
        else if (memchr(word, '>', word_bytes))
            barrier_play(player, word);
        else
            gpu_copy(player->commands, &player->from, &player->to);
    }
    rig_run(player->gpu, player->commands);
}

static void scripts_play(const struct boundary *boundaries, size_t count, bool version_2) {
    struct gpu *gpu = gpu_open(&(struct gpu_options){.api_version = version_2 ? VK_API_VERSION_1_3 : 0});
    struct player player = {.gpu = gpu,
                            .version_2 = version_2,
                            .works = {gpu_work(gpu, "a", 1), gpu_work(gpu, "b", 1), gpu_work(gpu, "c", 1)},
                            .from = gpu_buffer(gpu, 4096, GPU_MEMORY_DEVICE),
                            .to = gpu_buffer(gpu, 4096, GPU_MEMORY_DEVICE)};
    for (size_t i = 0; i < count; i++)
        script_play(&player, boundaries[i].script);
    gpu_work_check(&player.works[0], count);
    gpu_close(gpu);
}

static void expect_boundaries(const struct captured *captured, const struct boundary *boundaries, size_t count) {
    char expected[1024] = "", *end = expected;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? " | " : ""), boundaries[i].laps);
    expect_laps(captured, expected);
    ARRAY_EACH (lap, &captured->laps)
        assert_false(lap->flags & CAPTURE_LAP_UNCERTAIN);
}

SCENARIO(first_version) {
    scripts_play(in_both_versions, COUNT_OF(in_both_versions), false);
}

TEST(first_version) {
    expect_boundaries(pattern_run(test), in_both_versions, COUNT_OF(in_both_versions));
}

SCENARIO(second_version) {
    scripts_play(in_both_versions, COUNT_OF(in_both_versions), true);
}

TEST(second_version) {
    expect_boundaries(pattern_run(test), in_both_versions, COUNT_OF(in_both_versions));
}

SCENARIO(only_in_the_second_version) {
    scripts_play(in_version_2, COUNT_OF(in_version_2), true);
}

TEST(only_in_the_second_version) {
    expect_boundaries(pattern_run(test), in_version_2, COUNT_OF(in_version_2));
}

/* The barrier orders "b" after "a" but not after the copy. Either all three share a lap, or the lap of "b", which may
 * have begun while the copy ran, says that it is uncertain. */
SCENARIO(after_only_a_part_of_the_group) {
    scripts_play(&(struct boundary){.script = "a copy compute>compute b"}, 1, false);
}

TEST_ONCE(after_only_a_part_of_the_group) {
    const struct captured *captured = pattern_run(test);
    bool is_parted = captured->laps.count > 1;
    expect_laps(captured, is_parted ? "a+copy b" : "a+copy+b");
    assert_int_equal((captured->laps.items[is_parted].flags & CAPTURE_LAP_UNCERTAIN) != 0, is_parted);
}

/* A barrier on one buffer or image still orders the execution of all work in its stages. */
SCENARIO(on_a_buffer_or_an_image) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3});
    struct rig_image image = rig_image(rig.gpu, VK_IMAGE_USAGE_STORAGE_BIT, 1);
    const VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    VkBufferMemoryBarrier buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                    .buffer = gpu_buffer(rig.gpu, 4, GPU_MEMORY_DEVICE).handle,
                                    .size = VK_WHOLE_SIZE};
    VkBufferMemoryBarrier2 buffer_2 = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
                                       .srcStageMask = compute,
                                       .dstStageMask = compute,
                                       .buffer = buffer.buffer,
                                       .size = VK_WHOLE_SIZE};
    VkImageMemoryBarrier2 image_2 = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                     .srcStageMask = compute,
                                     .dstStageMask = compute,
                                     .oldLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .image = image.handle,
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkDependencyInfo dependencies[] = {
        {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .bufferMemoryBarrierCount = 1, .pBufferMemoryBarriers = &buffer_2},
        {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &image_2},
        {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO},
    };
    for (size_t turn = 0; turn < 2 + COUNT_OF(dependencies); turn++) {
        VkCommandBuffer commands = gpu_commands(rig.gpu, 0);
        gpu_work_record(commands, &rig.a, 1, 1);
        if (turn == 0)
            rig_image_prepare(commands, &image);
        else if (turn == 1)
            vkCmdPipelineBarrier(commands, compute, compute, 0, 0, NULL, 1, &buffer, 0, NULL);
        else
            vkCmdPipelineBarrier2(commands, &dependencies[turn - 2]);
        gpu_work_record(commands, &rig.b, 1, 1);
        rig_run(rig.gpu, commands);
    }
    rig_close(&rig, 5, 5);
}

TEST(on_a_buffer_or_an_image) {
    expect_laps(pattern_run(test), "a b | a b | a b | a b | a+b");
}
