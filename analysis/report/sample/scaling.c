#include "report/sample/scaling.h"

#include <math.h>

static int64_t transfers_ns_of(const struct ledger_totals *totals) {
    return totals->busy_ns - totals->work_ns - totals->excluded_ns - totals->transfer_stamps_ns;
}

bool scaling_keep_losses(struct strata *strata, const struct ledger_totals *before, const struct ledger_entry *entry) {
    const struct ledger_totals *now = &entry->device->now;
    if (entry->class == LEDGER_TRANSFER)
        return strata_add_loss(
            strata, REPORT_TRANSFER_HEAVY,
            (struct evidence_sum){entry->laps->work_count, max_of(transfers_ns_of(now) - transfers_ns_of(before), 0)});
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (!strata_add_loss(strata, kind,
                             (struct evidence_sum){now->counts[kind] - before->counts[kind],
                                                   now->lost_ns[kind] - before->lost_ns[kind]}))
            return false;
    return strata_add_loss(strata, STRATA_EMPTY, (struct evidence_sum){0, now->empty_ns - before->empty_ns});
}

static struct evidence_sum weighted(struct evidence_sum sum, struct estimate_weight weight) {
    return (struct evidence_sum){(uint64_t)llround((double)sum.count * weight.of_count),
                                 llround(fmin((double)sum.ns * weight.of_ns, CAPTURE_MAX_TIME_NS))};
}

static void add_sum(struct evidence_sum *sum, struct evidence_sum more) {
    sum->count += more.count;
    sum->ns += more.ns;
}

/* Pairs of kernels have no rows, so all grow alike. */
static void scale_pairs(struct evidence *evidence, int64_t added_ns) {
    int64_t seen_ns = 0;
    ARRAY_EACH (sum, &evidence->subjects)
        seen_ns += sum->ns;
    const double weight = share_of((double)added_ns, (double)seen_ns);
    ARRAY_EACH (sum, &evidence->subjects)
        add_sum(sum, weighted(*sum, (struct estimate_weight){weight, weight}));
}

/* The steps get the part of a loss that they have of the dispatches. */
static void add_to_steps(struct draft *draft, enum report_kind kind, struct evidence_sum added) {
    const struct report_steps *steps = &draft->report->steps;
    const double all = (double)draft->report->counts.timed;
    const double before = share_of((double)steps->earlier_dispatches, all);
    const double within = share_of((double)steps->intervals * (double)steps->dispatches, all);
    struct steps_loss *loss = &draft->step_losses[kind];
    add_sum(&loss->before,
            (struct evidence_sum){(uint64_t)((double)added.count * before), (int64_t)((double)added.ns * before)});
    loss->count_within += (uint64_t)((double)added.count * within);
    draft->steps_split.lost_ns[kind] += (int64_t)((double)added.ns * within);
    /* A step in the sample stood out only because the others showed no loss. */
    if (share_of((double)loss->rare.sum.ns, (double)loss->rare.case_count) <=
        ONE_OFFS_FACTOR * share_of((double)draft->steps_split.lost_ns[kind], (double)steps->intervals))
        loss->rare = (struct one_offs){0};
}

/* Empty time is what the gaps at barriers leave of it, so its sums may be negative until all are in. */
static void add_empty_time(struct draft *draft, const struct strata *strata) {
    int64_t *empty_ns = pool_zeroed(draft->pool, draft->report->devices.count, sizeof *empty_ns);
    ARRAY_EACH (loss, &strata->losses) {
        const uint32_t stratum = strata->cells.items[loss->cell].stratum;
        if (empty_ns && loss->kind == STRATA_EMPTY)
            empty_ns[strata->list.items[stratum].device] += weighted(loss->sum, draft->estimate.weights[stratum]).ns;
    }
    ARRAY_EACH (device, &draft->report->devices) {
        const int64_t ns = empty_ns ? take_from(&device->split.useful_ns, empty_ns[device->index]) : 0;
        device->split.unexplained_ns += ns;
        draft->totals.empty_ns += ns;
        draft->report->empty_ns += ns;
    }
}

void scaling_add_losses(struct draft *draft, const struct strata *strata) {
    if (!draft->estimate.rows || draft->judges_own)
        return;
    struct evidence *copies[REPORT_KIND_COUNT] = {0};
    struct evidence_sum added[REPORT_KIND_COUNT] = {0};
    ARRAY_EACH (loss, &strata->losses) {
        const struct strata_cell *cell = &strata->cells.items[loss->cell];
        const struct stratum *stratum = &strata->list.items[cell->stratum];
        if (loss->kind == STRATA_EMPTY)
            continue;
        if (!copies[loss->kind] && !(copies[loss->kind] = draft_copy_evidence(draft, loss->kind)))
            return;
        struct report_split *split = &draft->report->devices.items[stratum->device].split;
        struct evidence_sum sum = weighted(loss->sum, draft->estimate.weights[cell->stratum]);
        split->lost_ns[loss->kind] += sum.ns = take_from(&split->useful_ns, sum.ns);
        add_sum(&added[loss->kind], sum);
        if (loss->kind == REPORT_TRANSFER_HEAVY)
            add_sum(&draft->totals.transfers[up_to(stratum->kind - CAPTURE_WORK_UPLOAD, LEDGER_DIRECTIONS - 1)], sum);
        else if (loss->kind != REPORT_BARRIER_GAPS)
            add_sum(&copies[loss->kind]->subjects.items[cell->row], sum);
    }
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        if (!added[kind].ns)
            continue;
        draft->totals.counts[kind] += added[kind].count;
        draft->scaled_kinds |= 1U << kind;
        add_to_steps(draft, kind, added[kind]);
        if (kind == REPORT_BARRIER_GAPS)
            scale_pairs(copies[kind], added[kind].ns);
    }
    draft->report->empty_ns += added[REPORT_BARRIER_GAPS].ns;
    add_empty_time(draft, strata);
}

static double points_of(int64_t ns, const struct report_split *split) {
    return 100 * share_of((double)ns, (double)split->window_ns);
}

void scaling_bound_scores(struct draft *draft) {
    struct report *report = draft->report;
    if (!draft->estimate.devices || draft->judges_own)
        return;
    double below = 0, above = 0;
    ARRAY_EACH (device, &report->devices) {
        if (!device->is_judged)
            continue;
        const struct estimate_device *doubt = &draft->estimate.devices[device->index];
        const int64_t more_ns = doubt->error_ns + doubt->unmet_ns + doubt->unjudged_ns;
        device->scored = points_of(more_ns, &device->split) <= REPORT_MAX_SCORE_ERROR;
        below += points_of(more_ns, &report->split);
        above += points_of(doubt->error_ns, &report->split);
    }
    struct report_sample *sample = &report->sample;
    sample->has_score_range = true;
    sample->least_score = floor(fmax(report->score - below, 0));
    sample->most_score = ceil(fmin(report->score + above, 100));
    if (below <= REPORT_MAX_SCORE_ERROR)
        return;
    report->no_score_reason =
        pool_format(draft->pool, "the sample is too small, and only shows that it lies between %.0f and %.0f",
                    sample->least_score, sample->most_score);
    report->score = report->steps.score = 0;
    ARRAY_EACH (device, &report->devices)
        device->scored = false;
}
