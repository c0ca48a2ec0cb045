/* The commands that the layer times without a look at their arguments reach the driver whole, and are timed as what
 * they are. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "driver/echo.h"
#include "expect.h"

static const struct action {
    const char *name, *alias, *parameters, *work;
} actions[] = {
#define X(name, suffix, parameters, work) {#name, #name suffix, parameters, work},
    ECHOED_COMMANDS(X)
#undef X
};

/* On 64-bit Linux, a function ignores the arguments that follow its own, and the upper half of a 32-bit one. */
typedef void any_action(VkCommandBuffer, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                        uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* Each argument of each call is different, and fills its whole width. */
static uint64_t next_argument(char parameter) {
    static uint64_t pointed_at[4096], count;
    count++;
    if (parameter == 'P')
        return (uintptr_t)&pointed_at[count % (COUNT_OF(pointed_at) / 2)];
    return parameter == 'W' ? 0xa5000000 + count : UINT64_C(0xc3000000a5000000) + (count << 32) + count;
}

static void call_and_check(const struct gpu *gpu, VkCommandBuffer commands, const struct action *action,
                           PFN_vkVoidFunction function) {
    uint64_t a[MOCK_ECHO_MAX_ARGUMENTS] = {0};
    for (size_t i = 0; action->parameters[i]; i++)
        a[i] = next_argument(action->parameters[i]);
    ((any_action *)function)(commands, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
                             a[13]);
    const struct mock_echo echo = GPU_PROC(gpu, vkTakeEchoMOCK)(commands);
    if (echo.calls != 1 || strcmp(echo.name, action->name) != 0)
        gpu_fail("%s reached the driver as %u calls of %s", action->name, echo.calls, echo.calls ? echo.name : "it");
    for (size_t i = 0; action->parameters[i]; i++)
        if (echo.arguments[i] != a[i])
            gpu_fail("argument %zu of %s reached the driver as %" PRIx64 ", not %" PRIx64, i + 1, action->name,
                     echo.arguments[i], a[i]);
}

/* A submission for each action, which comes once beside a kernel of the action's name, and once alone. The argument is
 * "names" or "aliases". */
SCENARIO(actions) {
    struct rig rig = rig_open(&(struct gpu_options){.api_version = VK_API_VERSION_1_3}, "");
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++) {
        const PFN_vkVoidFunction function = gpu_proc(rig.gpu, strcmp(argument, "names") ? action->alias : action->name);
        const struct gpu_work neighbour = gpu_work(rig.gpu, action->name, 1);
        VkCommandBuffer commands = rig_commands(&rig, 0, 0);
        rig_record(&rig, commands, PIECE_SHORT);
        gpu_barrier(commands);
        gpu_work_record(commands, &neighbour, 1, 1);
        call_and_check(rig.gpu, commands, action, function);
        gpu_barrier_all(commands);
        call_and_check(rig.gpu, commands, action, function);
        gpu_barrier_all(commands);
        rig_record(&rig, commands, PIECE_LONG);
        gpu_run(rig.gpu, commands);
    }
    gpu_close(rig.gpu);
}

static void expect_duration(const struct action *action, const struct captured_lap *lap, int64_t work_ns) {
    const int64_t true_ns = work_ns + (lap->flags & CAPTURE_LAP_END_STAMP ? MOCK_END_STAMP_NS : 0);
    if (lap->duration_ns != true_ns)
        fail_msg("with %s, a lap reads %" PRId64 " ns and not %" PRId64, action->name, lap->duration_ns, true_ns);
}

static void actions_arrive_whole_and_are_timed_as_their_kind(void **state) {
    const struct trial *trial = *state;
    const struct harness_run *run = trial_run(trial, "actions");
    const struct captured *captured = &run->captured;
    expect_counts(run, 3 * COUNT_OF(actions), CAPTURE_MISS_BAD_STAMPS, 0);
    char *described = captured_describe(captured), *rest = described;
    const bool isolates = trial->mode == CAPTURE_MODE_ISOLATE;
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const char *name = actions[i].name, *work = actions[i].work;
        char expected[200];
        if (!*work)
            snprintf(expected, sizeof expected, "short %s long", name);
        else if (isolates)
            snprintf(expected, sizeof expected, "short %s %s*2 long", name, work);
        else
            snprintf(expected, sizeof expected, "short %s+%s %s long", name, work, work);
        char *laps = strsep(&rest, "|");
        assert_non_null(laps);
        if (rest)
            rest++ [-2] = '\0'; /* the spaces around the bar */
        assert_string_equal(laps, expected);

        /* The kernel before would gain the action's time if the neighbour's launch stamp stood behind the action. */
        const struct captured_lap *beside = &captured->laps.items[captured_find(captured, name, 0)->lap];
        expect_duration(&actions[i], beside - 1, piece_ns("short"));
        if (*work)
            expect_duration(&actions[i], beside + 1, MOCK_ECHO_NS);
    }
    free(described);
    ARRAY_EACH (note, &captured->notes)
        if ((*note)->kind == CAPTURE_NOTE_UNKNOWN_COMMAND && !strstr((*note)->text, "MOCK"))
            fail_msg("%s is unknown to the layer", (*note)->text);
}

static void actions_arrive_whole_where_nothing_is_timed(void **state) {
    expect_counts(trial_run(*state, "actions"), 0, CAPTURE_MISS_NO_TIMESTAMPS, 3 * COUNT_OF(actions));
}

int main(int argc, char **argv) {
    harness_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TRIALS(actions_arrive_whole_and_are_timed_as_their_kind, "echo=names", "names"),
        TRIALS(actions_arrive_whole_and_are_timed_as_their_kind, "echo=aliases", "aliases"),
        TRIAL(actions_arrive_whole_and_are_timed_as_their_kind, "echo=all", "names"),
        TRIAL(actions_arrive_whole_and_are_timed_as_their_kind, "echo=all", "aliases"),
        TRIAL(actions_arrive_whole_where_nothing_is_timed, "echo=all families=ct/1/0", "names"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
