/* The names that the user gave in files of "KERNEL = NAME" lines, and warnings about naming. */
#ifndef VKLAP_SETTINGS_USER_NAMES_H
#define VKLAP_SETTINGS_USER_NAMES_H

#include "base/array.h"
#include "capture/format/records.h"

enum {
    NAMES_MAX_WARNINGS = 8
};

struct names_warnings {
    char *texts[NAMES_MAX_WARNINGS];
    uint32_t count;
};

/* A warning that finds no room is left out. */
__attribute__((format(printf, 2, 3))) void names_warn(struct names_warnings *warnings, const char *format, ...);

/* Frees all but the first `kept_count`. */
void names_warnings_cut(struct names_warnings *warnings, uint32_t kept_count);

/* A zeroed one is empty. */
struct user_names {
    ARRAY(char *) texts;
    ARRAY(struct user_name) names; /* sorted; they point into the texts */
};

/* Later lines and files win. Faults in the file become warnings; false means that memory ran out. */
bool user_names_load(struct user_names *user, const char *path, bool must_exist, struct names_warnings *warnings);
void user_names_free(struct user_names *user);

/* The user's name for a kernel that would otherwise be called `base_name`, or NULL. */
const char *user_names_find(const struct user_names *user, const struct capture_kernel *kernel, const char *base_name);

#endif
