/* What a diff says of the runs as wholes, in every format. */
#ifndef VKLAP_RENDER_DIFF_WHOLE_H
#define VKLAP_RENDER_DIFF_WHOLE_H

#include "diff/result.h"
#include "render/json.h"

struct whole_lines {
    struct whole_line {
        const char *text;
        bool is_regression;
    } items[DIFF_TOTAL_COUNT + 2 + REPORT_KIND_COUNT];
    size_t count;
};

/* The headline: the outcome, and what decided it. */
const char *verdict_sentence(struct pool *pool, const struct diff *diff);

/* A sentence for each total, for the steps, for the score, and for each finding that changed. */
struct whole_lines whole_lines_make(struct pool *pool, const struct diff *diff);

void whole_add_json(struct json *json, const struct diff *diff);

/* For the diff's other parts too. */
const char *signed_percent(struct pool *pool, double share);
const char *verdict_key(enum diff_verdict verdict);
const char *verdict_words(enum diff_verdict verdict);

#endif
