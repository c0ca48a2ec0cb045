/* Scales and tone-maps video with libplacebo, which mixes compute and render passes: placebo [REQUEST]...
 * The request "render FRAMES WIDTH" uploads, renders and downloads that many frames, each to twice its width. */
#include <err.h>
#include <stdlib.h>

#include <libplacebo/renderer.h>
#include <libplacebo/vulkan.h>

#include "requests.h"

static pl_tex make_texture(pl_gpu gpu, int width, bool is_target) {
    pl_tex texture = pl_tex_create(gpu, &(struct pl_tex_params){.w = width,
                                                                .h = width * 9 / 16,
                                                                .format = pl_find_named_fmt(gpu, "rgba8"),
                                                                .sampleable = !is_target,
                                                                .host_writable = !is_target,
                                                                .renderable = is_target,
                                                                .host_readable = is_target});
    if (!texture)
        errx(EXIT_FAILURE, "no texture of width %d", width);
    return texture;
}

static struct pl_frame frame_of(pl_tex texture, struct pl_color_space color) {
    return (struct pl_frame){.num_planes = 1,
                             .planes = {{.texture = texture, .components = 3, .component_mapping = {0, 1, 2}}},
                             .repr = pl_color_repr_rgb,
                             .color = color};
}

static struct answer render(void *context, const uint32_t *numbers) {
    pl_gpu gpu = context;
    pl_tex source = make_texture(gpu, (int)numbers[1], false), target = make_texture(gpu, 2 * (int)numbers[1], true);
    const struct pl_frame from = frame_of(source, pl_color_space_hdr10), to = frame_of(target, pl_color_space_srgb);
    /* Peak detection is a compute pass, and so is a polar scaler. */
    struct pl_render_params params = pl_render_default_params;
    params.upscaler = &pl_filter_ewa_lanczos;
    params.dither_params = NULL;
    pl_renderer renderer = pl_renderer_create(gpu->log, gpu);
    const size_t count = (size_t)target->params.w * (size_t)target->params.h;
    uint32_t *pixels = calloc(count, sizeof *pixels);
    struct answer answer = {0};
    for (uint32_t frame = 0; frame < numbers[0]; frame++) {
        for (size_t i = 0; pixels && i < count / 4; i++)
            pixels[i] = (uint32_t)(i + frame) * 0x010305;
        if (!pixels || !pl_tex_upload(gpu, &(struct pl_tex_transfer_params){.tex = source, .ptr = pixels}) ||
            !pl_render_image(renderer, &from, &to, &params) ||
            !pl_tex_download(gpu, &(struct pl_tex_transfer_params){.tex = target, .ptr = pixels}))
            errx(EXIT_FAILURE, "frame %u failed", frame);
        answer.checksum += requests_checksum(pixels, count * sizeof *pixels);
    }
    free(pixels);
    pl_renderer_destroy(&renderer);
    pl_tex_destroy(gpu, &source);
    pl_tex_destroy(gpu, &target);
    return answer;
}

int main(int argc, char **argv) {
    (void)argc;
    pl_log log = pl_log_create(PL_API_VER, &(struct pl_log_params){.log_cb = pl_log_simple, .log_level = PL_LOG_ERR});
    struct pl_vulkan_params params = pl_vulkan_default_params;
    params.allow_software = true;
    pl_vulkan vulkan = pl_vulkan_create(log, &params);
    if (!vulkan)
        errx(EXIT_FAILURE, "libplacebo found no device");
    requests_serve((const struct request_kind[]){{"render", render}, {0}}, (void *)vulkan->gpu, argv + 1);
    pl_vulkan_destroy(&vulkan);
    pl_log_destroy(&log);
    return EXIT_SUCCESS;
}
