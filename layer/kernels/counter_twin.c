#include "kernels/counter_twin.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/guest.h"
#include "core/run.h"
#include "kernels/kept_source.h"

#define LONG_WAIT_NS (2 * NS_PER_S)

static const enum capture_obstacle obstacle_of[CAPTURE_FALLBACK_COUNT] = {
    [CAPTURE_FALLBACK_NO_CODE] = CAPTURE_OBSTACLE_NO_CODE,
    [CAPTURE_FALLBACK_COMPILE_FAILED] = CAPTURE_OBSTACLE_COMPILE_FAILED,
    [CAPTURE_FALLBACK_NO_PUSH_ROOM] = CAPTURE_OBSTACLE_NO_PUSH_ROOM,
    [CAPTURE_FALLBACK_GENERATED] = CAPTURE_OBSTACLE_GENERATED,
};

struct counter_twin *counter_twin_create(struct device *device, const struct kernel_source *source) {
    struct counter_twin *counter = run_counts() ? calloc(1, sizeof *counter) : NULL;
    if (!counter)
        return NULL;
    counter->references = 1;
    pthread_mutex_init(&counter->lock, NULL);
    if (source_has_code(source))
        counter->source = kept_source_create(device, source);
    const enum capture_fallback fallback = twin_obstacle(source);
    counter->obstacle = !(device->features & FEATURE_COUNT) ? CAPTURE_OBSTACLE_LACKS_FEATURE
                        : fallback                          ? obstacle_of[fallback]
                        : source->uses_heaps ? CAPTURE_OBSTACLE_REFUSED /* its mappings could not be kept */
                                             : CAPTURE_OBSTACLE_NO_MEMORY;
    counter->is_tried = !(device->features & FEATURE_COUNT) || fallback || !counter->source;
    return counter;
}

static void compile(struct device *device, struct counter_twin *counter) {
    const struct kernel_source *source = counter->source;
    uint32_t constant_count;
    struct capture_constant *constants = source_read_constants(source, &constant_count);
    if (!constants)
        return;
    const struct spirv_count_options options = {.entry_point = source->entry_point,
                                                .push_offset_bytes = source_address_offset(source, device),
                                                .push_limit_bytes = source_push_limit_bytes(source, device),
                                                .constants = constants,
                                                .constant_count = constant_count,
                                                .has_subgroups = device->has_subgroups,
                                                .is_cpu = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
                                                .has_subgroup_ballot = device->features & FEATURE_SUBGROUP_BALLOT};
    struct spirv_count_result code;
    counter->obstacle = CAPTURE_OBSTACLE_REFUSED;
    if (spirv_count_add(source->module->words, source->module->word_count, &options, &code) == SPIRV_ACCEPTED) {
        counter->plan = code.plan;
        counter->slot_bytes = code.slot_bytes;
        counter->obstacle = obstacle_of[twin_finish(
            device, source, &(struct twin_code){code.words, code.word_count, code.moved_push_bytes}, &counter->twin)];
        free(code.words);
    }
    free(constants);
}

/* Speaks once, as the process's compiles add up to a long wait. */
static void explain_wait(int64_t took_ns) {
    static _Atomic int64_t total_ns;
    const int64_t before_ns = atomic_fetch_add(&total_ns, took_ns);
    if (before_ns < LONG_WAIT_NS && before_ns + took_ns >= LONG_WAIT_NS)
        guest_say("the program waits while each kernel is compiled again for counting. The driver's cache makes the "
                  "next inspection quicker, and -k chooses fewer kernels.");
}

bool counter_twin_compile(struct device *device, struct counter_twin *counter) {
    pthread_mutex_lock(&counter->lock);
    if (!counter->is_tried) {
        const int64_t start_ns = clock_now_ns();
        compile(device, counter);
        explain_wait(clock_now_ns() - start_ns);
    }
    counter->is_tried = true;
    pthread_mutex_unlock(&counter->lock);
    return counter->twin.handle;
}

void counter_twin_destroy(struct device *device, struct counter_twin *counter) {
    if (!counter)
        return;
    twin_destroy(device, &counter->twin);
    kept_source_free(counter->source);
    counter_twin_release(counter);
}

void counter_twin_release(struct counter_twin *counter) {
    if (--counter->references)
        return;
    spirv_count_plan_free(counter->plan);
    free(counter);
}
