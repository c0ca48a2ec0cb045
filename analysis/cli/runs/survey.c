#include "cli/runs/survey.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/guest.h"
#include "base/numbers.h"
#include "base/shell.h"
#include "capture/read/reader.h"
#include "render/safe.h"
#include "settings/run_folder.h"
#include "settings/switch/switch.h"

static enum run_state state_of(const struct run_file *file) {
    if (file->is_being_written)
        return RUN_RUNNING;
    if (file->kind == RUN_FILE_CAPTURE || file->kind == RUN_FILE_DRAFT)
        return file->has_end_mark ? RUN_ENDED : RUN_KILLED;
    if (file->kind == RUN_FILE_SHARED && strcmp(file->name, SWITCH_FILE_NAME) == 0)
        return RUN_ENDED;
    return file->kind == RUN_FILE_UNREADABLE ? RUN_UNKNOWN : RUN_NONE;
}

struct run_summary survey_files(const struct run_files *files) {
    struct run_summary run = {.state = files->is_paused    ? RUN_PAUSED
                                       : files->is_claimed ? RUN_RUNNING
                                                           : RUN_NONE,
                              .is_bare = true};
    ARRAY_EACH (file, &files->all) {
        run.is_bare &= file->kind < RUN_FILE_DRAFT;
        run.state = (enum run_state)max_of(run.state, state_of(file));
        run.size_bytes += file->kind == RUN_FILE_OTHER ? 0 : file->size_bytes;
        if (state_of(file) != RUN_NONE)
            run.changed_unix_ns = max_of(run.changed_unix_ns, file->changed_unix_ns);
    }
    if (!run.changed_unix_ns)
        run.changed_unix_ns = files->changed_unix_ns;
    return run;
}

static const char *mode_words(const struct capture_process *process) {
    static const char *const modes[] = {
        [CAPTURE_MODE_AUTO] = "auto", [CAPTURE_MODE_ISOLATE] = "isolate", [CAPTURE_MODE_INSIDE] = "inside"};
    return process->source != CAPTURE_SOURCE_LAYER ? NULL : process->is_inspected ? "inspect" : modes[process->mode];
}

/* A capture's first record is its process. A capture of the layer's goes before one of libvklap's. */
static void add_process(struct run_summary *run, const struct run_file *file, uint64_t *largest_bytes) {
    char path[PATH_MAX];
    struct capture_reader *reader = folder_join(run->folder, file->name, path) ? capture_reader_open(path) : NULL;
    const struct capture_process *process =
        reader && capture_reader_next(reader) ? capture_reader_tables(reader)->process : NULL;
    int64_t start_unix_ns;
    if (process && !__builtin_add_overflow(process->opened_ns, process->realtime_offset_ns, &start_unix_ns)) {
        const bool is_layer = process->source == CAPTURE_SOURCE_LAYER;
        run->start_unix_ns = clamped(start_unix_ns, 0, run->start_unix_ns);
        run->process_count += is_layer;
        if (!run->program || (is_layer && file->size_bytes > *largest_bytes)) {
            free(run->program);
            run->program = strdup(process->program);
            run->mode = mode_words(process);
            *largest_bytes = is_layer ? file->size_bytes : 0;
        }
    }
    capture_reader_close(reader);
}

static void add_processes(struct run_summary *run, const struct run_files *files) {
    uint64_t writer_id = 0, largest_bytes = 0;
    run->start_unix_ns = INT64_MAX;
    ARRAY_EACH (file, &files->all) {
        if (file->kind == RUN_FILE_CAPTURE && file->writer_id != writer_id) {
            writer_id = file->writer_id;
            add_process(run, file, &largest_bytes);
        }
    }
    if (run->start_unix_ns == INT64_MAX)
        run->start_unix_ns = run->changed_unix_ns;
    run->process_count += run->program && !run->process_count;
}

/* A part may have rolled over between reading its name and looking at its lock. */
static bool may_have_missed_writer(const struct run_files *files) {
    return survey_files(files).state < RUN_RUNNING &&
           clock_read_ns(CLOCK_REALTIME) - files->changed_unix_ns < 100 * NS_PER_MS;
}

