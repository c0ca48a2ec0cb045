#include "cli/launch/diagnosis.h"

#include <elf.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/guest.h"
#include "base/shell.h"
#include "cli/launch/layer_env.h"
#include "settings/settings.h"

#define NOTHING "nothing was captured: "

/* The programs that start another with a new environment, always or with one of these options. */
static const struct {
    const char *name, *options[3];
} cleaners[] = {
    {"env", {"-i", "-", "--ignore-environment"}},
    {"setpriv", {"--reset-env"}},
    {"bwrap", {"--clearenv"}},
    {"su", {"-", "-l", "--login"}},
    {"runuser", {"-", "-l", "--login"}},
    {.name = "sudo"},
    {.name = "doas"},
    {.name = "pkexec"},
    {.name = "docker"},
    {.name = "podman"},
    {.name = "ssh"},
};

/* Finds a word of the command as a shell would, if it names a program. */
static bool find_program(const char *word, char path[PATH_MAX], struct stat *facts) {
    const char *search = getenv("PATH"), *folders = search && !strchr(word, '/') ? search : "";
    do {
        const int bytes = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", bytes, folders, bytes ? "/" : "", word);
        if (stat(path, facts) == 0 && S_ISREG(facts->st_mode) && access(path, X_OK) == 0)
            return true;
        folders += bytes;
    } while (*folders++);
    return false;
}

/* 0 for what is no ELF file. */
static int bits_of(const char *path) {
    unsigned char start[EI_NIDENT] = {0};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const bool is_elf = read(file, start, sizeof start) == sizeof start && memcmp(start, ELFMAG, SELFMAG) == 0;
    close(file);
    return !is_elf ? 0 : start[EI_CLASS] == ELFCLASS32 ? 32 : 64;
}

static bool say_other_width(char *const *command) {
    const int own_bits = (int)sizeof(void *) * CHAR_BIT;
    char path[PATH_MAX];
    char *const *word = command;
    do {
        const int bits = find_program(*word, path, &(struct stat){0}) ? bits_of(path) : 0;
        if (bits && bits != own_bits) {
            guest_say(NOTHING "%s is a %d-bit program, and cannot load this %d-bit layer. Build it for %d bits", *word,
                      bits, own_bits, own_bits);
            return true;
        }
    } while (*++word);
    return false;
}

static bool cleans_environment(char *const *word) {
    for (size_t i = 0; i < COUNT_OF(cleaners); i++) {
        if (strcmp(basename(*word), cleaners[i].name) != 0)
            continue;
        for (char *const *later = word + 1; *later && **later == '-'; later++)
            for (size_t k = 0; k < COUNT_OF(cleaners[i].options) && cleaners[i].options[k]; k++)
                if (strcmp(*later, cleaners[i].options[k]) == 0)
                    return true;
        return !*cleaners[i].options;
    }
    return false;
}

static void say_variables(const char *folder) {
    guest_say("if variables are lost, run vklap inside whatever clears them. Or set these there, and then read the run "
              "with `vklap report %s`:",
              shell_quote(folder).text);
    layer_env_write(stderr);
}

static bool say_cleaned_environment(char *const *command, const char *folder) {
    char *const *word = command;
    do {
        if (cleans_environment(word)) {
            guest_say(NOTHING "%s clears the variables that switch the layer on", *word);
            say_variables(folder);
            return true;
        }
    } while (*++word);
    return false;
}

/* False unless a child that becomes the user is sure to be refused. */
static bool is_denied(uid_t user, const char *path, int access_mode) {
    const struct passwd *entry = getpwuid(user);
    const pid_t child = fork();
    if (child == 0)
        _exit(setgroups(0, NULL) == 0 && setgid(entry ? entry->pw_gid : user) == 0 && setuid(user) == 0 &&
              access(path, access_mode) != 0);
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

static bool say_dropped_privilege(uid_t user, const char *folder) {
    char layer[PATH_MAX];
    if (user == getuid() || !layer_env_find(VKLAP_LAYER_FROM_BIN, layer))
        return false;
    const bool cannot_load = is_denied(user, layer, R_OK), cannot_write = is_denied(user, folder, W_OK | X_OK);
    if (cannot_load)
        guest_say(NOTHING "the program became user %u, who may not read %s. Install vklap where that user can", user,
                  layer);
    if (cannot_write)
        guest_say(NOTHING "the program became user %u, who may not write to %s. Make a folder that the user can reach "
                          "with `install -d -o %u DIR`, and name it with -o DIR",
                  user, folder, user);
    return cannot_load || cannot_write;
}

static bool say_raised_privilege(const char *program) {
    char path[PATH_MAX];
    struct stat facts;
    if (!find_program(program, path, &facts) || !bits_of(path) ||
        !(((facts.st_mode & S_ISUID) && facts.st_uid != getuid()) ||
          ((facts.st_mode & S_ISGID) && facts.st_gid != getgid())))
        return false;
    guest_say(NOTHING "%s is set-user-ID or set-group-ID, and for such a program the Vulkan loader ignores our "
                      "variables. Profile a plain copy of it",
              program);
    return true;
}

void diagnosis_say(char *const *command, const struct child_end *end, const char *folder) {
    if (settings_vklap_is_disabled()) {
        guest_say(NOTHING "VKLAP_DISABLE=1 keeps the layer off");
        return;
    }
    if (say_other_width(command))
        return;
    const bool is_cleaned = say_cleaned_environment(command, folder);
    if (say_dropped_privilege(end->user, folder) || is_cleaned || say_raised_privilege(*command))
        return;
    guest_say(NOTHING "unless it has said above that it cannot write, the layer was not loaded. Either %s made no "
                      "Vulkan instance (no driver, no device), or it started a 32-bit program, or one without our "
                      "variables. `vklap doctor` checks the rest",
              *command);
    say_variables(folder);
}
