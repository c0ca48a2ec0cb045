#include "render/diff/words.h"

#include <ctype.h>
#include <math.h>

#include "base/numbers.h"
#include "base/units.h"

enum {
    NAMED_REGRESSIONS = 3
};

static const struct {
    const char *key, *words;
} verdicts[] = {
    [DIFF_SLOWER] = {"slower", "slower"},
    [DIFF_FASTER] = {"faster", "faster"},
    [DIFF_MORE_WORK] = {"more_work", "more work"},
    [DIFF_LESS_WORK] = {"less_work", "less work"},
    [DIFF_ADDED] = {"added", "added"},
    [DIFF_REMOVED] = {"removed", "removed"},
    [DIFF_WITHIN_NOISE] = {"within_noise", "within noise"},
    [DIFF_SHARED] = {"shared", "only in a group"},
    [DIFF_NO_TIME] = {"no_time", "no time"},
};

const char *verdict_key(enum diff_verdict verdict) {
    return verdicts[verdict].key;
}

const char *verdict_words(enum diff_verdict verdict) {
    return verdicts[verdict].words;
}

const char *signed_percent(struct pool *pool, double share) {
    return pool_format(pool, "%s%s", share < -0.0005 ? "-" : "+", units_percent(fabs(share)).text);
}

const char *signed_duration(struct pool *pool, double ns) {
    return pool_format(pool, "%s%s", ns > 0 ? "+" : "", units_duration(llround(ns)).text);
}

static const char *tally_rows(struct pool *pool, const struct diff *diff) {
    size_t counts[DIFF_VERDICT_COUNT] = {0};
    ARRAY_EACH (row, &diff->rows)
        counts[row->verdict]++;
    const size_t resized = counts[DIFF_MORE_WORK] + counts[DIFF_LESS_WORK];
    return pool_format(pool, "%zu slower, %zu faster, %zu within noise, %zu added, %zu removed%s%s.",
                       counts[DIFF_SLOWER], counts[DIFF_FASTER], counts[DIFF_WITHIN_NOISE], counts[DIFF_ADDED],
                       counts[DIFF_REMOVED], resized ? pool_format(pool, ", %zu with other work", resized) : "",
                       counts[DIFF_NO_TIME] ? pool_format(pool, ", %zu with no time", counts[DIFF_NO_TIME]) : "");
}

/* The totals that fail, or that are undecided, each with its change. "" if there is none. */
static const char *name_totals(struct pool *pool, const struct diff *diff, bool undecided) {
    const char *text = "";
    for (enum diff_total_kind kind = 0; kind < DIFF_TOTAL_COUNT; kind++) {
        const struct diff_total *total = &diff->whole.totals[kind];
        const char *name = diff_total_name(diff, kind);
        if (undecided ? total->undecided : total->regression)
            text = pool_format(
                pool, "%s%s%c%s (%s)", text, *text ? ", " : "", kind == DIFF_GPU ? *name : tolower(*name), name + 1,
                total->hides_in_outliers ? "through extreme calls" : signed_percent(pool, total->change));
    }
    return text;
}

static const char *regressions_sentence(struct pool *pool, const struct diff *diff, const char *limit) {
    const char *totals = name_totals(pool, diff, false);
    if (!diff->regression_count)
        return pool_format(pool, "A regression above %s: %s.", limit, totals);
    const char *text = pool_format(pool, "%zu regression%s above %s:", diff->regression_count,
                                   units_plural(diff->regression_count), limit);
    for (size_t i = 0; i < diff->regression_count && i < NAMED_REGRESSIONS; i++)
        text = pool_format(pool, "%s%s %s (%s)", text, i ? "," : "", diff->rows.items[i].name,
                           signed_percent(pool, diff->rows.items[i].change));
    text = pool_format(pool, "%s%s.", text, diff->regression_count > NAMED_REGRESSIONS ? " and others" : "");
    return *totals ? pool_format(pool, "%s Also over the limit: %s.", text, totals) : text;
}

const char *verdict_sentence(struct pool *pool, const struct diff *diff) {
    const char *tally = tally_rows(pool, diff);
    const struct units_text limit = units_percent(diff->options.limit);
    if (!diff->options.has_limit)
        return diff->compared_count ? tally : pool_format(pool, "No kernel could be compared by time: %s", tally);
    switch (diff->outcome) {
    case DIFF_REGRESSED:
        return regressions_sentence(pool, diff, limit.text);
    case DIFF_UNRELATED:
        return pool_format(pool, "No %s could be compared: %s",
                           diff->options.gates & DIFF_GATE_KERNELS ? "kernel" : "total", tally);
    case DIFF_INCOMPLETE:
        return pool_format(pool, "A run is incomplete, so a regression above %s could be hidden: %s", limit.text,
                           tally);
    case DIFF_UNDECIDED:
        return pool_format(pool, "Over the limit of %s, but noise hides the answer: %s.", limit.text,
                           name_totals(pool, diff, true));
    default:
        return pool_format(pool, "No regression above %s: %s", limit.text, tally);
    }
}

