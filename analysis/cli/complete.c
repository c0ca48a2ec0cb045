/* `vklap complete WORD...`: what may stand in place of the last word of a command line, for the shells' scripts.
 * Prints one candidate a line, or one of :files, :folders and :command N (the program's name is word N, from 0). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static void list_commands(void) {
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        if ((*command)->summary)
            puts((*command)->name);
}

static void list_values(const char *value, const char *typed) {
    if (strchr(value, ',')) {
        const char *comma = strrchr(typed, ',');
        for (size_t length; *value; value += length + (value[length] == ',')) {
            length = strcspn(value, ",");
            printf("%.*s%.*s\n", comma ? (int)(comma + 1 - typed) : 0, typed, (int)length, value);
        }
    } else if (strchr(value, '|')) {
        for (; *value; value++)
            putchar(*value == '|' ? '\n' : *value);
        putchar('\n');
    } else if (strstr(value, "DIR")) {
        puts(":folders");
    } else if (strstr(value, "FILE")) {
        puts(":files");
    }
}

/* The value that has to follow `word`, or NULL. */
static const char *value_after(const char *word, const struct cli_option *options, size_t count) {
    for (size_t i = 0; i < count && word[0] == '-' && word[1]; i++)
        if (word[1] == '-' ? strcmp(word + 2, options[i].name) == 0 : word[1] == options[i].letter && !word[2])
            return options[i].value;
    return NULL;
}

static void list_arguments(const struct cli_command *command, char **words, size_t last) {
    struct cli_option options[CLI_MAX_OPTIONS];
    const size_t count = cli_list_options(command, options);
    for (size_t at = 1; at <= last; at++) {
        const bool ends_options = at < last && strcmp(words[at], "--") == 0;
        if (command->takes_command && (ends_options || words[at][0] != '-')) {
            printf(":command %zu\n", at + ends_options);
            return;
        }
        const char *value = at < last ? value_after(words[at], options, count) : NULL;
        /* Bash makes three words of --name=value. */
        if (value && strcmp(words[++at], "=") == 0 && at < last)
            at++;
        if (value && at == last) {
            list_values(value, words[last]);
            return;
        }
    }
    if (words[last][0] == '-') {
        for (size_t i = 0; i < count; i++)
            printf("--%s\n", options[i].name);
    } else if (command == &cli_help) {
        list_commands();
    } else if (command->operands) {
        puts(":folders");
    }
}

static int run_complete(struct cli_parser *parser) {
    if (parser->operand_count <= 1) {
        list_commands();
        return EXIT_SUCCESS;
    }
    const struct cli_command *command = cli_find_command(parser->operands[0]);
    if (command)
        list_arguments(command, parser->operands, parser->operand_count - 1);
    return EXIT_SUCCESS;
}

const struct cli_command cli_complete = {.name = "complete", .run = run_complete};
