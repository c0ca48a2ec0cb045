/* Built as strict C99 and as C++11, with nothing before the header and no other include path. */
#include <vklap/vklap.h>

int main(void) {
    VklapProfiler *profiler = vklap_profiler_new();
    VklapProfileSession session = vklap_profiler_begin_session(profiler, "step");
    VklapAsyncTaskProfiler task = vklap_task_default();
    vklap_task_on_poll_end(&task, true);
    const bool works = vklap_session_end_with_duration(&session, 42, VKLAP_UNKNOWN_BYTES, 1) &&
                       vklap_profiler_record_task(profiler, &task) &&
                       vklap_profiler_get_stats(profiler, "step").total_ns == 42;
    vklap_profiler_free(profiler);
    return works ? 0 : 1;
}
