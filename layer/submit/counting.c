#include "submit/counting.h"

#include "core/run.h"

/* A probe's memory holds one call's counts, so it counts again only once the collector has read them. */
static bool opens_gate(const struct probe_mark *mark, uint64_t new_calls, bool can_turn, bool is_wanted) {
    const struct call_probe *probe = mark->probe;
    struct choices *choices = probe->device->choices;
    if (!choice_add_calls(choices, probe->keys, new_calls) || !is_wanted || probe->counts_in)
        return false;
    if (can_turn && !mark->is_barred)
        return choice_take(choices, probe->keys);
    probe_say_obstacle(probe, CAPTURE_OBSTACLE_COMMAND_BUFFER);
    return false;
}

bool counting_choose(struct execution *execution, bool can_turn, int64_t now_ns) {
    const bool is_wanted = execution->state == EXECUTION_UNREAD && run_in_window(now_ns, now_ns) && !run_is_paused();
    ARRAY_EACH (mark, &execution->recording->probes) {
        const uint64_t new_calls = mark->calls - mark->probe->tallied_calls;
        mark->probe->tallied_calls = 0;
        if (mark->probe->has_gate ? opens_gate(mark, new_calls, can_turn, is_wanted) : !new_calls) {
            mark->probe->counts_in = execution;
            execution->counts = true;
            execution->turns_gates |= mark->probe->has_gate;
        }
    }
    return execution->turns_gates;
}

void counting_cancel(struct execution *execution) {
    ARRAY_EACH (mark, &execution->recording->probes)
        if (mark->probe->has_gate && mark->probe->counts_in == execution)
            mark->probe->counts_in = NULL;
    execution->turns_gates = false;
}
