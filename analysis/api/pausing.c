/* The public calls that pause a run and let it record. */
#include <errno.h>

#include "api/buffers.h"
#include "api/outlets.h"

/* NULL, with errno, if there is none. */
static const char *folder_or_own(const char *folder) {
    if (folder)
        return folder;
    if (buffers_hold()) {
        folder = outlets_begin_run();
        buffers_release();
    }
    errno = ENOENT;
    return folder;
}

static bool turn(const char *folder, bool pauses) {
    if (!(folder = folder_or_own(folder)))
        return false;
    const int error = switch_turn(folder, pauses);
    outlets_follow_switch();
    errno = error;
    return !error || error == EALREADY;
}

bool vklap_start(const char *folder) {
    return turn(folder, false);
}

bool vklap_stop(const char *folder) {
    return turn(folder, true);
}

bool vklap_is_paused(const char *folder) {
    return (folder = folder_or_own(folder)) && switch_read(folder).is_paused;
}
