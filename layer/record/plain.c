/* The hooks of PLAIN_ACTIONS: work that must not be charged to a kernel, and of which nothing more is kept. */
#include "record/groups.h"

typedef const void *P;
typedef uint32_t W;
typedef uint64_t L;

/* EACH(f, A, B) gives f(A, 2), f(B, 1): a list of parameters, or of the arguments that pass them on. */
#define EACH_1(f, type) f(type, 1)
#define EACH_2(f, type, ...) f(type, 2), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, type, ...) f(type, 3), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, type, ...) f(type, 4), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, type, ...) f(type, 5), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, type, ...) f(type, 6), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, type, ...) f(type, 7), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, type, ...) f(type, 8), EACH_7(f, __VA_ARGS__)
#define EACH_9(f, type, ...) f(type, 9), EACH_8(f, __VA_ARGS__)
#define EACH_10(f, type, ...) f(type, 10), EACH_9(f, __VA_ARGS__)
#define EACH_11(f, type, ...) f(type, 11), EACH_10(f, __VA_ARGS__)
#define EACH_12(f, type, ...) f(type, 12), EACH_11(f, __VA_ARGS__)
#define EACH_13(f, type, ...) f(type, 13), EACH_12(f, __VA_ARGS__)
#define EACH_14(f, type, ...) f(type, 14), EACH_13(f, __VA_ARGS__)
#define EACH_FOR(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, count, ...) EACH_##count
#define EACH(f, ...) EACH_FOR(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(f, __VA_ARGS__)
#define PARAMETER(type, number) type argument_##number
#define ARGUMENT(type, number) argument_##number

#define CAPTURE_WORK_NO_WORK CAPTURE_WORK_KIND_COUNT

static struct recorder *before_action(VkCommandBuffer handle, enum capture_work_kind kind) {
    struct recorder *recorder = recorder_find(handle);
    if (kind == CAPTURE_WORK_NO_WORK)
        groups_interrupt(recorder);
    else
        groups_before_work(recorder, &(struct work){.kind = (uint8_t)kind, .memory_bytes = CAPTURE_UNKNOWN_BYTES},
                           TRAIT_UNPROVED);
    return recorder;
}

#define X(name, suffix, kind, ...)                                                                                     \
    static void hook_##name(VkCommandBuffer handle, EACH(PARAMETER, __VA_ARGS__)) {                                    \
        struct recorder *recorder = before_action(handle, CAPTURE_WORK_##kind);                                        \
        ((__typeof__(hook_##name) *)recorder->device->newer.plain[PLAIN_##name])(handle, EACH(ARGUMENT, __VA_ARGS__)); \
        groups_after_work(recorder);                                                                                   \
    }
PLAIN_ACTIONS(X)
#undef X

#define X(name, ...) (PFN_vkVoidFunction) hook_##name,
const PFN_vkVoidFunction plain_action_hooks[PLAIN_ACTION_COUNT] = {PLAIN_ACTIONS(X)};
