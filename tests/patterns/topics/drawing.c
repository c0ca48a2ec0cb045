/* Programs that also draw. No stamp, reset or barrier may stand inside a pass, or between its parts. */
#include "json_report.h"
#include "pattern.h"

#include "cover.vert.h"
#include "white.frag.h"

#define GRAPHICS VK_PIPELINE_BIND_POINT_GRAPHICS

enum {
    VIEWS = 2,
    VIEW_MASK = (1 << VIEWS) - 1,
};

static const VkRect2D area = {.extent = {RIG_IMAGE_SIDE, RIG_IMAGE_SIDE}};

struct canvas {
    struct rig rig;
    struct rig_image image;
    VkRenderPass pass; /* null for dynamic rendering */
    VkFramebuffer framebuffer;
    VkPipeline pipeline;
};

static void pass_create(struct canvas *canvas) {
    struct gpu *gpu = canvas->rig.gpu;
    VkAttachmentDescription attachment = {.format = RIG_IMAGE_FORMAT,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}};
    VkRenderPassMultiviewCreateInfo views = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                             .subpassCount = 1,
                                             .pViewMasks = &(uint32_t){VIEW_MASK}};
    VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .pNext = &views,
                                   .attachmentCount = 1,
                                   .pAttachments = &attachment,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass};
    GPU_CHECK(vkCreateRenderPass(gpu->device, &pass, NULL, &canvas->pass));
    gpu_own(gpu, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)canvas->pass);
    VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           .renderPass = canvas->pass,
                                           .attachmentCount = 1,
                                           .pAttachments = &canvas->image.view,
                                           .width = RIG_IMAGE_SIDE,
                                           .height = RIG_IMAGE_SIDE,
                                           .layers = 1};
    GPU_CHECK(vkCreateFramebuffer(gpu->device, &framebuffer, NULL, &canvas->framebuffer));
    gpu_own(gpu, VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)canvas->framebuffer);
}

/* A `library` holds all of the pipeline but its output, and is linked into it. */
static void pipeline_create(struct canvas *canvas, bool library, const VkSpecializationInfo *constants) {
#define STATE(Name, NAME, ...)                                                                                         \
    .p##Name##State = &(VkPipeline##Name##StateCreateInfo) {                                                           \
        .sType = VK_STRUCTURE_TYPE_PIPELINE_##NAME##_STATE_CREATE_INFO, __VA_ARGS__                                    \
    }
    struct gpu *gpu = canvas->rig.gpu;
    const VkPipelineShaderStageCreateInfo stages[] = {
        {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
         .stage = VK_SHADER_STAGE_VERTEX_BIT,
         .module = gpu_module(gpu, cover_vert, sizeof cover_vert),
         .pName = "main"},
        {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
         .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
         .module = gpu_module(gpu, white_frag, sizeof white_frag),
         .pSpecializationInfo = constants,
         .pName = "main"},
    };
    VkPipelineRenderingCreateInfo dynamic = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                             .viewMask = VIEW_MASK,
                                             .colorAttachmentCount = 1,
                                             .pColorAttachmentFormats = &(VkFormat){RIG_IMAGE_FORMAT}};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = canvas->pass ? NULL : &dynamic,
        .stageCount = COUNT_OF(stages),
        .pStages = stages,
        STATE(VertexInput, VERTEX_INPUT, .flags = 0),
        STATE(InputAssembly, INPUT_ASSEMBLY, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        STATE(Viewport, VIEWPORT, .viewportCount = 1,
              .pViewports = &(VkViewport){0, 0, RIG_IMAGE_SIDE, RIG_IMAGE_SIDE, 0, 1}, .scissorCount = 1,
              .pScissors = &area),
        STATE(Rasterization, RASTERIZATION, .lineWidth = 1),
        STATE(Multisample, MULTISAMPLE, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT),
        STATE(ColorBlend, COLOR_BLEND, .attachmentCount = 1,
              .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}),
        .layout = canvas->rig.a.kernel.layout,
        .renderPass = canvas->pass,
    };
    const VkFlags output = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
    VkGraphicsPipelineLibraryCreateInfoEXT parts = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, .flags = output - 1};
    VkPipeline shaders;
    const VkPipelineLibraryCreateInfoKHR linked = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, .libraryCount = 1, .pLibraries = &shaders};
    if (library) {
        info.pNext = &parts;
        info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        GPU_CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &shaders));
        gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)shaders);
        parts = (VkGraphicsPipelineLibraryCreateInfoEXT){parts.sType, (void *)&linked, output};
        info.flags = info.stageCount = 0;
        info.pStages = NULL;
    }
    GPU_CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &canvas->pipeline));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)canvas->pipeline);
