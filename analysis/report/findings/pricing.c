#include "report/findings/pricing.h"

#include "report/findings/rule.h"

static int64_t scaled(int64_t ns, double share) {
    return (int64_t)((double)ns * share);
}

/* Takes the outliers' time from the start-up or the steps, by where the finding's heaviest examples lie. */
static void drop_from_steps(struct draft *draft, enum report_kind kind, int64_t dropped_ns) {
    const struct report_steps *steps = &draft->report->steps;
    const struct evidence *evidence = draft->evidence[kind];
    for (size_t i = 0; i < EVIDENCE_EXAMPLES; i++) {
        const int64_t ns = take_from(&dropped_ns, evidence->examples[i].weight_ns);
        if (evidence->examples[i].span.start_ns < steps->start_ns)
            take_from(&draft->step_losses[kind].before.ns, ns);
        else if (evidence->examples[i].span.start_ns < steps->last_start_ns)
            take_from(&draft->steps_split.lost_ns[kind], ns);
    }
    take_from(&draft->steps_split.lost_ns[kind], dropped_ns);
}

static void drop_outliers(struct draft *draft, enum report_kind kind) {
    struct evidence *usual = draft_copy_evidence(draft, kind);
    if (!usual)
        return;
    int64_t whole_ns = 0, dropped_ns = 0;
    for (size_t i = 0; i < usual->subjects.count; i++) {
        const struct report_row *row = &draft->rows[i];
        int64_t *ns = &usual->subjects.items[i].ns;
        whole_ns += *ns;
        const double outliers = share_of((double)(row->total_ns - report_usual_ns(row)), (double)row->total_ns);
        dropped_ns += take_from(ns, rules[kind]->revise ? *ns - rules[kind]->revise(row, *ns) : scaled(*ns, outliers));
    }
    ARRAY_EACH (device, &draft->report->devices) {
        int64_t *lost_ns = &device->split.lost_ns[kind];
        device->split.useful_ns += take_from(lost_ns, scaled(*lost_ns, share_of((double)dropped_ns, (double)whole_ns)));
    }
    drop_from_steps(draft, kind, dropped_ns);
}

void pricing_drop_outliers(struct draft *draft) {
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        draft->unrevised[kind] = draft->evidence[kind];
        if (rules[kind]->is_in_kernel && draft->evidence[kind]->subjects.count)
            drop_outliers(draft, kind);
    }
}

static int64_t rare_in_steps_ns(const struct draft *draft, size_t kind) {
    return min_of(draft->step_losses[kind].rare.sum.ns, draft->steps_split.lost_ns[kind]);
}

bool pricing_matters_in_steps(const struct draft *draft, enum report_kind kind) {
    int64_t window_ns = draft->steps_split.window_ns;
    for (size_t other = 0; other < ONE_OFFS_KINDS; other++)
        window_ns -= draft->step_losses[other].rare.sum.ns;
    const int64_t usual_ns = draft->steps_split.lost_ns[kind] - rare_in_steps_ns(draft, kind);
    return share_of((double)usual_ns, (double)window_ns) >= rules[kind]->least_share;
}

/* Returns the count of what does not recur. What follows the steps is one more case, unless it has many parts. */
static uint64_t part_by_steps(const struct draft *draft, struct report_finding *finding) {
    const struct steps_loss *loss = &draft->step_losses[finding->kind];
    const uint64_t intervals = draft->report->steps.intervals;
    int64_t after_ns = finding->lost_ns;
    int64_t within_ns = take_from(&after_ns, draft->steps_split.lost_ns[finding->kind]);
    finding->warm_up_ns = take_from(&after_ns, loss->before.ns);
    finding->rare_ns = take_from(&within_ns, loss->rare.sum.ns);
    finding->rare_count = loss->rare.case_count;
    finding->lost_per_step_ns = within_ns / (int64_t)(intervals - loss->rare.case_count);
    const uint64_t after_count = finding->count - loss->before.count - loss->count_within;
    const bool is_after_rare = (size_t)finding->kind < ONE_OFFS_KINDS &&
                               after_ns / ONE_OFFS_FACTOR > finding->lost_per_step_ns &&
                               after_count <= ONE_OFFS_FACTOR * (loss->count_within / intervals + 1);
    finding->rare_ns += is_after_rare ? after_ns : 0;
    finding->rare_count += is_after_rare;
    return loss->before.count + loss->rare.sum.count + (is_after_rare ? after_count : 0);
}

/* The same for a run with no steps, in which nothing that happens only once or twice recurs. */
static uint64_t part_by_cases(const struct draft *draft, struct report_finding *finding) {
    if ((size_t)finding->kind >= ONE_OFFS_KINDS)
        return 0;
    struct evidence_sum heaviest[EVIDENCE_EXAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < EVIDENCE_EXAMPLES; i++)
        if (inquiry_is_in_window(draft, draft->evidence[finding->kind]->examples[i].span))
            heaviest[count++] = (struct evidence_sum){1, draft->evidence[finding->kind]->examples[i].weight_ns};
    struct one_offs rare = {finding->count, {finding->count, finding->lost_ns}};
    if (finding->count > 2)
        rare = one_offs_find(heaviest, count, count, finding->count);
    finding->rare_ns = min_of(rare.sum.ns, finding->lost_ns);
    return finding->rare_count = rare.case_count;
}

struct evidence_sum pricing_fill(const struct draft *draft, struct report_finding *finding) {
    const struct report *report = draft->report;
    finding->lost_ns = report->split.lost_ns[finding->kind];
    finding->count = draft->totals.counts[finding->kind];
    if (!finding->lost_ns)
        return (struct evidence_sum){0};
    finding->points = 100 * share_of((double)finding->lost_ns, (double)report->split.window_ns);
    finding->priority = (finding->points >= 5) + (finding->points >= 15) + (finding->points >= 40);
    const uint64_t other_count = (report->steps.count ? part_by_steps : part_by_cases)(draft, finding);
    finding->recurring_ns = finding->lost_ns - finding->warm_up_ns - finding->rare_ns;
    const int64_t usual_window_ns = report->split.window_ns - finding->warm_up_ns - finding->rare_ns;
    finding->recurs = finding->recurring_ns > 0 && (pricing_matters_in_steps(draft, finding->kind) ||
                                                    share_of((double)finding->recurring_ns, (double)usual_window_ns) >=
                                                        rules[finding->kind]->least_share);
    if ((size_t)finding->kind >= ONE_OFFS_KINDS)
        return (struct evidence_sum){finding->count, finding->lost_ns};
    const uint64_t recurring_count = finding->count > other_count ? finding->count - other_count : 0;
    if (finding->recurs && recurring_count)
        return (struct evidence_sum){recurring_count, finding->recurring_ns};
    if (!other_count)
        return (struct evidence_sum){finding->count, finding->lost_ns};
    return (struct evidence_sum){finding->count - recurring_count, finding->lost_ns - finding->recurring_ns};
}
