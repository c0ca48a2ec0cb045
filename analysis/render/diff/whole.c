#include "render/diff/whole.h"

#include <ctype.h>
#include <math.h>

#include "base/units.h"

enum {
    NAMED_REGRESSIONS = 3
};

static const char *const side_keys[DIFF_SIDES] = {"old", "new"};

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
    return pool_format(pool, "%s of %s dispatch%s", units_count(llround(whole->steps[side])).text,
                       units_count(dispatches).text, dispatches == 1 ? "" : "es");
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

static void add_total(struct json *json, struct json_node *parent, const struct diff *diff, enum diff_total_kind kind) {
    const struct diff_total *total = &diff->whole.totals[kind];
    struct json_node *object = json_object(json, parent, NULL);
    json_text(json, object, "gate", diff_gate_keys[1 + kind]);
    json_text(json, object, "per", diff->whole.is_by_step ? "step" : "run");
    json_integer(json, object, "old_ns", llround(total->ns[DIFF_OLD]));
    json_integer(json, object, "new_ns", llround(total->ns[DIFF_NEW]));
    json_number(json, object, "change_percent", 100 * total->change);
    json_number(json, object, "noise_percent", 100 * total->noise);
    json_text(json, object, "verdict", verdict_key(total->verdict));
    json_flag(json, object, "regression", total->regression);
    json_flag(json, object, "undecided", total->undecided);
}

void whole_add_json(struct json *json, const struct diff *diff) {
    const struct diff_whole *whole = &diff->whole;
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct json_node *object = json_object(json, json->root, side_keys[side]),
                         *runs = json_array(json, object, "runs");
        for (size_t run = 0; run < diff->options.run_count[side]; run++)
            json_text(json, runs, NULL, diff->options.paths[side][run]);
        json_integer(json, object, "total_ns", llround(diff->total_ns[side]));
        json_number(json, object, "steps", whole->steps[side]);
        json_number(json, object, "step_dispatches", whole->step_dispatches[side]);
        json_number(json, object, "score", whole->score[side]);
    }
    struct json_node *totals = json_array(json, json->root, "totals");
    for (enum diff_total_kind kind = 0; whole->has_totals && kind < DIFF_TOTAL_COUNT; kind++)
        add_total(json, totals, diff, kind);
    struct json_node *findings = json_array(json, json->root, "findings");
    ARRAY_EACH (finding, &whole->findings) {
        struct json_node *object = json_object(json, findings, NULL);
        json_text(json, object, "kind", report_kind_key(finding->kind));
        json_number(json, object, "old_points", finding->is_found[DIFF_OLD] ? finding->points[DIFF_OLD] : NAN);
        json_number(json, object, "new_points", finding->is_found[DIFF_NEW] ? finding->points[DIFF_NEW] : NAN);
    }
}
