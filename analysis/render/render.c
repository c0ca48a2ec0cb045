#include "render/render.h"

#include <string.h>
#include <strings.h>

static const struct render_format formats[] = {
    {"text", ".txt", render_text, false, true},
    {"json", ".json", render_json, false, true},
    {"csv", ".csv", render_csv, false, false},
    {"html", ".html", render_html, false, true},
    {"perfetto", ".pftrace", render_perfetto, true, false},
    {"prometheus", ".prom", render_prometheus, false, false},
    {"dot", ".dot", render_dot, false, false},
};

const struct render_format *render_find_format(const char *key) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].key, key) == 0)
            return &formats[i];
    return NULL;
}

const struct render_format *render_format_for_file(const char *path) {
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(formats); i++)
        if (strcasecmp(formats[i].suffix, suffix) == 0)
            return &formats[i];
    return &formats[0];
}

bool render_needs_report(const struct render_format *format, const struct render_options *options) {
    return format->render != render_perfetto && !(format->render == render_csv && options->per_dispatch);
}
