/* `vklap doctor`: checks everything between a program and a good capture, and says what to do about each fault. */
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/guest.h"
#include "base/units.h"
#include "capture/format/words.h"
#include "capture/read/folder.h"
#include "capture/read/reader.h"
#include "cli/commands.h"
#include "cli/launch/layer_env.h"
#include "cli/launch/probe.h"
#include "cli/verify/verify.h"
#include "render/safe.h"
#include "settings/file.h"
#include "settings/run_folder.h"
#include "settings/settings.h"

#define LOADER_HINT "`VK_LOADER_DEBUG=error,warn vklap doctor` shows the loader's reasons"

enum {
    OPTION_VERIFY,
    OPTION_DEVICE,
};

static const struct cli_option options[] = {
    [OPTION_VERIFY] = {"verify", 0, NULL, "try known kernels in every mode, and print a table for a bug report"},
    [OPTION_DEVICE] = {"device", 0, "N", "with --verify, try only this device; they count from 0"},
};

enum mark {
    MARK_OK,
    MARK_NOTE,
    MARK_PROBLEM,
    MARK_ADVICE, /* continues the line above */
};

struct doctor {
    unsigned problem_count;
    char scratch[PATH_MAX];
    struct probe installed; /* the layer that the loader finds by itself */
    struct probe own;       /* the layer as `vklap run` sets it up */
};

__attribute__((format(printf, 3, 4))) static void say(struct doctor *doctor, enum mark mark, const char *format, ...) {
    static const char *const marks[] = {"ok", "note", "PROBLEM", ""};
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("  %-8s %s\n", marks[mark], safe_printable(line).text);
    doctor->problem_count += mark == MARK_PROBLEM;
}

static void say_setting(void *doctor, const struct setting *setting, const char *value, const char *origin) {
    say(doctor, MARK_OK, "%-13s = %-8s (%s)", setting->key, *value ? value : "(none)", origin);
}

static void say_setting_problem(void *doctor, const char *message) {
    say(doctor, MARK_PROBLEM, "%s", message);
}

static void check_settings_files(struct doctor *doctor) {
    char used[PATH_MAX] = "", path[PATH_MAX], real[PATH_MAX];
    for (enum settings_place place = 0; place < SETTINGS_PLACE_COUNT; place++) {
        if (!settings_file_at(place, path))
            continue;
        const bool exists = realpath(path, real);
        if (!*used) {
            snprintf(used, sizeof used, "%s", exists ? real : path);
            say(doctor, exists ? MARK_OK : MARK_NOTE, "file: %s%s", used, exists ? "" : " does not exist");
        } else if (exists && strcmp(real, used) != 0) {
            say(doctor, MARK_NOTE, "%s is not read: only the first file counts, so move its lines there", real);
        }
    }
    const char *named = getenv("VK_LAYER_SETTINGS_PATH");
    if (named && *named && access(named, F_OK) != 0)
        say(doctor, MARK_PROBLEM, "VK_LAYER_SETTINGS_PATH names %s, which does not exist", named);
    else if (!*used)
        say(doctor, MARK_OK, "no vk_layer_settings.txt");
}

/* A folder that is missing can be made if its nearest ancestor can be written. */
static void check_runs_folder(struct doctor *doctor, const struct settings *settings) {
    char folder[PATH_MAX], existing[PATH_MAX + sizeof "/."];
    snprintf(folder, sizeof folder, "%s", settings->output_dir);
    bool writable = *folder || run_folder_parent(folder);
    snprintf(existing, sizeof existing, "%s/.", folder);
    for (char *path = existing; writable && access(path, W_OK | X_OK) != 0; path = dirname(path))
        writable = errno == ENOENT;
    if (writable)
        say(doctor, MARK_OK, "captures go under %s", folder);
    else
        say(doctor, MARK_PROBLEM, "cannot write to %s: %s. Set output_dir to another folder", folder, strerror(errno));
}

static void check_settings(struct doctor *doctor) {
    puts("Settings");
    check_settings_files(doctor);
    struct settings settings;
    settings_load_explained(&settings, NULL, 0, &(struct settings_listener){say_setting, say_setting_problem, doctor});
    check_runs_folder(doctor, &settings);
    const char *enable = getenv("VKLAP_ENABLE");
    if (settings_vklap_is_disabled())
        say(doctor, MARK_PROBLEM, "VKLAP_DISABLE=1 keeps the layer off: unset it");
    else if (enable && getenv("VKLAP_DISABLE"))
        say(doctor, MARK_PROBLEM, "any value of VKLAP_DISABLE makes the loader ignore VKLAP_ENABLE: unset it");
    else if (enable && strcmp(enable, "1") != 0)
        say(doctor, MARK_PROBLEM, "VKLAP_ENABLE=%s does nothing: the loader takes only VKLAP_ENABLE=1", enable);
}

