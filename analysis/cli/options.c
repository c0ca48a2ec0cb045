#include "cli/options.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/guest.h"
#include "settings/run_folder.h"
#include "settings/table.h"
#include "settings/value.h"

enum {
    FIRST_LONG_CODE = 256,
    LINE_COLUMNS = 80,
    HELP_COLUMN = 30,
};

size_t cli_list_options(const struct cli_command *command, struct cli_option options[CLI_MAX_OPTIONS]) {
    assert(command->option_count + SETTING_COUNT < CLI_MAX_OPTIONS);
    size_t count = 0;
    for (; count < command->option_count; count++)
        options[count] = command->options[count];
    for (size_t i = 0; command->takes_settings && i < SETTING_COUNT; i++) {
        const struct setting *setting = &settings_table[i];
        options[count++] = (struct cli_option){setting->flag, setting->letter, setting->value, setting->help};
    }
    options[count++] = (struct cli_option){"help", 'h', NULL, "show this help"};
    return count;
}

/* Writes `text` from `column` on, folded at spaces, with every line starting at `indent` or later. */
static void write_folded(FILE *out, const char *text, int column, int indent) {
    for (bool starts_line = column <= indent; *text;) {
        const int word = (int)strcspn(text, " \n");
        if (!starts_line && (column + 1 + word > LINE_COLUMNS)) {
            fputc('\n', out);
            column = 0;
            starts_line = true;
        }
        column += fprintf(out, "%*s%.*s", starts_line ? indent - column : 1, "", word, text);
        text += word;
        starts_line = *text == '\n' && text[1];
        if (starts_line) {
            fputs("\n\n", out);
            column = 0;
        }
        text += strspn(text, " \n");
    }
    fputc('\n', out);
}

static void write_option(FILE *out, const struct cli_option *option) {
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    write_folded(out, option->help, column, HELP_COLUMN);
}

void cli_write_help(FILE *out, const struct cli_command *command) {
    fprintf(out, "vklap %s: %s\n\nUsage: vklap %s [OPTION]...%s%s\n\n", command->name, command->summary, command->name,
            command->operands ? " " : "", command->operands ? command->operands : "");
    if (command->details) {
        write_folded(out, command->details, 0, 0);
        fputc('\n', out);
    }
    struct cli_option options[CLI_MAX_OPTIONS];
    const size_t count = cli_list_options(command, options);
    for (size_t i = 0; i < count; i++)
        write_option(out, &options[i]);
}

static struct cli_option current_option(const struct cli_parser *parser) {
    struct cli_option options[CLI_MAX_OPTIONS];
    cli_list_options(parser->command, options);
    return options[parser->option];
}

/* getopt's result for the next argument. The command's name, before its operands, serves as argv[0]. */
static int next_code(const struct cli_parser *parser, const struct cli_option *options, size_t count) {
    struct option long_options[CLI_MAX_OPTIONS + 1] = {0};
    char letters[2 * CLI_MAX_OPTIONS + 3] = "";
    char *letter = stpcpy(letters, parser->command->takes_command ? "+:" : ":");
    for (size_t i = 0; i < count; i++) {
        long_options[i] = (struct option){options[i].name, options[i].value ? required_argument : no_argument, NULL,
                                          FIRST_LONG_CODE + (int)i};
        if (options[i].letter) {
            *letter++ = options[i].letter;
            letter = stpcpy(letter, options[i].value ? ":" : "");
        }
    }
    return getopt_long((int)parser->operand_count + 1, parser->operands - 1, letters, long_options, NULL);
}

static _Noreturn void refuse_option(const struct cli_parser *parser, int code) {
    const char *typed = parser->operands[optind - 2];
    if (code == ':')
        cli_usage_error(parser, "%s needs a value", typed);
    if (optopt >= FIRST_LONG_CODE)
        cli_usage_error(parser, "%.*s takes no value", (int)strcspn(typed, "="), typed);
    if (optopt)
        cli_usage_error(parser, "unknown option -%c", optopt);
    cli_usage_error(parser, "unknown option %s", typed);
}

bool cli_next_option(struct cli_parser *parser) {
    struct cli_option options[CLI_MAX_OPTIONS];
    const size_t count = cli_list_options(parser->command, options);
    const int code = next_code(parser, options, count);
    if (code == -1) {
        parser->operands += optind - 1;
        parser->operand_count -= optind - 1;
        if (parser->operand_count && !parser->command->operands)
            cli_usage_error(parser, "unexpected argument '%s'", parser->operands[0]);
        return false;
    }
    size_t found = 0;
    while (found < count && code != FIRST_LONG_CODE + (int)found && code != options[found].letter)
        found++;
    if (found == count)
        refuse_option(parser, code);
    if (found == count - 1) {
        cli_write_help(stdout, parser->command);
        exit(EXIT_SUCCESS);
    }
    parser->option = found;
    parser->value = optarg;
    return true;
}

size_t cli_choice(const struct cli_parser *parser) {
    const char *choices = current_option(parser).value;
    size_t place;
    if (!value_parse_choice(parser->value, choices, &place))
        cli_refuse_value(parser, choices);
    return place;
}

int64_t cli_integer(const struct cli_parser *parser, int64_t least, int64_t most) {
    char *end;
    errno = 0;
    const int64_t number = strtoll(parser->value, &end, 10);
    if (errno || end == parser->value || *end || number < least || number > most) {
        char expected[96];
        snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, least, most);
        cli_refuse_value(parser, expected);
    }
    return number;
}

int64_t cli_duration_ns(const struct cli_parser *parser) {
    int64_t ns;
    if (!value_parse_duration(parser->value, &ns))
        cli_refuse_value(parser, VALUE_DURATION_WORDS);
    return ns;
}

void cli_take_filter(const struct cli_parser *parser, struct timeline_options *filters) {
    const char *name = current_option(parser).name;
    if (strcmp(name, "kernel") == 0) {
        filters->kernel_filter = parser->value;
    } else if (strcmp(name, "label") == 0) {
        filters->label_filter = parser->value;
    } else if (strcmp(name, "from") == 0) {
        filters->from_ns = cli_duration_ns(parser);
    } else if (strcmp(name, "to") == 0) {
        if (!(filters->to_ns = cli_duration_ns(parser)))
            cli_refuse_value(parser, "a time after the run began");
    } else {
        cli_check_path(parser, parser->value);
        *(strcmp(name, "names") == 0 ? &filters->names_file : &filters->spirv_dir) = parser->value;
    }
}

void cli_check_path(const struct cli_parser *parser, const char *path) {
    if (access(path, R_OK) != 0)
        cli_usage_error(parser, "cannot read %s: %s", path, strerror(errno));
}

void cli_refuse_value(const struct cli_parser *parser, const char *expected) {
    cli_usage_error(parser, "bad value '%.80s' for --%s: expected %s", parser->value, current_option(parser).name,
                    expected);
}

void cli_usage_error(const struct cli_parser *parser, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    guest_say("%s (see `vklap %s --help`)", message, parser->command->name);
    exit(CLI_EXIT_ERROR);
}

const char *cli_run_operand(const struct cli_parser *parser) {
    static char newest[PATH_MAX];
    if (parser->operand_count > 1)
        cli_usage_error(parser, "unexpected argument '%s'", parser->operands[1]);
    if (parser->operand_count)
        return parser->operands[0];
    if (!run_folder_newest(newest))
        cli_usage_error(parser, "no run found: make one with `vklap run -- COMMAND`, or name its folder");
    return newest;
}
