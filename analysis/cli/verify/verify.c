#include "cli/verify/verify.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/array.h"
#include "base/guest.h"
#include "cli/launch/probe.h"
#include "cli/options.h"
#include "cli/verify/checks.h"
#include "render/safe.h"

static void note_signal(int signal) {
    crew_stop_signal = signal;
}

/* So that the trial's files are removed first. */
static void defer_signals(void) {
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], note_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

static void print_device(const struct worker_reply *facts, uint32_t index) {
    if (!*facts->device_name)
        return;
    printf("device %-3u %s (%04x:%04x)\n", index, safe_printable(facts->device_name).text, facts->vendor_id,
           facts->device_id);
    printf("Vulkan     %u.%u.%u, loader %u.%u.%u, driver version %#x\n", VK_API_VERSION_MAJOR(facts->api_version),
           VK_API_VERSION_MINOR(facts->api_version), VK_API_VERSION_PATCH(facts->api_version),
           VK_API_VERSION_MAJOR(facts->loader_version), VK_API_VERSION_MINOR(facts->loader_version),
           VK_API_VERSION_PATCH(facts->loader_version), facts->driver_version);
}

int verify_run(int device_index) {
    char scratch[PATH_MAX];
    defer_signals();
    if (!probe_make_scratch(scratch)) {
        guest_say("cannot make a temporary folder: %s. Set TMPDIR to another place", strerror(errno));
        return CLI_EXIT_ERROR;
    }
    struct utsname system = {0};
    uname(&system);
    printf("vklap " VKLAP_VERSION " on %s, doctor --verify\n", system.machine);
    unsigned counts[CHECKS_OUTCOME_COUNT] = {0};
    const bool tries_each = device_index == VERIFY_EACH_DEVICE;
    for (uint32_t index = tries_each ? 0 : (uint32_t)device_index, end = index + 1; index < end; index++) {
        struct crew crew;
        crew_run(&crew, index, scratch);
        end = crew_stop_signal ? 0 : tries_each ? crew.members->reply.device_count : end;
        if (!crew_stop_signal) {
            putchar('\n');
            print_device(&crew.members->reply, index);
            checks_print(&crew, counts);
        }
        crew_free(&crew);
        probe_empty_scratch(scratch);
    }
    rmdir(scratch);
    if (crew_stop_signal) {
        signal(crew_stop_signal, SIG_DFL);
        raise(crew_stop_signal);
    }
    printf("\n%s: %u ok, %u failed, %u too noisy to judge, %u not offered\n",
           counts[CHECKS_FAILED] ? "FAILED" : "Passed", counts[CHECKS_OK], counts[CHECKS_FAILED], counts[CHECKS_NOISY],
           counts[CHECKS_NOT_OFFERED]);
    return counts[CHECKS_FAILED] ? EXIT_FAILURE : EXIT_SUCCESS;
}
