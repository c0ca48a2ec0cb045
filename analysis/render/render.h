/* The output formats of `vklap report`. A format is one function, and one row of the table in render.c. */
#ifndef VKLAP_RENDER_RENDER_H
#define VKLAP_RENDER_RENDER_H

#include <stdio.h>

#include "base/pool.h"
#include "report/report.h"

/* Gives, at the offset of each of a module's instructions, its line of text. All is in the pool. NULL on failure. */
typedef const char **render_disassembler(const uint32_t *words, size_t word_count, struct pool *pool);

/* Zeros are the defaults. */
struct render_options {
    int columns;                      /* of the terminal; 0 to cut nothing */
    bool color;                       /* escape codes may be used */
    bool ascii;                       /* the terminal is not known to take UTF-8 */
    size_t top;                       /* rows to show: 0 for the format's own choice, SIZE_MAX for all */
    const char *detail;               /* a pattern: show these kernels in full; or NULL */
    bool verbose;                     /* every finding in full, and every row */
    bool per_dispatch;                /* a row for each dispatch, and not for each kernel */
    render_disassembler *disassemble; /* or NULL: the library has none */
};

struct render_input {
    const struct report *report; /* may be NULL where render_needs_report() is false */
    struct timeline
        *timeline; /* the report's own, for timeline_replay(); JSON, dot and text without `detail` do not use it */
    struct render_options options;
};

/* False, with errno, when memory runs out or the run cannot be read again. The caller checks `out` for errors. */
typedef bool render_function(FILE *out, const struct render_input *input);

render_function render_text, render_json, render_csv, render_html, render_perfetto, render_prometheus, render_dot;

/* What ends `vklap run`: the score, the top findings and a short table, or why the run is empty. */
render_function render_summary;

#define RENDER_FORMAT_KEYS "text|json|csv|html|perfetto|prometheus|dot"

struct render_format {
    const char *key;
    const char *suffix; /* of its files */
    render_function *render;
    bool is_binary;    /* not for a terminal */
    bool has_warnings; /* it shows the report's notes */
};

/* NULL if there is none. Letter case does not matter. */
const struct render_format *render_find_format(const char *key);

/* False for the exports that are drawn from the timeline alone. */
bool render_needs_report(const struct render_format *format, const struct render_options *options);

/* By the suffix of `path`, or else text. */
const struct render_format *render_format_for_file(const char *path);

#endif
