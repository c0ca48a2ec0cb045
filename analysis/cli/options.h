/* A subcommand and its options, each declared once. Parsing, --help, the man page and completion follow from that.
 *
 *     enum { OPTION_FORMAT };
 *     static const struct cli_option options[] = {[OPTION_FORMAT] = {"format", 'f', "text|json", "what to write"}};
 *
 *     while (cli_next_option(parser))
 *         if (parser->option == OPTION_FORMAT)
 *             format = cli_choice(parser);
 *
 * A usage error prints one message and exits with CLI_EXIT_ERROR, so nothing here returns a failure. */
#ifndef VKLAP_CLI_OPTIONS_H
#define VKLAP_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "timeline/events.h"

enum {
    CLI_EXIT_ERROR = 2,
    CLI_MAX_OPTIONS = 48,
};

struct cli_option {
    const char *name;  /* without the dashes */
    char letter;       /* or 0; 'h' is taken */
    const char *value; /* NULL for a switch; a placeholder such as FILE, DIR or N; the choices, as "a|b|c"; or "a,b,c"
                          where several may be given */
    const char *help;  /* a phrase with no full stop */
};

struct cli_parser;

struct cli_command {
    const char *name;
    const char *operands; /* for the usage line, such as "[DIR]"; NULL for none */
    const char *summary;  /* a phrase with no full stop; NULL keeps the command out of every list */
    const char *details;  /* sentences for --help and the man page, or NULL; "\n" ends a paragraph */
    const struct cli_option *options;
    size_t option_count;
    bool takes_settings; /* each of the layer's settings is an option too, numbered from option_count */
    bool takes_command;  /* options end at the first operand */
    int (*run)(struct cli_parser *parser); /* returns the exit status */
};

struct cli_parser {
    const struct cli_command *command;
    size_t option;     /* the current option's place in the command's table */
    const char *value; /* its value, which lives as long as the process; NULL for a switch */
    char **operands;   /* NULL-terminated; all the arguments until cli_next_option() has returned false */
    size_t operand_count;
};

/* Every option of `command`, with --help last. Returns how many. */
size_t cli_list_options(const struct cli_command *command, struct cli_option options[CLI_MAX_OPTIONS]);

void cli_write_help(FILE *out, const struct cli_command *command);

/* Steps to the next option, or returns false. Answers --help itself, and exits. */
bool cli_next_option(struct cli_parser *parser);

/* The current option's value: its place among the choices (in any letter case), or a number within limits. */
size_t cli_choice(const struct cli_parser *parser);
int64_t cli_integer(const struct cli_parser *parser, int64_t least, int64_t most);
int64_t cli_duration_ns(const struct cli_parser *parser); /* seconds, or with a unit: 250ms, 5min */

/* Takes the current option, which is one of --kernel, --label, --from, --to, --names and --spirv-dir. */
void cli_take_filter(const struct cli_parser *parser, struct timeline_options *filters);

/* Refuses a path that cannot be read. */
void cli_check_path(const struct cli_parser *parser, const char *path);

#define CLI_SPIRV_DIR_OPTION                                                                                           \
    { "spirv-dir", 0, "DIR", "name kernels after the .spv files in this folder that hold their code" }

/* Refuses the current option's value. `expected` completes "expected ...". */
_Noreturn void cli_refuse_value(const struct cli_parser *parser, const char *expected);

/* Prints the message with a pointer to --help. */
__attribute__((format(printf, 2, 3))) _Noreturn void cli_usage_error(const struct cli_parser *parser,
                                                                     const char *format, ...);

/* The run that the one optional operand names, or else the newest run. The result lives as long as the process. */
const char *cli_run_operand(const struct cli_parser *parser);

#endif
