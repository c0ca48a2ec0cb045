/* Finds runs, and sums each one up from its files. */
#ifndef VKLAP_CLI_RUNS_SURVEY_H
#define VKLAP_CLI_RUNS_SURVEY_H

#include "base/map.h"
#include "capture/format/records.h"
#include "cli/options.h"
#include "cli/runs/files.h"

/* A run has the last of these that holds for any of its files. */
enum run_state {
    RUN_NONE, /* the folder is no run */
    RUN_ENDED,
    RUN_KILLED,  /* a capture has no end mark */
    RUN_UNKNOWN, /* a capture cannot be opened */
    RUN_RUNNING,
    RUN_PAUSED,
};

struct run_summary {
    char *folder; /* absolute, with no link in it */
    enum run_state state;
    bool is_bare;  /* it has a switch or a claim, but no capture */
    bool is_named; /* an operand named this run, and not the folder that holds it */
    int64_t start_unix_ns, changed_unix_ns;
    uint64_t size_bytes;
    uint32_t process_count;
    /* Of the process with the largest capture, which is likely the one that the user thinks of. */
    char *program;    /* or NULL */
    const char *mode; /* or NULL */
};

/* A paused process that is killed before any GPU work leaves a folder with only a switch. */
static inline bool survey_is_leftover(const struct run_summary *run) {
    return run->is_bare && run->state < RUN_RUNNING;
}

struct survey {
    ARRAY(struct run_summary) runs; /* newest first */
    struct map places;              /* by folder, until they are sorted */
};

/* The runs that the operands name or hold, or with no operand those in the state folder; and `one_more` unless that is
 * NULL. An operand that is no path may be the name of a run in the state folder. One that cannot be read is a usage
 * error. */
struct survey survey_runs(const struct cli_parser *parser, const char *one_more);
void survey_drop_leftovers(struct survey *survey);
void survey_free(struct survey *survey);

/* The summary's state, size and time of change. */
struct run_summary survey_files(const struct run_files *files);

/* A folder's path, safe for a terminal and quoted for a shell. It lasts until the next call. */
const char *survey_show_path(const char *folder);

#endif
