/* One process's view of its run's switch: the latest pauses, which it copies into its capture. It works without a file
 * too, and then stays as it began. For one thread at a time. */
#ifndef VKLAP_SETTINGS_SWITCH_FOLLOWER_H
#define VKLAP_SETTINGS_SWITCH_FOLLOWER_H

#include "base/array.h"
#include "base/file.h"
#include "settings/switch/switch.h"

struct capture_writer;

struct switch_follower {
    int descriptor; /* or -1 */
    struct file_identity identity;
    struct switch_opening *opening; /* a join that is under way, or NULL */
    uint32_t turns;
    ARRAY(struct capture_pause) pauses; /* oldest first */
    size_t unwritten_count;             /* of the newest */
    int64_t paused_until_ns; /* a process that began paused counts as paused up to the first pause that it heard of */
    bool is_provisional;     /* its pauses come from the setting alone, and the capture has none of them */
};

/* `is_paused` is the setting. It holds unless the run turns out to be live already. */
struct switch_follower switch_follower_make(bool is_paused);

/* Follows the switch in `folder`, and keeps the run live. It makes both, or mends the file, if need be. A thread does
 * that, and if it takes over `patience_ns`, a later call picks its work up. False, with errno, on failure. */
bool switch_join(struct switch_follower *follower, const char *folder, int64_t patience_ns);

/* In a forked child: lets go of the parent's file, and keeps what it said. */
void switch_forget_parent(struct switch_follower *follower);

/* Takes in the turns since the last call, at the cost of a system call. False if the file cannot be read. */
bool switch_catch_up(struct switch_follower *follower);

/* Whether the file that it follows is still the one in the folder. */
bool switch_is_in_place(const struct switch_follower *follower, const char *folder);

/* Writes the pauses that have begun or ended since they were last written, as far as they began by `until_ns`. */
void switch_write_news(struct switch_follower *follower, struct capture_writer *writer, int64_t until_ns);

/* The last to leave deletes the file, unless it has to tell the next process that the captures end in a pause. */
void switch_leave(struct switch_follower *follower, const char *folder);

static inline bool switch_is_paused(const struct switch_follower *follower) {
    return follower->pauses.count && !follower->pauses.items[follower->pauses.count - 1].end_ns;
}

/* Whether the run was paused at any time from `start_ns` to `end_ns`. */
static inline bool switch_was_paused(const struct switch_follower *follower, int64_t start_ns, int64_t end_ns) {
    for (size_t i = follower->pauses.count; i--;)
        if (follower->pauses.items[i].start_ns <= end_ns)
            return !follower->pauses.items[i].end_ns || start_ns < follower->pauses.items[i].end_ns;
    return follower->pauses.count && start_ns < follower->paused_until_ns;
}

#endif
