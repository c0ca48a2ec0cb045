/* Writes a made-up run of any size: synthesize DIR [dispatches=N] [kernels=N] [files=N] ... */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "synthetic.h"

static bool take(const char *argument, const char *key, uint64_t *value) {
    const size_t length = strlen(key);
    if (strncmp(argument, key, length) != 0 || argument[length] != '=')
        return false;
    *value = strtoull(argument + length + 1, NULL, 10);
    return true;
}

int main(int argc, char **argv) {
    static const char usage[] =
        "usage: synthesize DIR [dispatches=N] [kernels=N] [files=N] [per_submission=N] "
        "[submissions_per_wait=N] [mixed_percent=N] [seed=N] [inside=1] [inspected=1] [sample=N] [steps_per_stretch=N]";
    if (argc < 2)
        errx(EXIT_FAILURE, "%s", usage);
    struct synthetic_load load = {.dispatches = 36000, .mixed_percent = 9};
    for (int i = 2; i < argc; i++) {
        uint64_t value;
        if (take(argv[i], "kernels", &value))
            load.kernels = (uint32_t)value;
        else if (take(argv[i], "files", &value))
            load.files = (uint32_t)value;
        else if (take(argv[i], "per_submission", &value))
            load.per_submission = (uint32_t)value;
        else if (take(argv[i], "submissions_per_wait", &value))
            load.submissions_per_wait = (uint32_t)value;
        else if (take(argv[i], "mixed_percent", &value))
            load.mixed_percent = (uint32_t)value;
        else if (take(argv[i], "inside", &value))
            load.inside = value;
        else if (take(argv[i], "inspected", &value))
            load.inspected = value;
        else if (take(argv[i], "steps_per_stretch", &value))
            load.steps_per_stretch = (uint32_t)value;
        else if (take(argv[i], "sample", &value))
            load.sample = (uint32_t)value;
        else if (!take(argv[i], "dispatches", &load.dispatches) && !take(argv[i], "seed", &load.seed))
            errx(EXIT_FAILURE, "%s", usage);
    }
    synthetic_generate(argv[1], &load);
    return EXIT_SUCCESS;
}