#undef STATE
}

static struct canvas canvas_open(bool dynamic, bool library) {
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
        .graphicsPipelineLibrary = VK_TRUE};
    const char *const *extensions = GPU_NAMES("VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library");
    VkPhysicalDeviceDynamicRenderingFeatures rendering = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
        .pNext = library ? &libraries : NULL,
        .dynamicRendering = VK_TRUE};
    VkPhysicalDeviceMultiviewFeatures multiview = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES, .pNext = &rendering, .multiview = VK_TRUE};
    struct canvas canvas = {.rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3,
                                                                  .extensions = library ? extensions : NULL,
                                                                  .device_next = &multiview,
                                                                  .queue_flags = VK_QUEUE_GRAPHICS_BIT})};
    canvas.image = rig_image(canvas.rig.gpu, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VIEWS);
    if (!dynamic)
        pass_create(&canvas);
    pipeline_create(&canvas, library, NULL);
    VkCommandBuffer commands = gpu_commands(canvas.rig.gpu, 0);
    rig_image_prepare(commands, &canvas.image);
    gpu_run(canvas.rig.gpu, commands);
    return canvas;
}

/* The first view must be white. Older lavapipes leave the second as it was, with or without a layer. */
static void canvas_close(const struct canvas *canvas, uint64_t a_rounds, uint64_t b_rounds) {
    struct gpu *gpu = canvas->rig.gpu;
    struct gpu_buffer pixels = gpu_buffer(gpu, RIG_IMAGE_BYTES, GPU_MEMORY_HOST);
    VkBufferImageCopy region = rig_image_region(1);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    vkCmdCopyImageToBuffer(commands, canvas->image.handle, VK_IMAGE_LAYOUT_GENERAL, pixels.handle, 1, &region);
    rig_run(gpu, commands);
    REQUIRE(pixels.words[0] == UINT32_MAX);
    rig_close(&canvas->rig, a_rounds, b_rounds);
}

/* The recording without the copy that canvas_close() makes. */
static struct captured canvas_run(const struct pattern *test) {
    struct captured captured = *pattern_run(test);
    assert_true(captured.laps.count > 0);
    captured.laps.count--;
    captured.works.count--;
    return captured;
}

static void draw(VkCommandBuffer commands, const struct canvas *canvas) {
    vkCmdBindPipeline(commands, GRAPHICS, canvas->pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
}

static void pass_begin(VkCommandBuffer commands, const struct canvas *canvas, VkSubpassContents contents) {
    VkRenderPassBeginInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  .renderPass = canvas->pass,
                                  .framebuffer = canvas->framebuffer,
                                  .renderArea = area};
    vkCmdBeginRenderPass(commands, &info, contents);
}

