/* `vklap clean`: deletes ended runs, file by file, so that whatever else lies in their folders stays. */
#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/folder.h"
#include "base/guest.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/runs/survey.h"
#include "settings/run_folder.h"
#include "settings/value.h"

enum {
    OPTION_OLDER_THAN,
    OPTION_KEEP,
    OPTION_ALL,
    OPTION_EACH_PROCESS,
    OPTION_DRY_RUN,
};

static const struct cli_option options[] = {
    [OPTION_OLDER_THAN] = {"older-than", 0, "AGE", "delete the runs that ended so long ago, such as 12h or 30d"},
    [OPTION_KEEP] = {"keep", 0, "N", "delete all but the newest N runs"},
    [OPTION_ALL] = {"all", 0, NULL, "delete every run that has ended"},
    [OPTION_EACH_PROCESS] = {"each-process", 0, NULL,
                             "within a named run, even a running one, delete the captures of ended processes"},
    [OPTION_DRY_RUN] = {"dry-run", 'n', NULL, "say what would be deleted, and delete nothing"},
};

struct cleaning {
    int64_t before_unix_ns; /* only what has not changed since then is deleted */
    size_t kept_count;      /* of the newest runs */
    bool has_rule, is_by_process, is_dry;

    uint64_t run_count, freed_bytes;
    bool has_failed;
};

/* A bare 30 would be seconds, and 3m minutes, where days and months may have been meant. */
static int64_t take_age_ns(const struct cli_parser *parser) {
    const char *unit = parser->value + strspn(parser->value, "0123456789. ");
    int64_t age_ns;
    size_t place;
    if (!value_parse_choice(unit, "s|min|h|d", &place) || !value_parse_duration(parser->value, &age_ns))
        cli_refuse_value(parser, "an age with its unit, such as 90min, 12h or 30d");
    return age_ns;
}

static struct cleaning read_options(struct cli_parser *parser) {
    struct cleaning cleaning = {.before_unix_ns = INT64_MAX};
    while (cli_next_option(parser)) {
        if (parser->option == OPTION_OLDER_THAN)
            cleaning.before_unix_ns = clock_read_ns(CLOCK_REALTIME) - take_age_ns(parser);
        if (parser->option == OPTION_KEEP)
            cleaning.kept_count = (size_t)cli_integer(parser, 0, INT32_MAX);
        cleaning.has_rule |= parser->option <= OPTION_ALL;
        cleaning.is_by_process |= parser->option == OPTION_EACH_PROCESS;
        cleaning.is_dry |= parser->option == OPTION_DRY_RUN;
    }
    if (cleaning.is_by_process && (!parser->operand_count || !cleaning.has_rule || cleaning.kept_count))
        cli_usage_error(parser, "--each-process needs a run's folder, and --older-than or --all");
    struct stat facts;
    for (size_t i = 0; i < parser->operand_count; i++)
        if (lstat(parser->operands[i], &facts) == 0 && S_ISLNK(facts.st_mode))
            cli_usage_error(parser, "%s is a symbolic link: name the folder itself", parser->operands[i]);
    return cleaning;
}

static bool is_doomed(const struct cleaning *cleaning, const struct run_file *file) {
    return file->is_ours && file->writer_id && !file->is_being_written &&
           (!cleaning->is_by_process || file->changed_unix_ns < cleaning->before_unix_ns);
}

static bool delete_file(struct cleaning *cleaning, const char *folder, const struct run_file *file) {
    char path[PATH_MAX];
    if (folder_join(folder, file->name, path) && (cleaning->is_dry || unlink(path) == 0)) {
        cleaning->freed_bytes += file->size_bytes;
        return true;
    }
    guest_say("cannot delete %s: %s", path, strerror(errno));
    cleaning->has_failed = true;
    return false;
}

/* Shared files go with the last capture, and first, so that what an interruption leaves is still a run. Returns how
 * many files stay. */
static size_t delete_files(struct cleaning *cleaning, const char *folder, const struct run_files *files) {
    bool stays_a_run = files->is_claimed;
    ARRAY_EACH (file, &files->all)
        stays_a_run |= file->kind >= RUN_FILE_CAPTURE && !is_doomed(cleaning, file);
    size_t kept_count = 0;
    ARRAY_EACH (file, &files->all) {
        const bool goes = file->kind == RUN_FILE_SHARED
                              ? !stays_a_run && file->is_ours && run_file_is_genuine(file, folder)
                              : is_doomed(cleaning, file);
        kept_count += !goes || !delete_file(cleaning, folder, file);
    }
    return kept_count;
}

static void forget_if_remembered(const char *folder) {
    char remembered[PATH_MAX];
    if (run_folder_recall(remembered) && strcmp(remembered, folder) == 0)
        run_folder_forget();
}