/* Whether an instance could be made. */
static bool check_loader(struct doctor *doctor) {
    const struct probe *probe = &doctor->own;
    puts("\nVulkan");
    if (*probe->loader_error) {
        say(doctor, MARK_PROBLEM, "no loader: %s", probe->loader_error);
        say(doctor, MARK_ADVICE, "Install it (Debian: libvulkan1). Reading runs needs none.");
        return false;
    }
    say(doctor, MARK_OK, "loader %u.%u.%u: %s", VK_API_VERSION_MAJOR(probe->loader_version),
        VK_API_VERSION_MINOR(probe->loader_version), VK_API_VERSION_PATCH(probe->loader_version), probe->loader_path);
    if (probe->signal) {
        say(doctor, MARK_PROBLEM, "trying Vulkan %s (%s)", probe->signal == SIGALRM ? "hung" : "crashed",
            strsignal(probe->signal));
        say(doctor, MARK_ADVICE, "If `vulkaninfo` fails too, a driver is at fault: pick one with VK_DRIVER_FILES.");
    } else if (!probe->device_count) {
        say(doctor, MARK_PROBLEM, "no driver offers a device (vkCreateInstance gave %d)", probe->instance_result);
        say(doctor, MARK_ADVICE, "Install your GPU's Vulkan driver, or mesa-vulkan-drivers to run on the CPU.");
        say(doctor, MARK_ADVICE, LOADER_HINT ".");
    }
    return probe->device_count;
}

static void check_layer(struct doctor *doctor) {
    char ours[PATH_MAX], data[PATH_MAX];
    const char *with_run = doctor->own.layer_path, *without_run = doctor->installed.layer_path;
    puts("\nLayer");
    if (!layer_env_find(VKLAP_LAYER_FROM_BIN, ours) || !layer_env_find(VKLAP_DATA_FROM_BIN, data)) {
        say(doctor, MARK_PROBLEM, "this command has no layer beside it: build or install all of vklap");
        return;
    }
    if (strcmp(with_run, ours) == 0) {
        say(doctor, MARK_OK, "`vklap run` loads %s", ours);
    } else {
        say(doctor, MARK_PROBLEM, "`vklap run` loads %s, and not %s", *with_run ? with_run : "no layer", ours);
        say(doctor, MARK_ADVICE, "Close vkconfig, and unset VK_LOADER_LAYERS_ENABLE and VK_LOADER_LAYERS_DISABLE.");
        say(doctor, MARK_ADVICE, LOADER_HINT ".");
    }
    if (strcmp(without_run, ours) == 0) {
        say(doctor, MARK_OK, "VKLAP_ENABLE=1 loads it too");
        return;
    }
    say(doctor, MARK_NOTE, "VKLAP_ENABLE=1 loads %s%s", *without_run ? "another copy: " : "no layer", without_run);
    say(doctor, MARK_ADVICE,
        "To do without `vklap run`, install vklap to ~/.local or /usr/local, or put %s in XDG_DATA_DIRS.", data);
}

static void check_kernel_clock(struct doctor *doctor, const struct capture_check *check, bool is_wanted) {
    const enum capture_kernel_clock clock =
        check->has_inside_features ? check->kernel_clock : CAPTURE_KERNEL_CLOCK_LACKS_FEATURE;
    if (clock == CAPTURE_KERNEL_CLOCK_NOT_CHECKED)
        say(doctor, MARK_ADVICE, "It has the features for `--mode inside`, which checks the kernels' clock first.");
    else if (clock == CAPTURE_KERNEL_CLOCK_GOOD)
        say(doctor, MARK_ADVICE, "`--mode inside` works: %s.", CAPTURE_KERNEL_CLOCK_WORDS[clock].words);
    else
        say(doctor, is_wanted ? MARK_PROBLEM : MARK_ADVICE, "`--mode inside` falls back to stamps: %s.",
            CAPTURE_KERNEL_CLOCK_WORDS[clock].words);
}

/* Whether the family has timestamps. */
static bool check_family(struct doctor *doctor, const struct capture_queue *queue, enum capture_mode mode) {
    const struct capture_check *check = &queue->check;
    const bool falls_back = check->end_stamps >= CAPTURE_END_STAMPS_LATE;
    if (!queue->valid_bits) {
        say(doctor, MARK_NOTE, "queue family %u: no timestamps; its work is counted, and not timed", queue->family);
        return false;
    }
    say(doctor, check->verdict == CAPTURE_VERDICT_INCONCLUSIVE || falls_back ? MARK_NOTE : MARK_OK,
        "queue family %u: %u-bit timestamps; %s%s", queue->family, queue->valid_bits, probe_check_words(check),
        check->cached ? " (cached)" : "");
    check_kernel_clock(doctor, check, mode == CAPTURE_MODE_INSIDE);
    return true;
}