/* What is bound for drawing leaves what is bound for compute alone. */
SCENARIO(a_multiview_pass_between_dispatches) {
    struct canvas canvas = canvas_open(false, false);
    struct gpu *gpu = canvas.rig.gpu;
    struct gpu_buffer large = gpu_buffer(gpu, 9 * RIG_BYTES, GPU_MEMORY_DEVICE);
    VkDescriptorSet other = gpu_set(gpu, &canvas.rig.a.kernel, &large);
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &canvas.rig.a, 1, 1);
    gpu_barrier_all(commands);
    pass_begin(commands, &canvas, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindDescriptorSets(commands, GRAPHICS, canvas.rig.a.kernel.layout, 0, 1, &other, 0, NULL);
    draw(commands, &canvas);
    draw(commands, &canvas);
    vkCmdEndRenderPass(commands);
    gpu_barrier_all(commands);
    vkCmdPushConstants(commands, canvas.rig.a.kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       sizeof(struct gpu_work_push), &(struct gpu_work_push){.rounds = 1});
    rig_step_bound(commands);
    rig_run(gpu, commands);
    canvas_close(&canvas, 2, 0);
}

TEST(a_multiview_pass_between_dispatches) {
    struct captured captured = canvas_run(test);
    expect_laps(&captured, "a draw a");
    assert_int_equal(captured.works.items[2].record.memory_bytes, RIG_BYTES);
}

SCENARIO(a_pass_of_secondaries_beside_dispatches) {
    struct canvas canvas = canvas_open(false, false);
    struct gpu *gpu = canvas.rig.gpu;
    VkCommandBuffer inside = gpu_commands_in(gpu, gpu->queues[0].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    VkCommandBufferInheritanceInfo pass = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                           .renderPass = canvas.pass};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT | SIMULTANEOUS,
                                      .pInheritanceInfo = &pass};
    GPU_CHECK(vkBeginCommandBuffer(inside, &begin));
    draw(inside, &canvas);
    gpu_end(inside);

    VkCommandBuffer commands = gpu_commands(gpu, 0);
    gpu_work_record(commands, &canvas.rig.a, 1, 1);
    pass_begin(commands, &canvas, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){inside, inside});
    vkCmdEndRenderPass(commands);
    gpu_work_record(commands, &canvas.rig.b, 1, 1);
    rig_run(gpu, commands);
    canvas_close(&canvas, 1, 1);
}

TEST(a_pass_of_secondaries_beside_dispatches) {
    struct captured captured = canvas_run(test);
    expect_laps(&captured, "a+draw+b");
    assert_int_not_equal(captured.works.items[1].record.kernel, 0);
    assert_int_equal(captured.works.items[1].record.flags, CAPTURE_WORK_NAMED_PASS);
}

/* In a script, '<' and '>' hold a pass, '(' and ')' a label, 'p' and 'w' bind a pipeline, and '.' draws. A multiview
 * pass cannot draw with what was bound before it, but the layer does not see draws. */
static const struct {
    const char *script, *row;
    int64_t count;
} passes[] = {
    {"<>", "draw", 1},
    {"p<> <> <p.p.>", "draw paint", 3},
    {"<w.>", "draw white_frag", 1},
    {"w<p.>", "draw white_frag and others", 1},
    {"<p.w.> <(p.)(w.)>", "draw paint and others", 2},
    {"(<p.>) <(p.)>", "draw pass #: paint", 2},
    {"<((p.)(w.))>", "draw pass #", 1},
};

static void play(VkCommandBuffer commands, const struct canvas *canvas, VkPipeline white, const char *script) {
    static char label[] = "pass 0";
    for (const char *letter = script; *letter; letter++) {
        if (*letter == '<')
            pass_begin(commands, canvas, VK_SUBPASS_CONTENTS_INLINE);
        if (*letter == '(') {
            label[strlen("pass ")]++;
            gpu_label_begin(canvas->rig.gpu, commands, label);
        }
        if (*letter == 'p' || *letter == 'w')
            vkCmdBindPipeline(commands, GRAPHICS, *letter == 'p' ? canvas->pipeline : white);
        if (*letter == '.')
            vkCmdDraw(commands, 3, 1, 0, 0);
        if (*letter == ')')
            gpu_label_end(canvas->rig.gpu, commands);
        if (*letter == '>') {
            vkCmdEndRenderPass(commands);
            gpu_barrier_all(commands);
        }
    }
}

