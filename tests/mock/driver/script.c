#include "script.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "mock.h"

struct script script;

/* The names of a set's bits, lowest first. */
static const char *const shapes[] = {"direct", "large", "indirect", "copy",  "memory", "execution",
                                     "buffer", "image", "sync2",    "event", NULL};
static const char *const lacks[] = {"clock", "int64", "atomics", "address", "device_group", "visible_memory", NULL};
static const char *const refusals[] = {"address", "host_reset", NULL};
static const char *const latenesses[] = {"stream", "buffer", NULL};
static const char *const echoes[] = {"names", "aliases", NULL};
static const char *const stamp_faults[] = {"zero", "backwards", "future", "late", NULL};
static const char *const failures[] = {"query_pool",     "memory", "buffer",   "command_pool",
                                       "command_buffer", "fence",  "pipeline", "submit",
                                       "device",         "twin",   NULL};

#define KEY(member, set)                                                                                               \
    { #member, &script.member, set }
static const struct {
    const char *name;
    int64_t *value;
    const char *const *set;
} keys[] = {
    KEY(gpus, NULL),
    KEY(group, NULL),
    KEY(cpu, NULL),
    KEY(intel, NULL),
    KEY(shared_handles, NULL),
    KEY(driver_version, NULL),
    KEY(host_reset, NULL),
    KEY(calibration, NULL),
    KEY(refuses, refusals),
    KEY(echo, echoes),
    KEY(lacks, lacks),
    KEY(push_bytes, NULL),
    KEY(compiler, NULL),
    KEY(device_id, NULL),
    KEY(cores, NULL),
    KEY(core_subgroups, NULL),
    KEY(period_error_percent, NULL),
    KEY(wrap_ms, NULL),
    KEY(latency_ns, NULL),
    KEY(compile_ns, NULL),
    KEY(read_ns, NULL),
    KEY(link_bytes_per_ns, NULL),
    KEY(sharing, NULL),
    KEY(preempt_every, NULL),
    KEY(preempt_ns, NULL),
    KEY(calibration_offset_ms, NULL),
    KEY(drift_ppm, NULL),
    KEY(late_launch, shapes),
    KEY(early_launch, shapes),
    KEY(lose_after_launch, shapes),
    KEY(lose_beside_end, shapes),
    KEY(chained, NULL),
    KEY(reloads, NULL),
    KEY(trace, NULL),
    KEY(drain, NULL),
    KEY(end_stamp_ns, NULL),
    KEY(top_waits, NULL),
    KEY(late_stamps, latenesses),
    KEY(barrier_ns, NULL),
    KEY(late_barriers, NULL),
    KEY(buffer_flush_ns, NULL),
    KEY(unlisted_families, NULL),
    KEY(loose_waits, NULL),
    KEY(stamp_fault, stamp_faults),
    KEY(stamp_fault_every, NULL),
    KEY(clock_bits, NULL),
    KEY(clock_offset_ns, NULL),
    KEY(clock_drift_ppm, NULL),
    KEY(clock_skew_ns, NULL),
    KEY(launch_ns, NULL),
    KEY(member_ns, NULL),
    KEY(silent_twins, NULL),
    KEY(forbid_inside, NULL),
    KEY(fail, failures),
    KEY(fail_after, NULL),
    KEY(fail_times, NULL),
    KEY(forbid_query_commands, NULL),
};

static int64_t integer_parse(const char *text) {
    char *end;
    int64_t value = strtoll(text, &end, 10);
    REQUIRE(end != text && !*end, "the script has '%s' where a number belongs", text);
    return value;
}

static int64_t set_parse(char *text, const char *const *names) {
    int64_t bits = 0;
    for (char *name; (name = strtok_r(text, ",", &text));) {
        int64_t before = bits;
        for (int bit = 0; names[bit]; bit++)
            if (!strcmp(name, names[bit]) || !strcmp(name, "all"))
                bits |= INT64_C(1) << bit;
        REQUIRE(bits != before, "the script has an unknown or repeated name, '%s'", name);
    }
    return bits;
}

static void families_parse(char *text) {
    script.families.count = 0;
    for (char *family; (family = strtok_r(text, ",", &text));) {
        const char *kinds = strsep(&family, "/"), *queues = strsep(&family, "/");
        REQUIRE(family && script.families.count < SCRIPT_MAX_FAMILIES, "the script's families are malformed");
        script.families.items[script.families.count++] = (VkQueueFamilyProperties){
            .queueFlags =
                (strchr(kinds, 'g') ? VK_QUEUE_GRAPHICS_BIT : 0) | (strchr(kinds, 'c') ? VK_QUEUE_COMPUTE_BIT : 0) |
                (strchr(kinds, 't') ? VK_QUEUE_TRANSFER_BIT : 0) | (strchr(kinds, 'p') ? VK_QUEUE_PROTECTED_BIT : 0),
            .queueCount = (uint32_t)integer_parse(queues),
            .timestampValidBits = (uint32_t)integer_parse(family),
            .minImageTransferGranularity = {1, 1, 1},
        };
    }
}

static void key_set(const char *key, char *value) {
    if (!strcmp(key, "families")) {
        families_parse(value);
        return;
    }
    if (!strcmp(key, "period_ns")) {
        script.period_ns = strtof(value, NULL); /* a float, as in VkPhysicalDeviceLimits */
        return;
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!strcmp(key, keys[i].name)) {
            *keys[i].value = keys[i].set ? set_parse(value, keys[i].set) : integer_parse(value);
            return;
        }
    }
    mock_fail("the script has an unknown key, '%s'", key);
}

/* A copy of `words`, with a `like` that comes first written out. */
static char *words_expand(const char *words) {
    char name[32], *copy;
    int used = 0;
    const char *first = sscanf(words, "like=%31s%n", name, &used) == 1 ? personality_words(name) : "";
    REQUIRE(asprintf(&copy, "%s %s", first, words + used) >= 0, "out of memory");
    return copy;
}

void script_apply(const char *words) {
    char *copy = words_expand(words), *rest = copy;
    for (char *value; (value = strtok_r(rest, " ", &rest));) {
        const char *key = strsep(&value, "=");
        REQUIRE(value, "the script gives '%s' no value", key);
        key_set(key, value);
    }
    free(copy);
    REQUIRE(script.gpus <= SCRIPT_MAX_GPUS && script.period_ns > 0 && script.link_bytes_per_ns > 0 &&
                script.push_bytes >= 128 && script.push_bytes <= MOCK_MAX_PUSH_BYTES && script.clock_bits > 0 &&
                script.clock_bits <= 64,
            "the script has a value out of range");
}

void script_load(void) {
    script = (struct script){
        .gpus = 1,
        .driver_version = 1,
        .host_reset = 1,
        .calibration = 1,
        .period_ns = 1,
        .wrap_ms = -1000000,
        .latency_ns = MOCK_LATENCY_NS,
        .link_bytes_per_ns = MOCK_LINK_BYTES_PER_NS,
        .push_bytes = MOCK_PUSH_BYTES,
        .clock_bits = 64,
        .drain = 1,
        .end_stamp_ns = MOCK_END_STAMP_NS,
        .fail_times = INT64_MAX,
        .stamp_fault_every = 1,
    };
    script_apply("families=gct/4/64,ct/4/64,t/2/64");
    const char *like = getenv("VKLAP_TEST_MOCK_LIKE"), *words = getenv("VKLAP_MOCK");
    script_apply(like ? personality_words(like) : "");
    script_apply(words ? words : "");
}
