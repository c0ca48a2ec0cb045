/* Every kind of finding: when it applies, and what it says. */
#include "base/clock.h"
#include "base/units.h"
#include "report/builder.h"

enum {
    MAX_SUBJECTS = 5,
    MIN_BANDWIDTH_BYTES = 1000000, /* a call: with less, launch and latency set the pace */
};

/* Advice is given about what takes this share of the time. */
#define ADVICE_SHARE 0.10
#define LOW_BANDWIDTH_SHARE 0.10
#define WATCHDOG_NS NS_PER_S

/* A finding being written. For a costly kind, the loss and the count are filled in already. */
struct inquiry {
    const struct draft *draft;
    const struct report *report;
    const struct evidence *evidence;
    struct report_finding *finding;
    struct pool *pool;
};

/* Keeps the largest few. */
static void add_subject(const struct inquiry *inquiry, struct report_subject subject) {
    struct report_subject *items = inquiry->finding->subjects.items;
    size_t *count = &inquiry->finding->subjects.count;
    if (subject.ns <= (*count == MAX_SUBJECTS ? items[MAX_SUBJECTS - 1].ns : 0))
        return;
    *count += *count < MAX_SUBJECTS;
    size_t place = *count - 1;
    for (; place && items[place - 1].ns < subject.ns; place--)
        items[place] = items[place - 1];
    items[place] = subject;
}

static void add_row(const struct inquiry *inquiry, const struct report_row *row, struct evidence_sum sum) {
    add_subject(inquiry,
                (struct report_subject){row->name, row->kernel ? "kernel" : "group",
                                        row->kernel ? row->kernel->index : REPORT_NO_INDEX, sum.count, sum.ns});
}

/* For evidence that is filed by row, from place `first` on. */
static void add_rows(const struct inquiry *inquiry, size_t first) {
    for (size_t i = first; i < inquiry->evidence->subjects.count; i++)
        add_row(inquiry, &inquiry->draft->rows[i - first], inquiry->evidence->subjects.items[i]);
}

/* For evidence that is filed by label. Returns its sum. */
static struct evidence_sum add_tasks(const struct inquiry *inquiry) {
    struct evidence_sum total = {0};
    for (size_t i = 0; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        add_subject(inquiry, (struct report_subject){inquiry->draft->run->labels.items[i]->path, "task",
                                                     REPORT_NO_INDEX, sum.count, sum.ns});
        total.count += sum.count;
        total.ns += sum.ns;
    }
    return total;
}

static struct units_text each(const struct report_finding *finding) {
    return units_duration(finding->lost_ns / max_of((int64_t)finding->count, 1));
}

static struct units_text times(const struct report_finding *finding) {
    return units_count(finding->count);
}

static const char *plural(const struct report_finding *finding, const char *one, const char *many) {
    return finding->count == 1 ? one : many;
}

static bool gpu_starved(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    add_rows(inquiry, 1);
    const double after_waits = share_of((double)inquiry->draft->totals.starved_after_wait_ns,
                                        (double)inquiry->draft->totals.lost_ns[REPORT_GPU_STARVED]);
    finding->evidence = pool_format(
        inquiry->pool, "Nothing was %s in %s %s of %s%s", inquiry->draft->judges_own ? "running" : "submitted",
        times(finding).text, plural(finding, "gap", "gaps"), each(finding).text, plural(finding, "", " on average"));
    if (after_waits < 0.2) {
        finding->evidence = pool_format(inquiry->pool, "%s.", finding->evidence);
        finding->action = "Submit sooner or more at a time, and move other host work off the submitting thread.";
    } else if (after_waits > 0.8) {
        finding->evidence = pool_format(inquiry->pool, "%s, while the host worked after a wait.", finding->evidence);
        finding->action = "Submit the next work before waiting for this, or shorten what the host does in between.";
    } else {
        finding->evidence =
            pool_format(inquiry->pool, "%s: %.0f%% right after a wait, and the rest as the host fell behind.",
                        finding->evidence, after_waits * 100);
        finding->action = "Record the next work before waiting for this, and record faster or reuse command buffers.";
    }
    return true;
}

static bool sync_round_trip(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    add_tasks(inquiry);
    finding->evidence = pool_format(inquiry->pool,
                                    "The host waited for the GPU and then submitted again %s times, at %s each for "
                                    "waking up and launching.",
                                    times(finding).text, each(finding).text);
    finding->action =
        "Put dependent work in one submission, ordered by barriers, or keep a second submission in flight.";
    return true;
}

