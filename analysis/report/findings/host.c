/* The findings about how the host feeds the GPU, and waits for it.
 *
 * Many who read them never call Vulkan themselves, so an action says what to change, and only then names a call. Where
 * a program's own sessions are judged, there may be no GPU at all. */
#include "report/findings/rule.h"
#include "report/notes/hidden_names.h"

enum {
    MAX_SESSIONS = 5
};

#define LEAST_FILLER_SHARE 0.02

static const char *filler_name(const struct inquiry *inquiry, uint32_t filler) {
#define X(name, key) key,
    static const char *const calls[] = {CAPTURE_ACTIVITIES(X)};
#undef X
    return filler < HOST_FIRST_SESSION
               ? calls[filler]
               : pool_text(inquiry->pool, inquiry->draft->run->labels.items[filler - HOST_FIRST_SESSION]->path);
}

/* Appends the largest few fillers of a range, and their numbers to `listed`. */
static void list_fillers(const struct inquiry *inquiry, size_t first, size_t end, uint32_t *listed) {
    const struct host *host = &inquiry->draft->ledger->host;
    struct report_finding *finding = inquiry->finding;
    uint32_t largest[MAX_SESSIONS + 1];
    size_t count = 0;
    for (size_t filler = first; filler < end; filler++) {
        if ((double)host_filler_sum(host, filler).ns <= LEAST_FILLER_SHARE * (double)inquiry->cases.ns)
            continue;
        size_t place = count;
        for (; place && host_filler_sum(host, largest[place - 1]).ns < host_filler_sum(host, filler).ns; place--)
            largest[place] = largest[place - 1];
        largest[place] = (uint32_t)filler;
        count += count < MAX_SESSIONS;
    }
    for (size_t i = 0; i < count; i++) {
        const struct evidence_sum sum = host_filler_sum(host, largest[i]);
        listed[finding->meanwhile.count] = largest[i];
        finding->meanwhile.items[finding->meanwhile.count++] = (struct report_filler){
            filler_name(inquiry, largest[i]), first == HOST_FIRST_SESSION, sum.count, min_of(sum.ns, finding->lost_ns)};
    }
}

static void add_meanwhile(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const size_t count = inquiry->draft->ledger->host.fillers.count;
    uint32_t listed[2 * MAX_SESSIONS] = {0};
    if (POOL_LIST(inquiry->pool, &finding->meanwhile, COUNT_OF(listed))) {
        list_fillers(inquiry, HOST_FIRST_SESSION, count, listed);
        list_fillers(inquiry, 0, (size_t)min_of((int64_t)count, HOST_FIRST_SESSION), listed);
    }
    ARRAY_EACH (example, &finding->examples) {
        size_t place = finding->meanwhile.count;
        while (place && listed[place - 1] != example->filler)
            place--;
        example->filler = (uint32_t)place;
    }
}

/* Advice about the kind of call that filled most of the gaps, and most of their time. NULL if there is none. */
static const char *advise_on_calls(const struct inquiry *inquiry) {
    static const char *const actions[CAPTURE_ACTIVITY_COUNT] = {
        [CAPTURE_ACTIVITY_RECORDING] = "Record the next work while this runs, or record it once and submit it again. "
                                       "Keep other host work out from between the commands.",
        [CAPTURE_ACTIVITY_ALLOCATING] = "Make buffers and images once and reuse them, instead of in every step.",
        [CAPTURE_ACTIVITY_DESCRIPTORS] = "Bind each set of buffers once and reuse it: a bind group, or in Vulkan a "
                                         "descriptor set.",
        [CAPTURE_ACTIVITY_COMPILING] = "Create each shader once, before the work begins.",
    };
    const struct host *host = &inquiry->draft->ledger->host;
    for (size_t kind = 0; kind < COUNT_OF(actions) && kind < host->fillers.count; kind++)
        if (host_filler_sum(host, kind).count > inquiry->cases.count / 2 &&
            host_filler_sum(host, kind).ns > inquiry->finding->lost_ns / 2)
            return actions[kind];
    return NULL;
}

