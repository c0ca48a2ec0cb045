/* What `vklap top` and `vklap metrics` share: one report after another of a run, each reading only what is new. */
#ifndef VKLAP_CLI_FOLLOW_H
#define VKLAP_CLI_FOLLOW_H

#include "cli/options.h"
#include "report/report.h"

struct follower {
    struct timeline *timeline;
    struct report_builder *builder;
};

/* False, with errno, when memory runs out. Close it either way. */
bool follower_open(struct follower *follower, const char *folder, const struct timeline_options *options);
void follower_close(struct follower *follower);

/* The caller releases the report. NULL, with errno, on failure. */
const struct report *follower_next(struct follower *follower);

/* The current option's value, as a time between updates. */
int64_t follower_interval_ns(const struct cli_parser *parser);

#endif
