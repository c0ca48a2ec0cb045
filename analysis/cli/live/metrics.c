/* `vklap metrics`: keeps a run's Prometheus text file current. */
#include <signal.h>
#include <stdlib.h>

#include "base/array.h"
#include "cli/commands.h"
#include "cli/live/follow.h"
#include "cli/live/metrics_keeper.h"

enum {
    OPTION_OUTPUT,
    OPTION_INTERVAL,
    OPTION_ONCE,
};

static const struct cli_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "the file to keep, named NAME" METRICS_SUFFIX},
    [OPTION_INTERVAL] = {"interval", 0, "TIME", "the time between updates (default: 5s)"},
    [OPTION_ONCE] = {"once", 0, NULL, "update the file once and exit"},
};

static bool keep_until_signalled(const char *folder, const char *file, int64_t interval_ns) {
    struct metrics_keeper *keeper = metrics_keeper_start(folder, file, interval_ns);
    if (!keeper)
        return false;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    sigwait(&signals, &(int){0});
    return metrics_keeper_stop(keeper);
}

static int run_metrics(struct cli_parser *parser) {
    const char *file = NULL;
    int64_t interval_ns = METRICS_INTERVAL_NS;
    bool once = false;
    while (cli_next_option(parser)) {
        if (parser->option == OPTION_OUTPUT)
            file = parser->value;
        else if (parser->option == OPTION_INTERVAL)
            interval_ns = follower_interval_ns(parser);
        else
            once = true;
    }
    if (!file)
        cli_usage_error(parser, "name the file to keep with -o NAME" METRICS_SUFFIX);
    const char *folder = cli_run_operand(parser);
    const bool ok = once ? metrics_write_once(folder, file) : keep_until_signalled(folder, file, interval_ns);
    return ok ? EXIT_SUCCESS : CLI_EXIT_ERROR;
}

const struct cli_command cli_metrics = {
    .name = "metrics",
    .operands = "[DIR]",
    .summary = "keep a Prometheus text file of a run current, for node_exporter",
    .details =
        "Follows the captures in DIR, which need not exist yet, until it is interrupted. The file is replaced in "
        "one step, and anyone may read it. Its counters carry on when the size cap removes old records, when you "
        "delete old captures, and when this command is started again.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_metrics,
};