static bool slow_poll(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    add_tasks(inquiry);
    finding->evidence = pool_format(inquiry->pool, "The work was done %s before the next poll saw it, %s %s.",
                                    each(finding).text, times(finding).text, plural(finding, "time", "times"));
    finding->action = "Block in vkWaitForFences or vkWaitSemaphores instead of polling with pauses.";
    return true;
}

static bool compile_stall(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    for (uint32_t i = 1; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        add_subject(inquiry, (struct report_subject){inquiry->draft->run->kernels.items[i - 1]->name, "kernel", i - 1,
                                                     sum.count, sum.ns});
    }
    finding->evidence = pool_format(inquiry->pool, "The GPU stood idle through %s %s of %s%s, after work had begun.",
                                    times(finding).text, plural(finding, "compile", "compiles"), each(finding).text,
                                    plural(finding, "", " on average"));
    finding->action = "Create pipelines up front or on another thread, and keep a VkPipelineCache on disk.";
    return true;
}

static bool tiny_dispatches(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    add_rows(inquiry, 0);
    finding->evidence = pool_format(inquiry->pool, "%s groups spent longer launching (%s each) than working.",
                                    times(finding).text, each(finding).text);
    finding->action = "Fuse them with neighbours, give each more work, or drop barriers that order nothing.";
    return true;
}

static bool transfer_heavy(const struct inquiry *inquiry) {
    static const char *const actions[LEDGER_DIRECTIONS] = {
        "Upload once and keep the data on the device, or upload on a transfer queue while kernels run.",
        "Read back less, or less often, or download on a transfer queue while kernels run.",
        "Let kernels read the data where it is, or swap buffers instead of copying between them."};
    struct report_finding *finding = inquiry->finding;
    const struct evidence_sum *sums = inquiry->draft->totals.transfers;
    int64_t total_ns = 0;
    size_t largest = 0;
    for (size_t i = 0; i < LEDGER_DIRECTIONS; i++) {
        total_ns += sums[i].ns;
        largest = sums[i].ns > sums[largest].ns ? i : largest;
    }
    const double alone = share_of((double)finding->lost_ns, (double)total_ns);
    for (uint32_t i = 0; i < LEDGER_DIRECTIONS; i++)
        add_subject(inquiry,
                    (struct report_subject){timeline_kind_key(CAPTURE_WORK_UPLOAD + i), "transfer", REPORT_NO_INDEX,
                                            sums[i].count, (int64_t)((double)sums[i].ns * alone)});
    finding->evidence =
        pool_format(inquiry->pool, "No kernel ran during %s %s of %s%s.", times(finding).text,
                    plural(finding, "transfer", "transfers"), each(finding).text, plural(finding, "", " on average"));
    finding->action = actions[largest];
    return true;
}

static bool inefficient_workgroups(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    add_rows(inquiry, 0);
    uint32_t lanes = 0;
    ARRAY_EACH (device, &inquiry->report->devices)
        if (device->split.lost_ns[REPORT_INEFFICIENT_WORKGROUPS] && device->identity.facts.subgroup_size > lanes)
            lanes = device->identity.facts.subgroup_size;
    const uint32_t *size = inquiry->draft->run->kernels.items[finding->subjects.items[0].kernel]->facts.workgroup;
    finding->evidence = pool_format(
        inquiry->pool, "Workgroups of %ux%ux%u leave lanes idle on a device that runs %u threads at a time.", size[0],
        size[1], size[2], lanes);
    finding->action = pool_format(inquiry->pool, "Make the workgroup size a multiple of %u, such as %u.", lanes,
                                  lanes < 64 ? 64 : lanes);
    return true;
}

static bool device_imbalance(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    int64_t most_ns = 0, least_ns = INT64_MAX;
    ARRAY_EACH (device, &inquiry->report->devices) {
        const int64_t lost_ns = device->split.lost_ns[REPORT_DEVICE_IMBALANCE];
        add_subject(inquiry, (struct report_subject){device->title, "device", REPORT_NO_INDEX, 1, lost_ns});
        most_ns = max_of(most_ns, device->scored ? device->usage.busy_ns : 0);
        least_ns = lost_ns ? min_of(least_ns, device->usage.busy_ns) : least_ns;
        if (lost_ns && finding->examples.count < EVIDENCE_EXAMPLES)
            finding->examples.items[finding->examples.count++] =
                (struct report_span){device->start_ns, device->split.window_ns, device->index};
    }
    finding->evidence = pool_format(inquiry->pool, "One device worked for %s and another for only %s.",
                                    units_duration(most_ns).text, units_duration(least_ns).text);
    finding->action = "Move work to the idle device, until all finish together.";
    return true;
}

