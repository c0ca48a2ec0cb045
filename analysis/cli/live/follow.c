#include "cli/live/follow.h"

#include "base/clock.h"

bool follower_open(struct follower *follower, const char *folder, const struct timeline_options *options) {
    follower->timeline = timeline_open(folder, options);
    follower->builder = follower->timeline ? report_builder_new(follower->timeline, &(struct report_options){0}) : NULL;
    return follower->builder != NULL;
}

void follower_close(struct follower *follower) {
    report_builder_free(follower->builder);
    timeline_close(follower->timeline);
}

const struct report *follower_next(struct follower *follower) {
    return report_builder_update(follower->builder) ? report_builder_snapshot(follower->builder) : NULL;
}

int64_t follower_interval_ns(const struct cli_parser *parser) {
    const int64_t interval_ns = cli_duration_ns(parser);
    if (interval_ns < 50 * NS_PER_MS)
        cli_refuse_value(parser, "a time of at least 50ms");
    return interval_ns;
}
