/* The output formats of `vklap diff`. */
#ifndef VKLAP_RENDER_DIFF_DIFF_H
#define VKLAP_RENDER_DIFF_DIFF_H

#include "diff/diff.h"
#include "render/render.h"

/* False, with errno, when memory runs out. The caller checks `out` for errors. */
typedef bool render_diff_function(FILE *out, const struct diff *diff, const struct render_options *options);

render_diff_function render_diff_text, render_diff_markdown, render_diff_json;

#endif
