/* `vklap start` and `vklap stop`: they turn a running program's switch. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/guest.h"
#include "base/shell.h"
#include "capture/read/folder.h"
#include "cli/commands.h"
#include "cli/runs/survey.h"
#include "settings/run_folder.h"
#include "settings/settings.h"
#include "settings/switch/switch.h"

/* A run that was launched a moment ago has no switch yet, and a program at work makes a deleted one again within a
 * second. */
#define PATIENCE_NS (2 * NS_PER_S)

enum {
    RETRY_US = 10000
};

#define NOT_YET "Without `vklap run`, a program is found from its first GPU work on, unless it has the setting paused"

typedef ARRAY(char *) live_runs;

static void add_if_live(live_runs *runs, const char *folder) {
    char *path = switch_read(folder).is_live ? realpath(folder, NULL) : NULL;
    bool is_new = path;
    ARRAY_EACH (known, runs)
        is_new = is_new && strcmp(*known, path) != 0;
    if (!is_new || !ARRAY_PUSH(runs, path))
        free(path);
}

/* Among those that the state folder holds or has links to, and the one that the settings name. */
static live_runs find_live_runs(void) {
    live_runs runs = {0};
    char parent[PATH_MAX], path[PATH_MAX];
    DIR *folder = run_folder_parent(parent) ? opendir(parent) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (folder_join(parent, entry->d_name, path))
            add_if_live(&runs, path);
    if (folder)
        closedir(folder);
    struct settings settings;
    settings_load_explained(&settings, NULL, 0, &(struct settings_listener){0});
    if (*settings.output_dir)
        add_if_live(&runs, settings.output_dir);
    return runs;
}

static bool is_written(const char *folder) {
    struct run_files files;
    const bool is_running = run_files_read(&files, folder) && survey_files(&files).state >= RUN_RUNNING;
    run_files_free(&files);
    return is_running;
}

static void say_failure(const char *verb, const char *folder, int error) {
    struct stat facts;
    if (stat(folder, &facts) != 0 && errno != EACCES)
        guest_say("cannot %s %s: %s. " NOT_YET, verb, folder, strerror(errno));
    else if (error == EPERM)
        guest_say("cannot %s %s: only the run's owner can. Type it as that user", verb, folder);
    else if (error == ENOTDIR)
        guest_say("cannot %s %s: name the run's folder, and not a file", verb, folder);
    else if (error != ENOENT && error != ESRCH)
        guest_say("cannot %s %s: %s", verb, folder, strerror(error));
    else if (!capture_folder_has_any(folder))
        guest_say("cannot %s %s: no program is running there. " NOT_YET, verb, folder);
    else if (error == ENOENT && is_written(folder))
        guest_say("cannot %s %s: its " SWITCH_FILE_NAME " is missing. The program makes it again within a second of "
                  "its next GPU work",
                  verb, folder);
    else
        guest_say("cannot %s %s: the run has ended", verb, folder);
}

/* Sleeps for a moment. False once the command has waited long enough. */
static bool wait_a_moment(void) {
    static int64_t deadline_ns;
    deadline_ns = deadline_ns ? deadline_ns : clock_now_ns() + PATIENCE_NS;
    usleep(RETRY_US);
    return clock_now_ns() < deadline_ns;
}

/* A folder whose captures have ended may be about to get a service's next process, so it is waited for too. */
static bool turn_run(const char *verb, const char *folder, bool pauses) {
    int error = switch_turn(folder, pauses);
    while ((error == ENOENT || error == ESRCH) && wait_a_moment())
        error = switch_turn(folder, pauses);
    if (error && error != EALREADY) {
        say_failure(verb, folder, error);
        return false;
    }
    printf("%s is %s %s.\n", shell_quote(folder).text, error ? "already" : "now", pauses ? "paused" : "recording");
    return true;
}

static int run_turn(struct cli_parser *parser) {
    const char *verb = parser->command->name;
    const bool pauses = parser->command == &cli_stop;
    while (cli_next_option(parser)) {
    }
    if (parser->operand_count)
        return turn_run(verb, cli_run_operand(parser), pauses) ? EXIT_SUCCESS : CLI_EXIT_ERROR;
    live_runs runs = find_live_runs();
    while (!runs.count && wait_a_moment())
        runs = find_live_runs();
    const bool is_turned = runs.count == 1 && turn_run(verb, runs.items[0], pauses);
    if (!runs.count)
        guest_say("no program is running with vklap. If one has an output_dir, name it: vklap %s DIR. " NOT_YET, verb);
    if (runs.count > 1)
        guest_say("%zu runs are running. Name one:", runs.count);
    ARRAY_EACH (path, &runs) {
        if (runs.count > 1)
            guest_say("    vklap %s %s", verb, shell_quote(*path).text);
        free(*path);
    }
    ARRAY_FREE(&runs);
    return is_turned ? EXIT_SUCCESS : CLI_EXIT_ERROR;
}

#define WHICH_RUN "Without DIR it takes the one run that is running. Only the run's owner can do it."

const struct cli_command cli_start = {
    .name = "start",
    .operands = "[DIR]",
    .summary = "let a paused run record",
    .details = "Every process of the run times the command buffers that it begins from now on. Those that were "
               "recorded while the run was paused have no stamps, and count as excluded whenever they run.\n" WHICH_RUN,
    .run = run_turn,
};

const struct cli_command cli_stop = {
    .name = "stop",
    .operands = "[DIR]",
    .summary = "pause a run, while its program runs on",
    .details = "Work that is submitted from now on is only counted, as excluded, and the pause is in no score. "
               "`vklap start` begins the next stretch.\n" WHICH_RUN,
    .run = run_turn,
};