static bool busy_poll(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const struct evidence_sum spun = add_tasks(inquiry);
    const int64_t window_ns =
        inquiry->draft->steady.window_ns ? inquiry->draft->steady.window_ns : inquiry->report->split.window_ns;
    const double share = share_of((double)spun.ns, (double)window_ns);
    finding->count = spun.count;
    finding->evidence = pool_format(inquiry->pool, "Spinning on %s %s burnt %s of CPU time.", times(finding).text,
                                    plural(finding, "wait", "waits"), units_duration(spun.ns).text);
    finding->action = "If the core has other uses, block in vkWaitForFences or vkWaitSemaphores; waking up is a "
                      "little slower.";
    return share >= ADVICE_SHARE;
}

/* The slowest, so that the advice holds on whichever device the kernel ran. 0 if none was measured. */
static double copy_rate(const struct report *report) {
    uint64_t least = UINT64_MAX;
    ARRAY_EACH (device, &report->devices)
        ARRAY_EACH (queue, &device->queues)
            if (queue->usage.dispatches && queue->facts.check.copy_bytes_per_s &&
                queue->facts.check.copy_bytes_per_s < least)
                least = queue->facts.check.copy_bytes_per_s;
    return least == UINT64_MAX ? 0 : (double)least;
}

static bool low_bandwidth(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const double rate = copy_rate(inquiry->report);
    const struct report_row *largest = NULL;
    ARRAY_EACH (row, &inquiry->report->kernels) {
        if (row->share < ADVICE_SHARE || row->memory_bytes / MIN_BANDWIDTH_BYTES < row->own_count ||
            row->bytes_per_s >= rate * LOW_BANDWIDTH_SHARE)
            continue;
        add_row(inquiry, row, (struct evidence_sum){row->own_count, row->total_ns});
        finding->count += row->own_count;
        largest = !largest || row->total_ns > largest->total_ns ? row : largest;
    }
    if (!largest)
        return false;
    finding->evidence =
        pool_format(inquiry->pool, "By its bound ranges a kernel moves at most %s, where a copy moves %s.",
                    units_rate(largest->bytes_per_s).text, units_rate(rate).text);
    finding->action = "Unless arithmetic limits it, have neighbouring threads touch neighbouring addresses, and launch "
                      "more of them.";
    return true;
}

static bool long_kernel(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    int64_t longest_ns = 0;
    for (size_t i = 0; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        const struct report_row *row = &inquiry->draft->rows[i];
        /* One slow call among many is a driver's late compile, or a preemption. */
        if (!sum.count || (sum.count == 1 && row->count > 2 && sum.ns < WATCHDOG_NS))
            continue;
        add_row(inquiry, row, sum);
        finding->count += sum.count;
        longest_ns = max_of(longest_ns, max_of(row->alone.max_ns, sum.ns / (int64_t)sum.count));
    }
    finding->priority = longest_ns >= WATCHDOG_NS ? REPORT_MEDIUM : REPORT_LOW;
    finding->evidence = pool_format(inquiry->pool,
                                    "The longest took %s, which can freeze a display or trip the "
                                    "driver's watchdog.",
                                    units_duration(longest_ns).text);
    finding->action = "Split it into dispatches of a few milliseconds, in several submissions.";
    return finding->count > 0;
}