static void advise_on_recurring_gaps(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const double after_waits = share_of((double)inquiry->draft->totals.starved_after_wait_ns,
                                        (double)inquiry->draft->totals.lost_ns[REPORT_GPU_STARVED]);
    if (after_waits < 0.2) {
        finding->action = "Submit sooner or more at a time, and move other host work off the submitting thread.";
    } else if (after_waits > 0.8) {
        finding->evidence = pool_format(inquiry->pool, "%s, while the host worked after a wait", finding->evidence);
        finding->action = "Submit the next work before waiting for this, or shorten what the host does in between.";
    } else {
        finding->evidence =
            pool_format(inquiry->pool, "%s: %.0f%% right after a wait, and the rest as the host fell behind",
                        finding->evidence, after_waits * 100);
        finding->action = "Record the next work before waiting for this, and record faster or reuse command buffers.";
    }
    const char *on_calls = advise_on_calls(inquiry);
    finding->action = on_calls ? on_calls : finding->action;
}

static bool gpu_starved(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const bool is_own = inquiry->draft->judges_own;
    inquiry_add_rows(inquiry, 1);
    add_meanwhile(inquiry);
    const struct ledger_totals *totals = &inquiry->draft->totals;
    const bool was_submitting = !is_own && totals->starved_in_submit_ns > totals->lost_ns[REPORT_GPU_STARVED] / 2;
    const char *state = was_submitting ? "The driver was still taking the next submission" : "Nothing was submitted";
    finding->evidence = pool_format(inquiry->pool, "%s in %s %s of %s%s", is_own ? "No session was open" : state,
                                    inquiry_times(inquiry).text, inquiry_plural(inquiry, "gap", "gaps"),
                                    inquiry_each(inquiry).text, inquiry_plural(inquiry, "", " on average"));
    if (is_own)
        finding->action = "Put sessions around what runs between these to see what it is, then shorten or overlap it.";
    else if (was_submitting)
        finding->action = "Put more work in each submission. The host was already submitting when these gaps began.";
    else if (finding->recurs)
        advise_on_recurring_gaps(inquiry);
    else
        finding->action = "This does not recur. If it matters, do that work beforehand, or on another thread.";
    finding->evidence = pool_format(inquiry->pool, "%s.", finding->evidence);
    const struct report_span *longest = finding->examples.items;
    if (finding->examples.count && finding->recurring_ns < finding->lost_ns / 2)
        finding->evidence = pool_format(inquiry->pool, "%s The longest gap, of %s, began at %s%s%s.", finding->evidence,
                                        units_duration(longest->duration_ns).text,
                                        units_duration(longest->start_ns - inquiry->report->origin_ns).text,
                                        longest->filler ? ", with the host in " : "",
                                        longest->filler ? finding->meanwhile.items[longest->filler - 1].name : "");
    return true;
}

RULE(gpu_starved, .title = "The GPU waits for the host", .own_title = "Time passes outside the sessions",
     .least_share = 0.02, .is_idle = true);

static bool sync_round_trip(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    inquiry_add_tasks(inquiry);
    /* Where a few slow ones outweigh the rest, they are the cases to speak of, but not all that there were. */
    const bool are_few = !finding->recurs && inquiry->cases.count < finding->count;
    const uint64_t count = are_few ? finding->count : inquiry->cases.count;
    finding->evidence =
        pool_format(inquiry->pool,
                    "The host waited for the GPU and then submitted again %s, %sat %s%s for waking up and launching.",
                    units_counted(count, "time").text,
                    are_few ? pool_format(inquiry->pool, "%s of them ", inquiry_times(inquiry).text) : "",
                    inquiry_each(inquiry).text, inquiry_plural(inquiry, "", " each"));
    if (inquiry->draft->totals.lost_core_ns > finding->lost_ns / 4)
        finding->evidence =
            pool_format(inquiry->pool, "%s For %s in all, a thread that spins on the result was off its core.",
                        finding->evidence, units_duration(inquiry->draft->totals.lost_core_ns).text);
    finding->action = "Wait for results less often: put dependent work in one submission, or submit the next before "
                      "waiting for this one.";
    return true;
}

RULE(sync_round_trip, .title = "Submit, wait, submit again", .least_share = 0.02, .least_count = 3, .is_idle = true);

#define IN_VULKAN " In Vulkan that is vkWaitForFences or vkWaitSemaphores."
#define IN_DAWN                                                                                                        \
    "Dawn does this polling, and from JavaScript nothing changes how. Await results less often. Native code can call " \
    "wgpuInstanceWaitAny with a timeout."

