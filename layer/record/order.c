#include "record/order.h"

enum {
    COMPUTE = 1 << STAGE_COMPUTE,
    TRANSFER = 1 << STAGE_TRANSFER,
    GRAPHICS = 1 << STAGE_GRAPHICS,
    OTHER = 1 << STAGE_OTHER,
    INDIRECT = 1 << STAGE_WORK_COUNT, /* no work ends here, but a chain can pass through */
    /* A chain passes through the transfer stage only where both dependencies name the same part of it. */
    COPY = INDIRECT << 1,
    RESOLVE = INDIRECT << 2,
    BLIT = INDIRECT << 3,
    CLEAR = INDIRECT << 4,
    TRANSFER_PARTS = COPY | RESOLVE | BLIT | CLEAR,
    EVERYTHING = COMPUTE | TRANSFER | GRAPHICS | OTHER | INDIRECT | TRANSFER_PARTS,
};

#define S(name) VK_PIPELINE_STAGE_2_##name
#define TRANSFER_STAGES (S(ALL_TRANSFER_BIT) | S(COPY_BIT) | S(RESOLVE_BIT) | S(BLIT_BIT) | S(CLEAR_BIT))
#define LATE_GRAPHICS_STAGES                                                                                           \
    (S(FRAGMENT_SHADER_BIT) | S(LATE_FRAGMENT_TESTS_BIT) | S(COLOR_ATTACHMENT_OUTPUT_BIT) | S(ALL_GRAPHICS_BIT))
#define GRAPHICS_STAGES                                                                                                \
    (LATE_GRAPHICS_STAGES | S(VERTEX_INPUT_BIT) | S(INDEX_INPUT_BIT) | S(VERTEX_ATTRIBUTE_INPUT_BIT) |                 \
     S(VERTEX_SHADER_BIT) | S(TESSELLATION_CONTROL_SHADER_BIT) | S(TESSELLATION_EVALUATION_SHADER_BIT) |               \
     S(GEOMETRY_SHADER_BIT) | S(PRE_RASTERIZATION_SHADERS_BIT) | S(TASK_SHADER_BIT_EXT) | S(MESH_SHADER_BIT_EXT) |     \
     S(TRANSFORM_FEEDBACK_BIT_EXT) | S(EARLY_FRAGMENT_TESTS_BIT) | S(FRAGMENT_DENSITY_PROCESS_BIT_EXT) |               \
     S(FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR))
#define OTHER_STAGES                                                                                                   \
    (~(TRANSFER_STAGES | GRAPHICS_STAGES | S(COMPUTE_SHADER_BIT) | S(DRAW_INDIRECT_BIT) | S(TOP_OF_PIPE_BIT) |         \
       S(BOTTOM_OF_PIPE_BIT) | S(HOST_BIT) | S(CONDITIONAL_RENDERING_BIT_EXT)))

static unsigned transfer_named(VkPipelineStageFlags2 mask) {
    if (mask & S(ALL_TRANSFER_BIT))
        return TRANSFER | TRANSFER_PARTS;
    return TRANSFER | (mask & S(COPY_BIT) ? COPY : 0) | (mask & S(RESOLVE_BIT) ? RESOLVE : 0) |
           (mask & S(BLIT_BIT) ? BLIT : 0) | (mask & S(CLEAR_BIT) ? CLEAR : 0);
}

/* The stages that a mask names outright. */
static unsigned named(VkPipelineStageFlags2 mask, VkPipelineStageFlags2 graphics) {
    if (mask & S(ALL_COMMANDS_BIT))
        return EVERYTHING;
    return (mask & S(COMPUTE_SHADER_BIT) ? COMPUTE : 0) | (mask & TRANSFER_STAGES ? transfer_named(mask) : 0) |
           (mask & graphics ? GRAPHICS : 0) | (mask & OTHER_STAGES ? OTHER : 0) |
           (mask & (S(DRAW_INDIRECT_BIT) | S(ALL_GRAPHICS_BIT)) ? INDIRECT : 0);
}

struct dependency dependency_between(VkPipelineStageFlags2 source, VkPipelineStageFlags2 destination) {
    const unsigned from = named(source, LATE_GRAPHICS_STAGES), to = named(destination, GRAPHICS_STAGES);
    /* A source scope takes in the logically earlier stages, and a destination scope the later ones. */
    unsigned from_earlier = from, to_later = to;
    if (source & (S(COMPUTE_SHADER_BIT) | GRAPHICS_STAGES))
        from_earlier |= INDIRECT;
    if (source & S(BOTTOM_OF_PIPE_BIT))
        from_earlier = EVERYTHING;
    if (to & INDIRECT)
        to_later |= COMPUTE | GRAPHICS;
    if (destination & S(TOP_OF_PIPE_BIT))
        to_later = EVERYTHING;
    return (struct dependency){
        source, destination, (uint16_t)from, (uint16_t)to, (uint16_t)from_earlier, (uint16_t)to_later};
}
