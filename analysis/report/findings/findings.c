#include "report/findings/findings.h"

#include "report/findings/pricing.h"
#include "report/findings/rule.h"

const char *report_kind_key(enum report_kind kind) {
    return rules[kind]->key;
}

const char *report_kind_cause_key(enum report_kind kind) {
    return rules[kind]->cause_key;
}

bool report_kind_is_costly(enum report_kind kind) {
    return rules[kind]->least_share > 0;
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
    bool fine = true;
#define X(NAME, name) fine = fine && rule_watch_##name(entry, REPORT_##NAME);
    REPORT_KINDS(X)
#undef X
    return fine;
}

void findings_forgive(struct report_split *split, enum report_kind kind) {
    *(rules[kind]->is_idle ? &split->unexplained_ns : &split->useful_ns) += split->lost_ns[kind];
    split->lost_ns[kind] = 0;
}

bool findings_loss_matters(const struct draft *draft, enum report_kind kind) {
    const struct report_split *whole = &draft->report->split, *steady = &draft->steps_split;
    const double least_share = rules[kind]->least_share;
    return whole->lost_ns[kind] > 0 && draft->totals.counts[kind] >= rules[kind]->least_count &&
           (share_of((double)whole->lost_ns[kind], (double)whole->window_ns) >= least_share ||
            share_of((double)steady->lost_ns[kind], (double)steady->window_ns) >= least_share ||
            pricing_matters_in_steps(draft, kind));
}

/* Before the rule writes its sentences, which may speak of the examples. */
static void keep_examples(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    for (size_t i = 0; i < EVIDENCE_EXAMPLES && inquiry->evidence->examples[i].weight_ns; i++)
        if (inquiry_is_in_window(inquiry->draft, inquiry->evidence->examples[i].span))
            finding->examples.items[finding->examples.count++] = inquiry->evidence->examples[i].span;
}

static void keep_subjects(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    ARRAY_EACH (subject, &finding->subjects) {
        subject->name = pool_text(inquiry->pool, subject->name);
        subject->next = subject->next ? pool_text(inquiry->pool, subject->next) : NULL;
        subject->ns = finding->lost_ns ? min_of(subject->ns, finding->lost_ns) : subject->ns;
    }
}

static int compare_findings(const void *left, const void *right) {
    const struct report_finding *a = left, *b = right;
    if (a->recurs != b->recurs)
        return LARGER_FIRST(a->recurs, b->recurs);
    if (a->recurs && a->recurring_ns != b->recurring_ns)
        return LARGER_FIRST(a->recurring_ns, b->recurring_ns);
    if (a->lost_ns != b->lost_ns)
        return LARGER_FIRST(a->lost_ns, b->lost_ns);
    return a->priority != b->priority ? LARGER_FIRST(a->priority, b->priority) : (int)a->kind - (int)b->kind;
}

static void add_finding(struct draft *draft, enum report_kind kind) {
    struct report *report = draft->report;
    struct report_finding finding = {.kind = kind,
                                     .title = rules[kind]->title,
                                     .is_estimate = rules[kind]->is_estimate || (draft->scaled_kinds >> kind & 1)};
    const bool is_costly = report_kind_is_costly(kind);
    const struct evidence_sum cases = is_costly ? pricing_fill(draft, &finding) : (struct evidence_sum){0};
    if (draft->judges_own && rules[kind]->own_title)
        finding.title = rules[kind]->own_title;
    if ((is_costly && !finding.lost_ns && !rules[kind]->is_counted) ||
        !POOL_LIST(draft->pool, &finding.subjects, INQUIRY_MAX_SUBJECTS) ||
        !POOL_LIST(draft->pool, &finding.examples, EVIDENCE_EXAMPLES))
        return;
    const struct inquiry inquiry = {draft, report, draft->evidence[kind], &finding, draft->pool, cases};
    keep_examples(&inquiry);
    if (!rules[kind]->describe(&inquiry))
        return;
    keep_subjects(&inquiry);
    if (report->options.allowed >> kind & 1)
        report->hidden_kinds |= 1U << kind;
    else
        report->findings.items[report->findings.count++] = finding;
}

void findings_add(struct draft *draft) {
    if (!POOL_LIST(draft->pool, &draft->report->findings, REPORT_KIND_COUNT))
        return;
    for (int last = false; last <= true; last++)
        for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
            if (rules[kind]->is_last == last)
                add_finding(draft, kind);
    ARRAY_SORT(&draft->report->findings, compare_findings);
}