static const char *total_sentence(struct pool *pool, const struct diff *diff, enum diff_total_kind kind) {
    const struct diff_total *total = &diff->whole.totals[kind];
    const char *verdict = total->undecided ? "UNDECIDED" : verdict_words(total->verdict);
    return pool_format(pool, "%s: %s to %s (%s, noise %s): %s%s.", diff_total_name(diff, kind),
                       units_duration(llround(total->ns[DIFF_OLD])).text,
                       units_duration(llround(total->ns[DIFF_NEW])).text, signed_percent(pool, total->change),
                       units_percent(total->noise).text, total->regression ? "REGRESSION" : verdict,
                       diff->options.has_limit && !total->gated ? ", not held to the limit" : "");
}

static const char *steps_phrase(struct pool *pool, const struct diff_whole *whole, enum diff_side side) {
    const uint64_t dispatches = llround(whole->step_dispatches[side]);
    if (whole->steps[side] == 0)
        return "none";
    return pool_format(pool, "%s of %s", units_count(llround(whole->steps[side])).text,
                       units_counted(dispatches, "dispatch").text);
}

static const char *score_phrase(struct pool *pool, double score) {
    return isnan(score) ? "none" : pool_format(pool, "%.0f", score);
}

static const char *finding_sentence(struct pool *pool, const struct diff *diff, const struct diff_finding *finding) {
    const char *name = pool_format(pool, "%s (%s)", report_kind_key(finding->kind), diff->titles[finding->kind]);
    const double *points = finding->points;
    if (finding->is_found[DIFF_OLD] && finding->is_found[DIFF_NEW])
        return pool_format(pool, "Finding %s: %.1f to %.1f points.", name, points[DIFF_OLD], points[DIFF_NEW]);
    const double cost = points[DIFF_OLD] + points[DIFF_NEW];
    return pool_format(pool, "%s: %s, %s.", finding->is_found[DIFF_NEW] ? "New finding" : "Finding gone", name,
                       cost > 0 ? pool_format(pool, "%.1f points", cost) : "advice");
}

struct whole_lines whole_lines_make(struct pool *pool, const struct diff *diff) {
    const struct diff_whole *whole = &diff->whole;
    struct whole_lines lines = {0};
    for (enum diff_total_kind kind = 0; whole->has_totals && kind < DIFF_TOTAL_COUNT; kind++)
        lines.items[lines.count++] =
            (struct whole_line){total_sentence(pool, diff, kind), whole->totals[kind].regression};
    if (whole->steps[DIFF_OLD] + whole->steps[DIFF_NEW] > 0)
        lines.items[lines.count++].text = pool_format(pool, "Steps: %s to %s.", steps_phrase(pool, whole, DIFF_OLD),
                                                      steps_phrase(pool, whole, DIFF_NEW));
    if (!isnan(whole->score[DIFF_OLD]) || !isnan(whole->score[DIFF_NEW]))
        lines.items[lines.count++].text =
            pool_format(pool, "Score: %s to %s.", score_phrase(pool, whole->score[DIFF_OLD]),
                        score_phrase(pool, whole->score[DIFF_NEW]));
    ARRAY_EACH (finding, &whole->findings)
        lines.items[lines.count++].text = finding_sentence(pool, diff, finding);
    return lines;
}

const char *side_phrase(struct pool *pool, const struct diff *diff, enum diff_side side) {
    const size_t others = diff->options.run_count[side] - 1;
    const char *path = diff->options.paths[side][0];
    return others ? pool_format(pool, "%s and %zu more run%s", path, others, units_plural(others)) : path;
}

const char *all_calls_sentence(struct pool *pool, const struct diff *diff) {
    const double old_ns = diff->total_ns[DIFF_OLD], new_ns = diff->total_ns[DIFF_NEW];
    if (old_ns + new_ns == 0)
        return "No call has a time.";
    const double explained_ns = diff->speed_ns + diff->count_ns + diff->work_ns + diff->added_ns - diff->removed_ns;
    const struct {
        double ns;
        const char *cause;
    } parts[] = {
        {diff->speed_ns, diff->speed_ns > 0 ? "slower calls" : "faster calls"},
        {diff->count_ns, diff->count_ns > 0 ? "more calls" : "fewer calls"},
        {diff->work_ns, diff->work_ns > 0 ? "more work in a call" : "less work in a call"},
        {diff->added_ns, "added work"},
        {-diff->removed_ns, "removed work"},
        {new_ns - old_ns - explained_ns, "noise, outliers and shapes"},
    };
    const char *text =
        pool_format(pool, "All calls in a run: %s to %s (%s)", units_duration(llround(old_ns)).text,
                    units_duration(llround(new_ns)).text, signed_percent(pool, share_of(new_ns - old_ns, old_ns)));
    for (size_t i = 0, shown = 0; i < COUNT_OF(parts); i++)
        if (fabs(parts[i].ns) >= 1)
            text = pool_format(pool, "%s%s %s from %s", text, shown++ ? "," : ":", signed_duration(pool, parts[i].ns),
                               parts[i].cause);
    return pool_format(pool, "%s.", text);
}
