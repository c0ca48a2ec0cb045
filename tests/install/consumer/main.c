/* An outside program that uses libvklap. */
#include <stdio.h>
#include <vklap/vklap.h>

/* The library has internal symbols of these names. */
const char *settings_load = "mine", *array_grow = "also mine";

int main(void) {
    VklapProfiler *profiler = vklap_profiler_new();
    VklapAsyncTaskProfiler task = vklap_task_new("consumer");
    vklap_task_on_poll_start(&task);
    vklap_task_on_poll_end(&task, true);
    const bool recorded = vklap_profiler_record_task(profiler, &task);
    printf("%s, %s, efficiency %.1f\n", settings_load, array_grow, vklap_task_efficiency(&task));
    vklap_profiler_free(profiler);
    return !recorded;
}