SCENARIO(passes_have_rows) {
    struct canvas canvas = canvas_open(false, *argument);
    struct gpu *gpu = canvas.rig.gpu;
    VkPipeline white = canvas.pipeline; /* named by the symbol that holds its fragment shader */
    pipeline_create(&canvas, false,
                    &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){1}});
    gpu_name(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)canvas.pipeline, "paint");
    VkCommandBuffer commands = gpu_commands(gpu, 0);
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        play(commands, &canvas, white, passes[i].script);
    rig_run(gpu, commands);
    canvas_close(&canvas, 0, 0);
}

static void expect_rows(const struct harness_run *run) {
    cJSON *report = json_report(run);
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        const cJSON *row = json_find(json_at(report, "operations"), "name", passes[i].row);
        if (!row || json_integer(row, "count") != passes[i].count)
            fail_msg("no row '%s' with that count:\n%s", passes[i].row, text_report(run, NULL));
    }
    cJSON_Delete(report);
}

TEST_ONCE(passes_have_rows) {
    expect_rows(pattern_run_with(test, (struct harness_options){0}));
}

TEST_ONCE(passes_of_a_linked_pipeline) {
    expect_rows(pattern_run_with(test, (struct harness_options){.scenario = "passes_have_rows", .argument = "linked"}));
}

static void render(VkCommandBuffer commands, const struct canvas *canvas, VkRenderingFlags flags) {
    VkRenderingAttachmentInfo colour = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        .imageView = canvas->image.view,
                                        .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    vkCmdBeginRendering(commands, &(VkRenderingInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                                     .flags = flags,
                                                     .renderArea = area,
                                                     .viewMask = VIEW_MASK,
                                                     .colorAttachmentCount = 1,
                                                     .pColorAttachments = &colour});
    draw(commands, canvas);
    vkCmdEndRendering(commands);
}

/* One pass in four parts over three buffers, with a dispatch before it and after it. The argument makes the buffers
 * simultaneous-use. */
SCENARIO(a_suspended_pass) {
    struct canvas canvas = canvas_open(true, false);
    struct gpu *gpu = canvas.rig.gpu;
    const VkRenderingFlags suspends = VK_RENDERING_SUSPENDING_BIT, resumes = VK_RENDERING_RESUMING_BIT;
    VkCommandBuffer buffers[3];
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffers[i] = gpu_commands(gpu, *argument ? SIMULTANEOUS : 0);
    gpu_work_record(buffers[0], &canvas.rig.a, 1, 1);
    gpu_barrier_all(buffers[0]);
    render(buffers[0], &canvas, suspends);
    render(buffers[0], &canvas, resumes | suspends);
    gpu_end(buffers[0]);
    render(buffers[1], &canvas, resumes | suspends);
    gpu_end(buffers[1]);
    render(buffers[2], &canvas, resumes);
    gpu_barrier_all(buffers[2]);
    rig_step(buffers[2], &canvas.rig.b);
    rig_end(buffers[2]);
    for (int turn = 0; turn < 2; turn++) {
        rig_submit(gpu, COUNT_OF(buffers), buffers);
        gpu_idle(gpu);
    }
    canvas_close(&canvas, 2, 2);
}

/* How the parts of the pass are shown is left open, but the dispatches have laps of their own. */
static void expect_dispatches_alone(const struct captured *captured) {
    expect_all_timed(captured);
    assert_int_equal(captured_count(captured, "a"), 2);
    assert_int_equal(captured_count(captured, "b"), 2);
    ARRAY_EACH (work, &captured->works)
        if (capture_work_is_dispatch(work->record.kind))
            assert_int_equal(captured->laps.items[work->lap].work_count, 1);
}

TEST(a_suspended_pass) {
    expect_dispatches_alone(pattern_run(test));
}

TEST(a_suspended_pass_in_simultaneous_buffers) {
    const struct harness_options options = {.scenario = "a_suspended_pass", .argument = "simultaneous"};
    expect_dispatches_alone(&pattern_run_with(test, options)->captured);
}
