/* What to do about a run that has no score. */
#include <string.h>

#include "render/text/text.h"

/* By the report's `empty_key`, or else by why its work has no score. */
static const struct {
    const char *key, *words;
} next_steps[] = {
    {"unreadable", "The warnings say what is wrong with each file. Copy the run again, or make a new one."},
    {"no_sessions", "Begin and end a session around the work before you ask for a report."},
    {"no_timestamps", "Run the work on a queue family whose timestampValidBits is not 0. `vklap doctor` shows what "
                      "each device can do."},
    {"unfinished", "If the program is still running, report again later. If it hung, look at the kernels that the "
                   "warning names."},
    {"untimed", "The warnings say why. Remove that cause, and run the program again."},
    {"excluded", "Widen --kernel, --label, --from and --to, or the run's own --kernel-filter, --delay and --duration."},
    {"layer_not_loaded",
     "Check that the program uses Vulkan, and that no launcher or container hides the layer from it."},
    {"no_dispatches", "Check that the program's options send its compute work to Vulkan, and that it gets as far as "
                      "that work."},
    {"incomplete", "Let the program run until it has done some GPU work, and check that the disk has room."},
    {"no_device", "It may have found no GPU that suits it. Read its own messages, and list the devices with "
                  "`vklap doctor`."},
    {"paused", "Work is timed only between `vklap start` and `vklap stop`. To time all of it, run without --paused."},
    {REPORT_RECORDED_PAUSED, "If it records them again now and then, a longer stretch will do."},
    {"sampled", "For a score, run the program for longer, or with a lower --sample."},
    {"isolate", "Use this run to compare kernels, each timed alone. For a score and the time lost between them, run "
                "the program again without `--mode isolate`."},
};

void text_next_step(struct screen *screen, const struct report *report) {
    const char *key = report->sample.has_score_range ? "sampled" : report->mode;
    if (report->empty_key)
        key = report->empty_key;
    const char *words = "For a score, time all of the program's work with a plain `vklap run -- COMMAND`.";
    for (size_t i = 0; i < COUNT_OF(next_steps); i++)
        if (strcmp(next_steps[i].key, key) == 0)
            words = next_steps[i].words;
    screen_line(screen, 2);
    screen_say(screen, SCREEN_PLAIN, "%s", words);
}
