#include "report/findings/findings.h"

#include "report/findings/rule.h"

const char *report_kind_key(enum report_kind kind) {
    return rules[kind]->key;
}

const char *report_kind_cause_key(enum report_kind kind) {
    return rules[kind]->cause_key;
}

size_t report_kind_count(void) {
    return REPORT_KIND_COUNT;
}

bool report_kind_is_costly(enum report_kind kind) {
    return kind < REPORT_KIND_COUNT && rules[kind]->least_share > 0;
}

bool report_parse_kinds(const char *list, uint32_t *kinds) {
    while (*(list += strspn(list, ", "))) {
        const size_t bytes = strcspn(list, ", ");
        enum report_kind kind = 0;
        while (kind < REPORT_KIND_COUNT && (strncasecmp(rules[kind]->key, list, bytes) != 0 || rules[kind]->key[bytes]))
            kind++;
        if (kind == REPORT_KIND_COUNT)
            return false;
        *kinds |= 1U << kind;
        list += bytes;
    }
    return true;
}

bool findings_watch(const struct ledger_entry *entry) {
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        if (rules[kind]->watch && !rules[kind]->watch(entry, kind))
            return false;
    return true;
}

void findings_forgive(struct report_split *split, enum report_kind kind) {
    *(rules[kind]->is_idle ? &split->unexplained_ns : &split->useful_ns) += split->lost_ns[kind];
    split->lost_ns[kind] = 0;
}

bool findings_loss_matters(const struct draft *draft, enum report_kind kind) {
    const struct report_split *whole = &draft->report->split, *steady = &draft->steady;
    const double least_share = rules[kind]->least_share;
    return whole->lost_ns[kind] > 0 && draft->totals.counts[kind] >= rules[kind]->least_count &&
           (share_of((double)whole->lost_ns[kind], (double)whole->window_ns) >= least_share ||
            share_of((double)steady->lost_ns[kind], (double)steady->window_ns) >= least_share);
}

static void price(const struct draft *draft, struct report_finding *finding) {
    const struct report *report = draft->report;
    finding->lost_ns = report->split.lost_ns[finding->kind];
    finding->count = draft->totals.counts[finding->kind];
    finding->points = 100 * share_of((double)finding->lost_ns, (double)report->split.window_ns);
    finding->priority = (finding->points >= 5) + (finding->points >= 15) + (finding->points >= 40);
    if (report->steps.count)
        finding->lost_per_step_ns =
            min_of(draft->steady.lost_ns[finding->kind], finding->lost_ns) / (int64_t)(report->steps.count - 1);
}

/* The evidence also covers what came after the last dispatch, which is outside the window. */
static void keep_evidence(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    int64_t end_ns = INT64_MIN;
    ARRAY_EACH (device, &inquiry->report->devices)
        if (device->is_judged)
            end_ns = max_of(end_ns, report_end_ns(device));
    for (size_t i = 0; i < EVIDENCE_EXAMPLES && inquiry->evidence->examples[i].weight_ns; i++)
        if (inquiry->evidence->examples[i].span.start_ns < end_ns)
            finding->examples.items[finding->examples.count++] = inquiry->evidence->examples[i].span;
    ARRAY_EACH (subject, &finding->subjects) {
        subject->name = pool_text(inquiry->pool, subject->name);
        subject->next = subject->next ? pool_text(inquiry->pool, subject->next) : NULL;
        subject->ns = finding->lost_ns ? min_of(subject->ns, finding->lost_ns) : subject->ns;
    }
}

static int compare_findings(const void *left, const void *right) {
    const struct report_finding *a = left, *b = right;
    if (a->lost_ns != b->lost_ns)
        return LARGER_FIRST(a->lost_ns, b->lost_ns);
    return a->priority != b->priority ? LARGER_FIRST(a->priority, b->priority) : (int)a->kind - (int)b->kind;
}

void findings_add(struct draft *draft) {
    struct report *report = draft->report;
    if (!POOL_LIST(draft->pool, &report->findings, REPORT_KIND_COUNT))
        return;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        struct report_finding finding = {
            .kind = kind, .title = rules[kind]->title, .is_estimate = rules[kind]->is_estimate};
        const bool is_costly = report_kind_is_costly(kind);
        if (is_costly)
            price(draft, &finding);
        if ((report->options.allowed >> kind & 1) || (is_costly && !finding.lost_ns) ||
            !POOL_LIST(draft->pool, &finding.subjects, INQUIRY_MAX_SUBJECTS) ||
            !POOL_LIST(draft->pool, &finding.examples, EVIDENCE_EXAMPLES))
            continue;
        const struct inquiry inquiry = {draft, report, &draft->ledger->evidence[draft->judges_own][kind], &finding,
                                        draft->pool};
        if (rules[kind]->describe(&inquiry)) {
            keep_evidence(&inquiry);
            report->findings.items[report->findings.count++] = finding;
        }
    }
    ARRAY_SORT(&report->findings, compare_findings);
}
