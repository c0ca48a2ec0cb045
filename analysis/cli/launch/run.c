/* `vklap run` and `vklap inspect`: they profile a program and say what they found. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/guest.h"
#include "base/shell.h"
#include "capture/read/folder.h"
#include "cli/code/replace.h"
#include "cli/commands.h"
#include "cli/launch/child.h"
#include "cli/launch/diagnosis.h"
#include "cli/launch/layer_env.h"
#include "cli/live/metrics_keeper.h"
#include "settings/run_folder.h"
#include "settings/settings.h"
#include "settings/switch/follower.h"

#define SWITCH_PATIENCE_NS (60 * NS_PER_S)

static const struct cli_option options[] = {
    {"prometheus", 0, "FILE", "keep this Prometheus text file, named NAME.prom, current while the program runs"},
};

struct run_request {
    struct settings settings;
    char *const *command;
    char folder[PATH_MAX];
    struct switch_follower follower;
    const char *prometheus_file; /* or NULL */
};

/* A flag becomes its setting's variable, so the layer needs no second way of being told. */
static void take_setting(const struct cli_parser *parser, enum setting_id id) {
    const char *value = parser->value ? parser->value : "true";
    struct settings scratch = {0};
    if (id == SETTING_REPLACE) {
        cli_replace_take(parser);
        return;
    }
    if (!*value || !settings_table[id].parse(&scratch, value))
        cli_refuse_value(parser, settings_table[id].expected);
    if (id == SETTING_SPIRV_DIR) /* the program may start its Vulkan process in another folder */
        cli_check_path(parser, value = scratch.spirv_dir);
    layer_env_set(id, value);
}

/* The layer prints the problems in the settings, but is given a folder, and so would not see a bad one. */
static void say_folder_problem(void *context, const char *message) {
    (void)context;
    if (strstr(message, " for output_dir ignored"))
        guest_say("%s", message);
}

static void read_options(struct cli_parser *parser, struct run_request *run) {
    while (cli_next_option(parser)) {
        if (parser->option < COUNT_OF(options))
            run->prometheus_file = parser->value;
        else
            take_setting(parser, (enum setting_id)(parser->option - COUNT_OF(options)));
    }
    if (!parser->operand_count)
        cli_usage_error(parser, "name a program to profile: vklap %s -- COMMAND", parser->command->name);
    if (parser->command == &cli_inspect)
        layer_env_set(SETTING_INSPECT, "true");
    settings_load_explained(&run->settings, NULL, 0, &(struct settings_listener){.problem = say_folder_problem});
}

static bool take_named_folder(const char *named, char folder[PATH_MAX]) {
    if (!folder_make(named) || !realpath(named, folder) || access(folder, R_OK | W_OK | X_OK) != 0) {
        guest_say("cannot put the run in %s: %s", named, strerror(errno));
        return false;
    }
    if (!run_folder_claim(folder) || capture_folder_has_any(folder)) {
        guest_say("%s already holds a run: name another folder with -o, or delete that one", folder);
        return false;
    }
    run_folder_remember(folder);
    run_folder_announce(folder);
    return true;
}

static bool take_folder(struct run_request *run) {
    if (*run->settings.output_dir)
        return take_named_folder(run->settings.output_dir, run->folder);
    if (run_folder_choose(*run->command, run->folder) && run_folder_claim(run->folder))
        return true;
    guest_say("cannot make a folder for the run in ~/.local/state/vklap: %s. Name one with -o DIR", strerror(errno));
    return false;
}

/* The run can be started and stopped before its program has begun. Root may have chosen another user's folder for a
 * program that becomes that user, who then needs the switch. */
