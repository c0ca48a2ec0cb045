/* `vklap manual`: the commands' part of the man page, from their own tables. The build runs it. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static void write_roff(const char *text) {
    static const char specials[] = "-\\'`~\n";
    static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(ti", "\n.PP\n\\&"};
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *special = strchr(specials, *text);
        if (special)
            fputs(escapes[special - specials], stdout);
        else
            putchar(*text);
    }
}

static void write_option(const struct cli_option *option) {
    fputs(".TP\n\\fB", stdout);
    if (option->letter)
        printf("\\-%c\\fR, \\fB", option->letter);
    fputs("\\-\\-", stdout);
    write_roff(option->name);
    fputs("\\fR \\fI", stdout);
    write_roff(option->value ? option->value : "");
    fputs("\\fR\n", stdout);
    write_roff(option->help);
    putchar('\n');
}

static void write_command(const struct cli_command *command) {
    printf(".SS vklap %s \\fR[OPTION]... ", command->name);
    write_roff(command->operands ? command->operands : "");
    printf("\n%c", toupper((unsigned char)*command->summary));
    write_roff(command->summary + 1);
    puts(".");
    if (command->details) {
        write_roff(command->details);
        putchar('\n');
    }
    struct cli_option options[CLI_MAX_OPTIONS];
    const size_t count_without_help = cli_list_options(command, options) - 1;
    for (size_t i = 0; i < count_without_help; i++)
        write_option(&options[i]);
}

static int run_manual(struct cli_parser *parser) {
    (void)parser;
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        if ((*command)->summary)
            write_command(*command);
    return EXIT_SUCCESS;
}

const struct cli_command cli_manual = {.name = "manual", .run = run_manual};
