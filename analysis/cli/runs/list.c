/* `vklap list`: the runs, newest first. */
#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/runs/survey.h"
#include "render/json.h"
#include "render/safe.h"
#include "settings/run_folder.h"

enum {
    MOST_PROGRAM_COLUMNS = 24
};

static const struct cli_option options[] = {{"format", 'f', "text|json", "what to write; text by default"}};

static const char *const STATE_WORDS[] = {
    [RUN_ENDED] = "ended",     [RUN_KILLED] = "killed", [RUN_UNKNOWN] = "unknown",
    [RUN_RUNNING] = "running", [RUN_PAUSED] = "paused",
};

static int64_t lasted_ns(const struct run_summary *run) {
    const int64_t end_unix_ns = run->state >= RUN_RUNNING ? clock_read_ns(CLOCK_REALTIME) : run->changed_unix_ns;
    return max_of(end_unix_ns - run->start_unix_ns, 0);
}

static struct units_text local_time(int64_t unix_ns, bool has_zone) {
    struct units_text words = {""};
    struct tm local;
    if (localtime_r(&(time_t){unix_ns / NS_PER_S}, &local))
        strftime(words.text, sizeof words.text, has_zone ? "%FT%T%z" : "%F %T", &local);
    return words;
}

static struct units_text clock_face(int64_t ns) {
    struct units_text words;
    const int64_t seconds = (ns + NS_PER_S / 2) / NS_PER_S;
    snprintf(words.text, sizeof words.text, "%" PRId64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60),
             (int)(seconds % 60));
    return words;
}

static struct safe_text program_words(const struct run_summary *run) {
    return safe_fitted(run->program ? run->program : "-", MOST_PROGRAM_COLUMNS);
}

/* One line a run, with the folder last and never cut, so that it can be copied. */
static void write_text(const struct survey *survey) {
    int program_columns = (int)strlen("program");
    uint64_t total_bytes = 0;
    ARRAY_EACH (run, &survey->runs)
        program_columns = (int)max_of(program_columns, safe_columns(program_words(run).text));
    printf("%-19s  %-*s  %-7s  %9s  %8s  %-7s  folder\n", "started", program_columns, "program", "state", "lasted",
           "size", "mode");
    ARRAY_EACH (run, &survey->runs) {
        const struct safe_text program = program_words(run);
        printf("%s  %s%*s  %-7s  %9s  %8s  %-7s  %s\n", local_time(run->start_unix_ns, false).text, program.text,
               program_columns - safe_columns(program.text), "", STATE_WORDS[run->state],
               clock_face(lasted_ns(run)).text, units_bytes((double)run->size_bytes).text, run->mode ? run->mode : "-",
               survey_show_path(run->folder));
        total_bytes += run->size_bytes;
    }
    printf("%s run%s, %s\n", units_count(survey->runs.count).text, units_plural(survey->runs.count),
           units_bytes((double)total_bytes).text);
}

static bool write_json(const struct survey *survey) {
    struct json json = json_begin();
    json_text(&json, json.root, "schema", "vklap-list/1");
    struct json_node *runs = json_array(&json, json.root, "runs");
    ARRAY_EACH (run, &survey->runs) {
        struct json_node *row = json_object(&json, runs, NULL);
        json_text(&json, row, "folder", run->folder);
        json_text(&json, row, "program", run->program);
        json_text(&json, row, "state", STATE_WORDS[run->state]);
        json_text(&json, row, "started", local_time(run->start_unix_ns, true).text);
        json_integer(&json, row, "started_unix_s", run->start_unix_ns / NS_PER_S);
        json_integer(&json, row, "lasted_ns", lasted_ns(run));
        json_count(&json, row, "size_bytes", run->size_bytes);
        json_count(&json, row, "processes", run->process_count);
        json_text(&json, row, "mode", run->mode);
    }
    if (json_finish(&json, stdout))
        return true;
    guest_say("cannot make the list: %s", strerror(errno));
    return false;
}

static int run_list(struct cli_parser *parser) {
    bool is_json = false;
    while (cli_next_option(parser))
        is_json = cli_choice(parser);
    char elsewhere[PATH_MAX];
    struct survey survey =
        survey_runs(parser, !parser->operand_count && run_folder_recall(elsewhere) ? elsewhere : NULL);
    survey_drop_leftovers(&survey);
    bool is_written = true;
    if (is_json)
        is_written = write_json(&survey);
    else if (survey.runs.count)
        write_text(&survey);
    else
        puts("No runs. Make one with `vklap run -- COMMAND`.");
    survey_free(&survey);
    return is_written ? EXIT_SUCCESS : CLI_EXIT_ERROR;
}

const struct cli_command cli_list = {
    .name = "list",
    .operands = "[DIR]...",
    .summary = "show the runs, newest first",
    .details = "Each DIR is a run, or a folder of runs. With none, it shows the runs in ~/.local/state/vklap, and the "
               "last one that `vklap run -o` put elsewhere. A run is running, paused, ended, or killed if a process "
               "did not finish its capture. It is unknown if you may not read its captures.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_list,
};