static void check_device(struct doctor *doctor, const struct capture_tables *tables, uint32_t id) {
    const struct capture_device *device = tables->devices[id];
    printf("\nDevice %s\n", safe_printable(device->name).text);
    say(doctor, MARK_OK, "Vulkan %u.%u, %s, %g ns a tick", VK_API_VERSION_MAJOR(device->api_version),
        VK_API_VERSION_MINOR(device->api_version), *device->driver ? device->driver : "unnamed driver",
        device->tick_ns);
    if (device->is_cpu)
        say(doctor, MARK_NOTE, "it runs on the CPU, so its times say little about a GPU");
    bool timed = false;
    for (uint32_t i = 1; i < tables->queue_count; i++)
        if (tables->queues[i]->device == id)
            timed |= check_family(doctor, tables->queues[i], tables->process->mode);
    if (!timed)
        say(doctor, MARK_PROBLEM, "no compute queue has timestamps: use another device, or a newer driver");
}

static void check_capture(struct doctor *doctor, const char *path) {
    struct capture_reader *reader = capture_reader_open(path);
    if (!reader)
        return;
    while (capture_reader_next(reader)) {
    }
    const struct capture_tables *tables = capture_reader_tables(reader);
    for (uint32_t id = 1; id < tables->device_count; id++)
        check_device(doctor, tables, id);
    if (capture_reader_status(reader)->state != CAPTURE_COMPLETE && !doctor->own.signal)
        say(doctor, MARK_PROBLEM, "a trial capture is not whole: %s", capture_reader_status(reader)->message);
    capture_reader_close(reader);
}

static void check_devices(struct doctor *doctor) {
    struct capture_listing listing;
    capture_listing_read(&listing, doctor->scratch);
    for (size_t i = 0; i < listing.file_count; i++)
        check_capture(doctor, listing.files[i].path);
    if (!listing.file_count && *doctor->own.layer_path)
        say(doctor, MARK_PROBLEM, "the layer wrote no capture into %s: is that disk full?", doctor->scratch);
    if (*doctor->own.failed_device)
        say(doctor, MARK_PROBLEM, "%s cannot be opened for compute (VkResult %d); see what `vulkaninfo` says",
            doctor->own.failed_device, doctor->own.failed_result);
    capture_listing_free(&listing);
}

static bool check_vulkan(struct doctor *doctor) {
    setenv("VKLAP_ENABLE", "1", true);
    if (!probe_run(false, doctor->scratch, &doctor->installed))
        return false;
    probe_empty_scratch(doctor->scratch);
    layer_env_enable(); /* if it fails, the layer is found missing below */
    if (!probe_run(true, doctor->scratch, &doctor->own))
        return false;
    if (check_loader(doctor)) {
        check_layer(doctor);
        check_devices(doctor);
    }
    probe_empty_scratch(doctor->scratch);
    return true;
}

static int run_doctor(struct cli_parser *parser) {
    bool verifies = false;
    int device_index = VERIFY_EACH_DEVICE;
    while (cli_next_option(parser)) {
        if (parser->option == OPTION_VERIFY)
            verifies = true;
        else
            device_index = (int)cli_integer(parser, 0, PROBE_MAX_DEVICES - 1);
    }
    if (verifies)
        return verify_run(device_index);
    if (device_index != VERIFY_EACH_DEVICE)
        cli_usage_error(parser, "--device needs --verify");
    struct doctor doctor = {0};
    puts("vklap " VKLAP_VERSION "\n");
    check_settings(&doctor);
    const bool checked = probe_make_scratch(doctor.scratch) && check_vulkan(&doctor);
    if (!checked)
        guest_say("cannot try Vulkan in %s: %s", doctor.scratch, strerror(errno));
    rmdir(doctor.scratch);
    if (!checked)
        return CLI_EXIT_ERROR;
    if (!doctor.problem_count) {
        puts("\nAll is well. Next: vklap run -- YOUR-PROGRAM");
        return EXIT_SUCCESS;
    }
    printf("\n%u problem%s found.\n", doctor.problem_count, units_plural(doctor.problem_count));
    return EXIT_FAILURE;
}

const struct cli_command cli_doctor = {
    .name = "doctor",
    .summary = "check the settings, the loader, the layer and each device",
    .details = "Opens every GPU under the layer, shows the self-check's verdict and where each setting came from, and "
               "says what to do about anything wrong. The exit status is 1 if it found a problem.\n"
               "With --verify it checks results, counts, accuracy and overhead instead, in under a minute for each "
               "device. The table names no host, user or path, and the exit status is 1 if a check failed.",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_doctor,
};
