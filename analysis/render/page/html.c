/* One HTML file that needs nothing else. The run's text reaches it only inside base64, and its scripts put that text
 * only into text nodes and onto a canvas. */
#include <resolv.h>
#include <string.h>

#include "render/page/page.h"

enum {
    MAX_PAGE_BYTES = 4900000,
    BASE64_CHUNK_BYTES = 3 * 1024,
};

struct page {
    struct page_stream model, overview;
    struct page_segments *segments;
};

static void write_base64(FILE *out, const uint8_t *bytes, size_t size_bytes) {
    for (size_t done = 0; done < size_bytes; done += BASE64_CHUNK_BYTES) {
        char text[BASE64_CHUNK_BYTES / 3 * 4 + 1];
        const size_t rest = size_bytes - done;
        b64_ntop(bytes + done, rest < BASE64_CHUNK_BYTES ? rest : BASE64_CHUNK_BYTES, text, sizeof text);
        fputs(text, out);
    }
}

static void write_stream(FILE *out, const struct page_stream *stream) {
    write_base64(out, stream->bytes, stream->size_bytes);
    putc('\n', out);
}

static void write_page(FILE *out, const struct page *page) {
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
          "form-action 'none'; img-src data:; require-trusted-types-for 'script'; style-src 'sha256-",
          out);
    write_base64(out, page_style_sha256, sizeof page_style_sha256);
    fputs("'; script-src 'sha256-", out);
    write_base64(out, page_script_sha256, sizeof page_script_sha256);
    fprintf(out, "'\">\n<style>%s</style>\n%s<script type=\"text/plain\" id=\"data\">", page_style, page_body);
    write_stream(out, &page->model);
    write_stream(out, &page->overview);
    const struct page_stream *segment;
    for (size_t i = 0; (segment = page_segments_at(page->segments, i)); i++)
        write_stream(out, segment);
    fprintf(out, "</script>\n<script type=\"module\">%s</script>\n</html>\n", page_script);
}

/* The lists in the model are cut so that it and the overview always leave most of the room to the segments. */
static bool gather(struct page *page, const struct render_input *input, size_t room_bytes) {
    struct json model = json_begin();
    struct page_overview *overview = page_overview_new();
    page_model_add(&model, input);
    page_words_add(&model, input);
    page_inspection_add(&model, input);
    bool ok = overview && page_timeline_gather(&model, input, overview, page->segments) &&
              page_model_pack(&model, &page->model);
    if (ok)
        page_segments_trim(page->segments, room_bytes - page->model.size_bytes);
    if (ok && !page_segments_is_complete(page->segments) && (ok = page_overview_pack(overview, &page->overview)))
        page_segments_trim(page->segments, room_bytes - page->model.size_bytes - page->overview.size_bytes);
    page_overview_free(overview);
    json_free(&model);
    return ok;
}

bool render_html(FILE *out, const struct render_input *input) {
    const size_t room_bytes = (MAX_PAGE_BYTES - strlen(page_style) - strlen(page_body) - strlen(page_script)) / 4 * 3;
    struct page page = {.segments = page_segments_new(input->report, room_bytes)};
    const bool ok = page.segments && gather(&page, input, room_bytes);
    if (ok)
        write_page(out, &page);
    free(page.model.bytes);
    free(page.overview.bytes);
    page_segments_free(page.segments);
    return ok;
}