static bool slow_poll(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const bool is_own = inquiry->draft->judges_own;
    inquiry_add_tasks(inquiry);
    finding->evidence =
        pool_format(inquiry->pool, "The work was done %s%s before the next poll saw it, %s %s.", is_own ? "up to " : "",
                    inquiry_each(inquiry).text, inquiry_times(inquiry).text, inquiry_plural(inquiry, "time", "times"));
    finding->action = is_own ? "Have the work wake the thread that waits for it, or poll more often."
                             : "Use a wait that blocks until the result is there, instead of polling with pauses or "
                               "from a timer." IN_VULKAN;
    if (hidden_names_show_dawn(inquiry->report))
        finding->action = IN_DAWN;
    return true;
}

RULE(slow_poll, .title = "Finished work is noticed late", .least_share = 0.02, .is_idle = true);

static bool compile_stall(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    for (uint32_t i = 1; i < inquiry->evidence->subjects.count; i++) {
        const struct evidence_sum sum = inquiry->evidence->subjects.items[i];
        inquiry_add_subject(inquiry, (struct report_subject){.name = inquiry->draft->run->kernels.items[i - 1]->name,
                                                             .type = "kernel",
                                                             .kernel = i - 1,
                                                             .count = sum.count,
                                                             .ns = sum.ns});
    }
    finding->evidence = pool_format(inquiry->pool, "The GPU stood idle through %s %s of %s%s, after work had begun.",
                                    inquiry_times(inquiry).text, inquiry_plural(inquiry, "compile", "compiles"),
                                    inquiry_each(inquiry).text, inquiry_plural(inquiry, "", " on average"));
    finding->action = "Create pipelines before the work begins or in the background, and cache them on disk. In Vulkan "
                      "that is a VkPipelineCache.";
    return true;
}

RULE(compile_stall, .title = "The GPU waits for the compiler", .least_share = 0.02, .is_idle = true);

static bool device_imbalance(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    int64_t most_ns = 0, least_ns = INT64_MAX;
    ARRAY_EACH (device, &inquiry->report->devices) {
        const int64_t lost_ns = device->split.lost_ns[REPORT_DEVICE_IMBALANCE];
        inquiry_add_subject(inquiry,
                            (struct report_subject){device->title, "device", REPORT_NO_INDEX, 1, lost_ns, NULL});
        most_ns = max_of(most_ns, device->is_judged ? device->usage.busy_ns : 0);
        least_ns = lost_ns ? min_of(least_ns, device->usage.busy_ns) : least_ns;
        if (lost_ns && finding->examples.count < EVIDENCE_EXAMPLES)
            finding->examples.items[finding->examples.count++] =
                (struct report_span){device->start_ns, device->split.window_ns, device->index, 0};
    }
    finding->evidence = pool_format(inquiry->pool, "One device worked for %s and another for only %s.",
                                    units_duration(most_ns).text, units_duration(least_ns).text);
    finding->action = "Move work to the idle device, until all finish together.";
    return true;
}

RULE(device_imbalance, .title = "One device waits for another", .least_share = 0.05, .is_idle = true);

static bool busy_poll(const struct inquiry *inquiry) {
    struct report_finding *finding = inquiry->finding;
    const struct evidence_sum spun = inquiry_add_tasks(inquiry);
    const int64_t window_ns = inquiry->draft->steps_split.window_ns ? inquiry->draft->steps_split.window_ns
                                                                    : inquiry->report->split.window_ns;
    finding->count = spun.count;
    finding->evidence =
        pool_format(inquiry->pool, "Spinning on %s %s burnt up to %s of CPU time.", units_count(spun.count).text,
                    spun.count == 1 ? "wait" : "waits", units_duration(spun.ns).text);
    finding->action = pool_format(
        inquiry->pool, "If the core has other uses, use a wait that blocks, though waking up is a little slower.%s",
        inquiry->draft->judges_own ? "" : IN_VULKAN);
    if (hidden_names_show_dawn(inquiry->report))
        finding->action = IN_DAWN;
    return share_of((double)spun.ns, (double)window_ns) >= RULE_ADVICE_SHARE;
}

RULE(busy_poll, .title = "Polling burns a core");
