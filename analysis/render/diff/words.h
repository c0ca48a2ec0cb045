/* A diff's sentences, and the words that its tables share with them. */
#ifndef VKLAP_RENDER_DIFF_WORDS_H
#define VKLAP_RENDER_DIFF_WORDS_H

#include "diff/result.h"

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

/* How the time of all calls changed, and why. */
const char *all_calls_sentence(struct pool *pool, const struct diff *diff);

const char *side_phrase(struct pool *pool, const struct diff *diff, enum diff_side side); /* names its runs */
const char *signed_duration(struct pool *pool, double ns);
const char *signed_percent(struct pool *pool, double share);
const char *verdict_key(enum diff_verdict verdict);
const char *verdict_words(enum diff_verdict verdict);

#endif
