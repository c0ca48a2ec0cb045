#include <math.h>

#include "base/units.h"
#include "render/code/code.h"

static const char *standing_of(const struct report_inspection *inspection, struct pool *pool) {
    if (isnan(inspection->efficiency))
        return "counted, but its limit is unknown";
    const char *limiter = report_limiter_key(inspection->limiter);
    return pool_format(pool, "%.0f%% of its limit%s%s: %s a call, and %s at best", floor(100 * inspection->efficiency),
                       limiter ? ", bound by " : "", limiter ? limiter : "",
                       units_duration(llround(inspection->time_ns)).text,
                       units_duration(llround(inspection->limit_ns)).text);
}

static const char *advice_of(enum report_kind kind, const char *where, const char *action, double saving_ns,
                             struct pool *pool) {
    return pool_format(pool, "Fixing %s%s%s saves up to %s a call. %s", report_kind_key(kind), *where ? " at " : "",
                       where, units_duration(llround(saving_ns)).text, action);
}

const char *code_fault_advice(const struct report_fault *fault, struct pool *pool) {
    if (isnan(fault->saving_ns))
        return pool_format(pool, "On a GPU it would have %s at %s. %s", report_kind_key(fault->kind), fault->where,
                           fault->action);
    return advice_of(fault->kind, fault->where, fault->action, fault->saving_ns, pool);
}

/* These findings are about one kernel too, but need no counts, and so are not among an inspection's faults. */
static bool needs_no_counts(enum report_kind kind) {
    uint32_t kinds = 0;
    report_parse_kinds("tiny_dispatches,inefficient_workgroups,small_grid,register_spill,low_occupancy", &kinds);
    return kinds >> kind & 1;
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
            verdict.advice = code_fault_advice(fault, pool);
            largest_ns = fault->saving_ns;
        }
    }
    ARRAY_EACH (finding, &report->findings) {
        ARRAY_EACH (subject, &finding->subjects) {
            const double saving_ns = (double)subject->ns / fmax((double)row->count, 1);
            if (finding->lost_ns && subject->kernel == row->kernel->index && saving_ns > largest_ns &&
                report->options.grouping != REPORT_BY_SHAPE && needs_no_counts(finding->kind)) {
                verdict.advice = advice_of(finding->kind, "", finding->action, saving_ns, pool);
                largest_ns = saving_ns;
            }
        }
    }
    verdict.has_fix = verdict.advice;
    if (!verdict.has_fix)
        verdict.advice = "The counts show no fault that vklap knows a fix for.";
    return verdict;
}
