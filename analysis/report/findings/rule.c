#include "report/findings/rule.h"

const struct rule *const rules[REPORT_KIND_COUNT] = {
#define X(NAME, name) &rule_##name,
    REPORT_KINDS(X)
#undef X
};

struct units_text inquiry_times(const struct inquiry *inquiry) {
    return units_count(inquiry->cases.count);
}

struct units_text inquiry_each(const struct inquiry *inquiry) {
    return units_duration(inquiry->cases.ns / max_of((int64_t)inquiry->cases.count, 1));
}

const char *inquiry_plural(const struct inquiry *inquiry, const char *one, const char *many) {
    return inquiry->cases.count == 1 ? one : many;
}

bool inquiry_is_in_window(const struct draft *draft, struct report_span span) {
    ARRAY_EACH (device, &draft->report->devices)
        if (device->is_judged && span.start_ns < report_end_ns(device))
            return true;
    return false;
}

void inquiry_add_subject(const struct inquiry *inquiry, struct report_subject subject) {
    struct report_subject *items = inquiry->finding->subjects.items;
    size_t *count = &inquiry->finding->subjects.count;
    if (*count == INQUIRY_MAX_SUBJECTS ? subject.ns <= items[*count - 1].ns : subject.ns <= 0 && !subject.fault)
        return;
    *count += *count < INQUIRY_MAX_SUBJECTS;
    size_t place = *count - 1;
    for (; place && items[place - 1].ns < subject.ns; place--)
        items[place] = items[place - 1];
    items[place] = subject;
}

void inquiry_add_row(const struct inquiry *inquiry, const struct report_row *row, struct evidence_sum sum) {
    inquiry_add_subject(inquiry, (struct report_subject){row->name, row->kernel ? "kernel" : "group",
                                                         row->kernel ? row->kernel->index : REPORT_NO_INDEX, sum.count,
                                                         sum.ns, NULL});
}

void inquiry_add_rows(const struct inquiry *inquiry, size_t first) {
    for (size_t i = first; i < inquiry->evidence->subjects.count; i++)
        inquiry_add_row(inquiry, &inquiry->draft->rows[i - first], inquiry->evidence->subjects.items[i]);
}

struct evidence_sum inquiry_add_tasks(const struct inquiry *inquiry) {
    struct evidence_sum total = {0};
    for (size_t i = 0; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        inquiry_add_subject(inquiry, (struct report_subject){inquiry->draft->run->labels.items[i]->path, "task",
                                                             REPORT_NO_INDEX, sum.count, sum.ns, NULL});
        total.count += sum.count;
        total.ns += sum.ns;
    }
    return total;
}