/* False, with errno, if the folder cannot be read. */
static bool add_run(struct survey *survey, const char *folder, bool is_named) {
    const uint64_t key = map_key_text(0, folder);
    size_t place;
    if (map_find(&survey->places, key, &place)) {
        survey->runs.items[place].is_named |= is_named;
        return true;
    }
    struct run_files files;
    bool is_read = run_files_read(&files, folder);
    if (is_read && may_have_missed_writer(&files)) {
        run_files_free(&files);
        is_read = run_files_read(&files, folder);
    }
    struct run_summary run = survey_files(&files);
    if (is_read && run.state != RUN_NONE) {
        if (!(run.folder = strdup(folder)) || !map_put(&survey->places, key, survey->runs.count) ||
            !ARRAY_RESERVE(&survey->runs, 1)) {
            guest_say("out of memory");
            exit(CLI_EXIT_ERROR);
        }
        run.is_named = is_named;
        add_processes(&run, &files);
        survey->runs.items[survey->runs.count++] = run;
    }
    run_files_free(&files);
    return is_read;
}

static bool add_runs_within(struct survey *survey, const char *parent) {
    DIR *entries = opendir(parent);
    if (!entries)
        return false;
    char folder[PATH_MAX];
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            folder_join(parent[1] ? parent : "", entry->d_name, folder) && lstat(folder, &facts) == 0 &&
            S_ISDIR(facts.st_mode))
            add_run(survey, folder, false);
    closedir(entries);
    return true;
}

static bool find_operand(const char *operand, char folder[PATH_MAX]) {
    char runs[PATH_MAX], real_runs[PATH_MAX];
    if (realpath(operand, folder))
        return true;
    if (errno != ENOENT || !*operand || strchr(operand, '/') || !run_folder_parent(runs) ||
        !realpath(runs, real_runs) || !folder_join(real_runs, operand, folder))
        return false;
    struct stat facts;
    errno = lstat(folder, &facts) != 0 ? errno : S_ISDIR(facts.st_mode) ? 0 : ENOTDIR;
    return !errno;
}

static int compare_runs(const void *left, const void *right) {
    const struct run_summary *a = left, *b = right;
    return a->start_unix_ns != b->start_unix_ns ? LARGER_FIRST(a->start_unix_ns, b->start_unix_ns)
                                                : strcmp(a->folder, b->folder);
}

struct survey survey_runs(const struct cli_parser *parser, const char *one_more) {
    static struct survey survey; /* in reach of a leak checker, should an operand end the process */
    char runs[PATH_MAX] = "the state folder", folder[PATH_MAX];
    if (!parser->operand_count &&
        !(run_folder_parent(runs) && realpath(runs, folder) && add_runs_within(&survey, folder)) && errno != ENOENT)
        cli_usage_error(parser, "cannot read %s: %s", runs, strerror(errno));
    for (char **operand = parser->operands; operand < parser->operands + parser->operand_count; operand++)
        if (!find_operand(*operand, folder) || !add_run(&survey, folder, true) || !add_runs_within(&survey, folder))
            cli_usage_error(parser, "cannot read %s: %s", *operand, strerror(errno));
    if (one_more)
        add_run(&survey, one_more, false);
    ARRAY_SORT(&survey.runs, compare_runs);
    return survey;
}

void survey_drop_leftovers(struct survey *survey) {
    size_t count = 0;
    ARRAY_EACH (run, &survey->runs) {
        if (survey_is_leftover(run))
            free(run->folder);
        else
            survey->runs.items[count++] = *run;
    }
    survey->runs.count = count;
}

void survey_free(struct survey *survey) {
    ARRAY_EACH (run, &survey->runs) {
        free(run->folder);
        free(run->program);
    }
    ARRAY_FREE(&survey->runs);
    map_free(&survey->places);
}

const char *survey_show_path(const char *folder) {
    static struct safe_text shown;
    shown = safe_printable(shell_quote(folder).text);
    return shown.text;
}