/* These two return why the run stays as it is, or NULL. */
static const char *delete_run(struct cleaning *cleaning, const char *folder, const struct run_files *files) {
    const uint64_t freed_before_bytes = cleaning->freed_bytes;
    const size_t kept_count = delete_files(cleaning, folder, files);
    if (kept_count == files->all.count)
        return cleaning->is_by_process ? NULL : "no file in it is both yours and as vklap named it";
    cleaning->run_count++;
    printf("%s %s %s %s", cleaning->is_dry ? "would delete" : "deleted",
           units_bytes((double)(cleaning->freed_bytes - freed_before_bytes)).text,
           kept_count || cleaning->is_by_process ? "from" : "with", survey_show_path(folder));
    if (kept_count)
        printf(", and not its %zu other file%s", kept_count, units_plural(kept_count));
    putchar('\n');
    if (!cleaning->is_dry && !cleaning->is_by_process) {
        forget_if_remembered(folder);
        rmdir(folder); /* it fails if anything is left */
    }
    return NULL;
}

/* The survey may be stale by now. Under the folder's lock, no process starts a part in it. */
static const char *check_and_delete(struct cleaning *cleaning, const char *folder) {
    const int lock = folder_lock(folder, LOCK_EX);
    if (lock < 0 && errno == EWOULDBLOCK)
        return "it is in use";
    struct run_files files;
    struct stat facts;
    const char *reason = NULL;
    if (!run_files_read(&files, folder) || lstat(folder, &facts) != 0) {
        reason = errno == ENOENT ? NULL : strerror(errno);
    } else {
        const struct run_summary run = survey_files(&files);
        if (run.state >= RUN_RUNNING && !cleaning->is_by_process)
            reason = "it is running";
        else if (!S_ISDIR(facts.st_mode) || facts.st_uid != geteuid() || run.state == RUN_UNKNOWN)
            reason = "it is not yours alone";
        else if (cleaning->is_by_process || (run.state != RUN_NONE && run.changed_unix_ns < cleaning->before_unix_ns))
            reason = delete_run(cleaning, folder, &files);
    }
    run_files_free(&files);
    folder_unlock(lock);
    return reason;
}

/* `newer_count` is of the runs that have a capture. One that has none takes no place among those to keep. */
static bool is_chosen(const struct cleaning *cleaning, const struct run_summary *run, size_t newer_count) {
    if (!cleaning->has_rule || cleaning->is_by_process)
        return run->is_named;
    return (newer_count >= cleaning->kept_count || survey_is_leftover(run)) &&
           run->changed_unix_ns < cleaning->before_unix_ns;
}

static void say_choices(const struct survey *survey) {
    uint64_t ended_count = 0, ended_bytes = 0;
    ARRAY_EACH (run, &survey->runs) {
        ended_count += run->state < RUN_UNKNOWN;
        ended_bytes += run->state < RUN_UNKNOWN ? run->size_bytes : 0;
    }
    printf("Nothing was deleted. Ended: %s run%s, %s.\n", units_count(ended_count).text, units_plural(ended_count),
           units_bytes((double)ended_bytes).text);
    if (ended_count)
        puts("Say which with --older-than 30d, --keep 10 or --all, or name them. Add --dry-run to see them first.");
}

static int run_clean(struct cli_parser *parser) {
    struct cleaning cleaning = read_options(parser);
    struct survey survey = survey_runs(parser, NULL);
    bool is_asked = cleaning.has_rule;
    size_t newer_count = 0;
    ARRAY_EACH (run, &survey.runs) {
        const bool goes = is_chosen(&cleaning, run, newer_count);
        newer_count += !run->is_bare;
        if (!goes)
            continue;
        is_asked = true;
        const char *reason = check_and_delete(&cleaning, run->folder);
        if (reason)
            printf("kept %s: %s\n", survey_show_path(run->folder), reason);
        cleaning.has_failed |= reason && !cleaning.has_rule;
    }
    if (is_asked)
        printf("%s %s from %s run%s.\n", cleaning.is_dry ? "Would free" : "Freed",
               units_bytes((double)cleaning.freed_bytes).text, units_count(cleaning.run_count).text,
               units_plural(cleaning.run_count));
    else
        say_choices(&survey);
    survey_free(&survey);
    return cleaning.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct cli_command cli_clean = {
    .name = "clean",
    .operands = "[DIR]...",
    .summary = "delete old runs",
    .details = "It deletes the runs that you name, or those that the options choose: in each DIR, or else in "
               "~/.local/state/vklap. A run must meet all the options that are given. With no name and no option, it "
               "deletes nothing.\n"
               "It never deletes a running run, a link, another user's file, or a file that vklap did not write. The "
               "exit status is 1 if a named run had to stay, or a file could not be deleted.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_clean,
};
