/* The stretches of a run that was paused, each with its own score. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/shell.h"
#include "base/units.h"
#include "render/text/text.h"

enum {
    USUAL_STRETCHES = 8
};

/* Exact enough for --from and --to, however long the run. */
static const char *seconds(struct screen *screen, int64_t ns) {
    return pool_format(&screen->pool, "%" PRId64 ".%03ds", ns / NS_PER_S, (int)(ns % NS_PER_S / NS_PER_MS));
}

static void write_stretch(struct screen *screen, const struct report *report, const struct report_stretch *stretch) {
    screen_line(screen, 4);
    screen_say(screen, SCREEN_DIM, "%" PRIu64 ".", stretch->number);
    screen_say(screen, SCREEN_PLAIN, " from %s", seconds(screen, stretch->start_ns - report->origin_ns));
    if (stretch->end_ns != INT64_MAX)
        screen_say(screen, SCREEN_PLAIN, " to %s",
                   seconds(screen, stretch->end_ns - report->origin_ns + NS_PER_MS - 1));
    screen_say(screen, SCREEN_PLAIN, ":");
    if (stretch->scored)
        screen_say(screen, SCREEN_BOLD, " score %.0f,", stretch->score);
    if (stretch->window_ns)
        screen_say(screen, SCREEN_PLAIN, " busy for %s of %s", units_percent(stretch->busy_share).text,
                   units_duration(stretch->window_ns).text);
    else
        screen_say(screen, SCREEN_PLAIN, " nothing was timed");
    if (stretch->dispatches)
        screen_say(screen, SCREEN_PLAIN, ", %s", units_counted(stretch->dispatches, "dispatch").text);
}

void text_stretches(struct screen *screen, const struct report *report) {
    const size_t most = screen->options->verbose ? SIZE_MAX : USUAL_STRETCHES;
    const size_t shown = report->stretches.count < most ? report->stretches.count : most;
    if (report->stretch_count) {
        screen_line(screen, 2);
        screen_say(screen, SCREEN_PLAIN, "Recorded in %s, and no pause is counted",
                   units_counted(report->stretch_count, "stretch").text);
        if (shown < report->stretch_count)
            screen_say(screen, SCREEN_PLAIN, ". The last %s", units_count(shown).text);
        screen_say(screen, SCREEN_PLAIN, ":");
    }
    for (size_t i = report->stretches.count - shown; i < report->stretches.count; i++)
        write_stretch(screen, report, &report->stretches.items[i]);
    if (report->is_paused) {
        screen_line(screen, 2);
        screen_say(screen, SCREEN_YELLOW, "The run is paused now.");
        screen_say(screen, SCREEN_PLAIN, " To record more:");
        screen_command(screen, 4, pool_format(&screen->pool, "vklap start %s", shell_quote(report->folder).text));
    }
}
