/* The public calls on tasks and execution nodes. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "api/buffers.h"
#include "api/history.h"
#include "api/labels.h"
#include "base/clock.h"
#include "base/text.h"

/* Reads at most VKLAP_NAME_BYTES, since the program may have filled a public name to its end. */
static void copy_name(char copy[VKLAP_NAME_BYTES], const char *name) {
    const size_t size_bytes = text_cut_bytes(name, VKLAP_NAME_BYTES - 1);
    memcpy(copy, name, size_bytes);
    copy[size_bytes] = '\0';
}

VklapAsyncTaskProfiler vklap_task_new(const char *name) {
    VklapAsyncTaskProfiler task = {0};
    copy_name(task.name, name ? name : LABELS_UNNAMED);
    return task;
}

VklapAsyncTaskProfiler vklap_task_default(void) {
    return vklap_task_new(NULL);
}

VklapAsyncTaskProfiler vklap_task_clone(const VklapAsyncTaskProfiler *task) {
    return task ? *task : vklap_task_default();
}

void vklap_task_copy(VklapAsyncTaskProfiler *destination, const VklapAsyncTaskProfiler *source) {
    if (destination && source)
        *destination = *source;
}

void vklap_task_on_poll_start(VklapAsyncTaskProfiler *task) {
    if (!task)
        return;
    task->internal.is_polling = true;
    task->internal.poll_start_ns = clock_now_ns();
    task->internal.poll_start_cycles = clock_cycles();
}

void vklap_task_on_poll_end(VklapAsyncTaskProfiler *task, bool is_ready) {
    if (!task)
        return;
    const uint64_t cycles = clock_cycles();
    const int64_t now_ns = clock_now_ns();
    const int64_t start_ns = task->internal.is_polling ? task->internal.poll_start_ns : now_ns;
    /* A thread that moves to another core may find that core's counter behind. */
    if (task->internal.is_polling && cycles > task->internal.poll_start_cycles)
        task->total_poll_cycles += cycles - task->internal.poll_start_cycles;
    task->total_poll_ns += (uint64_t)(now_ns - start_ns);
    if (!task->poll_count++)
        task->internal.first_start_ns = start_ns;
    if (!is_ready) {
        task->yield_count++;
        task->internal.last_yield_ns = now_ns;
    }
    task->internal.last_end_ns = now_ns;
    task->internal.is_ready = is_ready;
    task->internal.is_polling = false;
}

static double per_poll(const VklapAsyncTaskProfiler *task, double amount) {
    return task->poll_count ? amount / (double)task->poll_count : 0;
}

double vklap_task_efficiency(const VklapAsyncTaskProfiler *task) {
    return task ? per_poll(task, 1) : 0;
}

double vklap_task_avg_poll_us(const VklapAsyncTaskProfiler *task) {
    return task ? per_poll(task, (double)task->total_poll_ns / NS_PER_US) : 0;
}

double vklap_task_yield_ratio(const VklapAsyncTaskProfiler *task) {
    return task ? per_poll(task, (double)task->yield_count) : 0;
}

size_t vklap_task_debug_text(const VklapAsyncTaskProfiler *task, char *text, size_t text_bytes) {
    if (!text)
        text_bytes = 0;
    if (!task)
        return (size_t)snprintf(text, text_bytes, "%s", "");
    char name[VKLAP_NAME_BYTES];
    copy_name(name, task->name);
    text_mask_controls(name);
    return (size_t)snprintf(text, text_bytes,
                            "VklapAsyncTaskProfiler { name: \"%s\", poll_count: %" PRIu64 ", yield_count: %" PRIu64
                            ", total_poll_ns: %" PRIu64 ", total_poll_cycles: %" PRIu64 " }",
                            name, task->poll_count, task->yield_count, task->total_poll_ns, task->total_poll_cycles);
}

VklapExecutionNode vklap_task_to_execution_node(const VklapAsyncTaskProfiler *task) {
    if (!task)
        return (VklapExecutionNode){0};
    VklapExecutionNode node = {
        .poll_count = task->poll_count,
        .yield_count = task->yield_count,
        .total_poll_ns = task->total_poll_ns,
        .total_poll_cycles = task->total_poll_cycles,
        .start_ns = task->internal.first_start_ns,
        .last_yield_ns = task->internal.last_yield_ns,
        .end_ns = task->internal.last_end_ns,
        .is_ready = task->internal.is_ready,
    };
    copy_name(node.name, task->name);
    return node;
}

bool vklap_profiler_add_execution_node(VklapProfiler *profiler, const VklapExecutionNode *node) {
    if (!profiler || !node)
        return false;
    struct task_entry entry = {.node = *node, .epoch = profiler->epoch};
    copy_name(entry.node.name, *node->name ? node->name : LABELS_UNNAMED);
    if (node->end_ns <= 0)
        entry.node.end_ns = clock_now_ns();
    if (node->start_ns <= 0 || node->start_ns > entry.node.end_ns)
        entry.node.start_ns = entry.node.end_ns - entry_bounded_ns(node->total_poll_ns);
    return buffers_add_task(&entry);
}

bool vklap_profiler_record_task(VklapProfiler *profiler, const VklapAsyncTaskProfiler *task) {
    const VklapExecutionNode node = vklap_task_to_execution_node(task);
    return task && vklap_profiler_add_execution_node(profiler, &node);
}
