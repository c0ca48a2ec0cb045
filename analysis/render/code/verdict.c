/* Words a kernel's verdict, its faults and its compiler's figures. */
#include <math.h>

#include "base/units.h"
#include "render/code/code.h"

#define LEAST_SAVING_SHARE 0.1 /* of a call; a finding that saves less is not its advice */

const report_rows *code_judged_rows(const struct report *report) {
    return report->options.grouping == REPORT_BY_SHAPE ? &report->groups : &report->kernels;
}

const char *code_compiler_words(const struct report_compiler *compiler, struct pool *pool) {
    if (!compiler)
        return "";
    const struct {
        const char *words;
        uint32_t value;
    } figures[] = {{"registers", compiler->facts.registers},
                   {"bytes spilled", compiler->facts.spill_bytes},
                   {"bytes of shared memory", compiler->facts.shared_bytes},
                   {"lanes a subgroup", compiler->facts.subgroup_size}};
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (figures[i].value != CAPTURE_UNKNOWN_FIGURE)
            text = pool_format(pool, "%s%s%s %s", text, *text ? ", " : "", units_count(figures[i].value).text,
                               figures[i].words);
    if (!isnan(compiler->occupancy))
        text = pool_format(pool, "%s; occupancy up to %s", text, units_percent(compiler->occupancy).text);
    else if (compiler->facts.core_subgroups)
        text = pool_format(pool, "%s; up to %u subgroups a core", text, compiler->facts.core_subgroups);
    if (compiler->facts.scarcity > CAPTURE_SCARCITY_NONE)
        text = pool_format(pool, "%s, limited by %s", text, compiler->limiter_words);
    if (compiler->twin_difference)
        text = pool_format(pool, "%s; its twin %s", text, compiler->twin_difference);
    return text;
}

const char *code_fault_words(const struct report_fault *fault, struct pool *pool) {
    const char *saving = isnan(fault->saving_ns)
                             ? ""
                             : pool_format(pool, ", up to %s a call", units_duration(llround(fault->saving_ns)).text);
    return pool_format(pool, "%s at %s%s. %s %s", report_kind_key(fault->kind), fault->where, saving, fault->evidence,
                       fault->action);
}

static const char *standing_of(const struct report_inspection *inspection, struct pool *pool) {
    if (isnan(inspection->efficiency))
        return "counted, but its limit is unknown";
    const char *limiter = report_limiter_key(inspection->limiter);
    return pool_format(
        pool, "%s%.0f%% of its limit%s%s: %s a call, and %s at best", inspection->efficiency < 0.01 ? "under " : "",
        fmax(floor(100 * inspection->efficiency), 1), limiter ? ", bound by " : "", limiter ? limiter : "",
        units_duration(llround(inspection->time_ns)).text, units_duration(llround(inspection->limit_ns)).text);
}

static const char *saving_of(const struct report_inspection *inspection, double saving_ns, struct pool *pool) {
    if (isnan(saving_ns))
        return isnan(inspection->efficiency) ? "its saving is unknown" : "would save time on a GPU";
    return pool_format(pool, "saves up to %s a call", units_duration(llround(saving_ns)).text);
}

/* An action starts with what to do, and goes on to the ways of doing it. */
static const char *advice_of(enum report_kind kind, const char *where, const char *action, const char *saving,
                             struct pool *pool) {
    size_t bytes = 0;
    while (action[bytes] && strncmp(action + bytes, ", or ", strlen(", or ")) != 0 &&
           !(strchr(":.;", action[bytes]) && (action[bytes + 1] == ' ' || !action[bytes + 1])))
        bytes++;
    return pool_format(pool, "%.*s%s%s: %s [%s]", (int)bytes, action, *where ? ", at " : "", where, saving,
                       report_kind_key(kind));
}

/* These findings are about one kernel too, but need no counts, and so are not among an inspection's faults. */
static bool needs_no_counts(enum report_kind kind) {
    return kind == REPORT_TINY_DISPATCHES || kind == REPORT_INEFFICIENT_WORKGROUPS || kind == REPORT_SMALL_GRID ||
           kind == REPORT_REGISTER_SPILL || kind == REPORT_LOW_OCCUPANCY;
}

struct code_verdict code_verdict(const struct report *report, const struct report_row *row, struct pool *pool) {
    const struct report_inspection *inspection = row->inspection;
    struct code_verdict verdict = {.standing = standing_of(inspection, pool), .evidence = inspection->evidence};
    if (inspection->is_near_limit) {
        verdict.advice = "It is near its limit: only less work, or fewer calls, would save much.";
        return verdict;
    }
    double largest_ns = 0;
    ARRAY_EACH (fault, &inspection->faults) {
        if (!verdict.advice && !(report->options.allowed >> fault->kind & 1)) {
            verdict.advice = advice_of(fault->kind, fault->where, fault->action,
                                       saving_of(inspection, fault->saving_ns, pool), pool);
            largest_ns = isnan(fault->saving_ns) ? INFINITY : fault->saving_ns;
        }
    }
    ARRAY_EACH (finding, &report->findings) {
        ARRAY_EACH (subject, &finding->subjects) {
            const double saving_ns = (double)subject->ns / fmax((double)row->count, 1);
            if (finding->lost_ns && subject->kernel == row->kernel->index && saving_ns > largest_ns &&
                !(saving_ns < LEAST_SAVING_SHARE * inspection->time_ns) &&
                report->options.grouping != REPORT_BY_SHAPE && needs_no_counts(finding->kind)) {
                /* That finding's own action speaks of several kernels. */
                const char *action =
                    finding->kind == REPORT_TINY_DISPATCHES ? "Fuse it with a neighbour" : finding->action;
                verdict.advice = advice_of(finding->kind, "", action, saving_of(inspection, saving_ns, pool), pool);
                largest_ns = saving_ns;
            }
        }
    }
    verdict.has_fix = verdict.advice;
    if (!verdict.has_fix)
        verdict.advice = inspection->faults.count  ? "Its faults are allowed, and so hidden."
                         : inspection->model_fails ? "Without a limit, vklap cannot say what would make it faster."
                                                   : "The counts show no fault that vklap knows a fix for.";
    return verdict;
}