static bool make_switch(struct run_request *run) {
    struct stat facts;
    run->follower = switch_follower_make(run->settings.paused);
    if (!switch_join(&run->follower, run->folder, SWITCH_PATIENCE_NS) && run->settings.paused) {
        guest_say("cannot make %s/" SWITCH_FILE_NAME ", which `vklap start` needs: %s", run->folder, strerror(errno));
        return false;
    }
    if (geteuid() == 0 && stat(run->folder, &facts) == 0)
        (void)!fchown(run->follower.descriptor, facts.st_uid, facts.st_gid);
    if (run->settings.paused && !run->settings.quiet)
        guest_say("the run is paused. To record: %s start %s", shell_quote(program_invocation_name).text,
                  shell_quote(run->folder).text);
    return true;
}

/* False if a kernel that was to be replaced was not. */
static bool conclude(struct run_request *run, const struct child_end *end) {
    /* A closed stderr must not replace the program's exit status. */
    signal(SIGPIPE, SIG_IGN);
    run_folder_announce(NULL);
    switch_leave(&run->follower, run->folder);
    if (end->signal && end->signal != SIGINT && end->signal != SIGPIPE)
        guest_say("%s was ended by signal %d (%s)", *run->command, end->signal, strsignal(end->signal));
    if (capture_folder_has_any(run->folder)) {
        const struct report *report = cli_report_summary(run->folder, run->settings.quiet);
        if (!run->settings.quiet)
            fprintf(stderr, "\nFull report: %s report %s\n", shell_quote(program_invocation_name).text,
                    shell_quote(run->folder).text);
        const bool is_replaced = cli_replace_check_run(&run->settings, report);
        report_release(report);
        return is_replaced;
    }
    if (end->started)
        diagnosis_say(run->command, end, run->folder);
    if (!*run->settings.output_dir)
        rmdir(run->folder);
    return !end->started || cli_replace_check_run(&run->settings, NULL);
}

static int run_program(struct cli_parser *parser) {
    struct run_request run = {0};
    read_options(parser, &run);
    run.command = parser->operands;
    if (!cli_replace_check_files(run.settings.replace) || !layer_env_enable() || !take_folder(&run))
        return CLI_EXIT_ERROR;
    layer_env_set(SETTING_OUTPUT_DIR, run.folder);
    layer_env_set(SETTING_QUIET, "true");
    if (run.settings.inspect && !run.settings.quiet)
        guest_say("this run stores the program's shader code, in %s. Mind that before you share it.", run.folder);
    struct metrics_keeper *keeper = NULL;
    if (!make_switch(&run) || (run.prometheus_file && !(keeper = metrics_keeper_start(run.folder, run.prometheus_file,
                                                                                      METRICS_INTERVAL_NS)))) {
        conclude(&run, &(struct child_end){0});
        return CLI_EXIT_ERROR;
    }
    const struct child_end end = child_run(run.command);
    metrics_keeper_stop(keeper);
    return conclude(&run, &end) || end.status ? end.status : CLI_EXIT_ERROR;
}

const struct cli_command cli_run = {
    .name = "run",
    .operands = "-- COMMAND [ARGUMENT]...",
    .summary = "profile a program and the processes that it starts",
    .details = "The program keeps stdin and stdout, and Ctrl-C reaches it. The summary goes to stderr. A folder that "
               "holds a run is never written over. Times and sizes take units, such as 250ms or 2GB.\n"
               "The exit status is the program's: 128+N after signal N, 127 if it was not found and 126 if it could "
               "not be run. It is 2 if vklap could not begin, or if the program succeeded and a --replace did not.",
    .options = options,
    .option_count = COUNT_OF(options),
    .takes_settings = true,
    .takes_command = true,
    .run = run_program,
};

const struct cli_command cli_inspect = {
    .name = "inspect",
    .operands = "-- COMMAND [ARGUMENT]...",
    .summary = "find out why a program's kernels are slow, and how fast they could be",
    .details =
        "It does what `vklap run` does, and also counts the operations and memory accesses of a few calls of each "
        "kernel and shape, or of the kernels that -k names. Those calls compute the same results, and are not timed.\n"
        "The run stores the SPIR-V of those kernels, with any source text in it. Mind that before you share it.",
    .options = options,
    .option_count = COUNT_OF(options),
    .takes_settings = true,
    .takes_command = true,
    .run = run_program,
};