static const struct rule {
    const char *key, *title;
    bool (*describe)(const struct inquiry *inquiry); /* false if it does not apply */
    double least_share;                              /* of the window, or of the steady state */
    uint64_t least_count;
    bool is_estimate;
} rules[REPORT_KIND_COUNT] = {
    [REPORT_GPU_STARVED] = {"gpu_starved", "The GPU waits for the host", gpu_starved, 0.02, 1, false},
    [REPORT_SYNC_ROUND_TRIP] = {"sync_round_trip", "Submit, wait, submit again", sync_round_trip, 0.02, 3, false},
    [REPORT_SLOW_POLL] = {"slow_poll", "Finished work is noticed late", slow_poll, 0.02, 1, false},
    [REPORT_COMPILE_STALL] = {"compile_stall", "The GPU waits for the compiler", compile_stall, 0.02, 1, false},
    [REPORT_TINY_DISPATCHES] = {"tiny_dispatches", "Launches outweigh the work", tiny_dispatches, 0.02, 20, true},
    [REPORT_TRANSFER_HEAVY] = {"transfer_heavy", "Transfers hold up the kernels", transfer_heavy, 0.10, 1, false},
    [REPORT_INEFFICIENT_WORKGROUPS] = {"inefficient_workgroups", "Workgroups leave lanes idle", inefficient_workgroups,
                                       0.05, 1, true},
    [REPORT_DEVICE_IMBALANCE] = {"device_imbalance", "One device waits for another", device_imbalance, 0.05, 1, false},
    [REPORT_BUSY_POLL] = {.key = "busy_poll", .title = "Polling burns a core", .describe = busy_poll},
    [REPORT_LOW_BANDWIDTH] = {.key = "low_bandwidth", .title = "Far below the copy rate", .describe = low_bandwidth},
    [REPORT_LONG_KERNEL] = {.key = "long_kernel", .title = "A dispatch runs for very long", .describe = long_kernel},
};

const char *report_kind_key(enum report_kind kind) {
    return rules[kind].key;
}

bool report_parse_kinds(const char *list, uint32_t *kinds) {
    while (*(list += strspn(list, ", "))) {
        const size_t bytes = strcspn(list, ", ");
        enum report_kind kind = 0;
        while (kind < REPORT_KIND_COUNT && (strncasecmp(rules[kind].key, list, bytes) != 0 || rules[kind].key[bytes]))
            kind++;
        if (kind == REPORT_KIND_COUNT)
            return false;
        *kinds |= 1U << kind;
        list += bytes;
    }
    return true;
}

const char *report_priority_key(enum report_priority priority) {
    static const char *const keys[] = {"low", "medium", "high", "critical"};
    return keys[priority];
}

bool draft_loss_matters(const struct draft *draft, enum report_kind kind) {
    const struct report_split *whole = &draft->report->split, *steady = &draft->steady;
    const double least_share = rules[kind].least_share;
    return whole->lost_ns[kind] > 0 && draft->totals.counts[kind] >= rules[kind].least_count &&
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
            end_ns = max_of(end_ns, device->start_ns + device->split.window_ns);
    for (size_t i = 0; i < EVIDENCE_EXAMPLES && inquiry->evidence->examples[i].weight_ns; i++)
        if (inquiry->evidence->examples[i].span.start_ns < end_ns)
            finding->examples.items[finding->examples.count++] = inquiry->evidence->examples[i].span;
    ARRAY_EACH (subject, &finding->subjects) {
        subject->name = pool_text(inquiry->pool, subject->name);
        subject->ns = finding->lost_ns ? min_of(subject->ns, finding->lost_ns) : subject->ns;
    }
}

static int compare_findings(const void *left, const void *right) {
    const struct report_finding *a = left, *b = right;
    if (a->lost_ns != b->lost_ns)
        return LARGER_FIRST(a->lost_ns, b->lost_ns);
    return a->priority != b->priority ? LARGER_FIRST(a->priority, b->priority) : (int)a->kind - (int)b->kind;
}

void draft_add_findings(struct draft *draft) {
    struct report *report = draft->report;
    if (!POOL_LIST(draft->pool, &report->findings, REPORT_KIND_COUNT))
        return;
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        struct report_finding finding = {
            .kind = kind, .title = rules[kind].title, .is_estimate = rules[kind].is_estimate};
        const bool is_costly = kind < REPORT_COSTLY_KIND_COUNT;
        if (is_costly)
            price(draft, &finding);
        if ((report->options.allowed >> kind & 1) || (is_costly && !finding.lost_ns) ||
            !POOL_LIST(draft->pool, &finding.subjects, MAX_SUBJECTS) ||
            !POOL_LIST(draft->pool, &finding.examples, EVIDENCE_EXAMPLES))
            continue;
        const struct inquiry inquiry = {draft, report, &draft->builder->ledger.evidence[draft->judges_own][kind],
                                        &finding, draft->pool};
        if (rules[kind].describe(&inquiry)) {
            keep_evidence(&inquiry);
            report->findings.items[report->findings.count++] = finding;
        }
    }
    ARRAY_SORT(&report->findings, compare_findings);
}
