/* The switch: a small file in a run's folder that says whether the run is paused, and when it was last turned.
 * docs/capture-format.md has its bytes and its locks. Processes of the run use it through follower.h. */
#ifndef VKLAP_SETTINGS_SWITCH_SWITCH_H
#define VKLAP_SETTINGS_SWITCH_SWITCH_H

#include "capture/format/records.h"

#define SWITCH_FILE_NAME "vklap.switch"
#define SWITCH_MAGIC UINT64_C(0x3148435457534b56) /* "VKSWTCH1" */

enum {
    SWITCH_KEPT_PAUSES = 4096
};

/* A ring of pauses follows it, each a struct capture_pause. Turn 2n + 1 begins pause n, and turn 2n + 2 ends it. */
struct switch_head {
    uint64_t magic;
    uint32_t turns; /* odd while the run is paused; 0 if it never was */
    uint32_t unused;
};

struct switch_state {
    bool is_live;                /* a process of the run, or its `vklap run`, has not ended */
    bool is_paused;              /* and so it is live */
    struct capture_pause latest; /* zeros for none */
};

/* All zeros if the folder has no switch that we can read. */
struct switch_state switch_read(const char *folder);

/* Pauses the run or lets it record, and gives 0. Or else an errno value: EALREADY if it is so already, EPERM if the run
 * is another user's, ESRCH if it has ended, and ENOENT if the folder has no switch. */
int switch_turn(const char *folder, bool pauses);

/* False if the file is no switch, or is damaged. */
bool switch_read_turns(int descriptor, uint32_t *turns);

/* ---- For follower.c ---- */

/* Opens the switch for writing, and keeps all other writers out until switch_unlock(). -1, with errno, on failure. */
int switch_lock(const char *folder, bool creates);
bool switch_lock_again(int descriptor); /* does not wait */
void switch_unlock(int descriptor);

/* Keeps the run live for as long as the file stays open or mapped. */
void switch_hold(int descriptor);
bool switch_is_held_by_another(int descriptor);

/* The pause that is `age` before the latest, as it stood after `turns`. Zeros if it is not kept. */
struct capture_pause switch_read_pause(int descriptor, uint32_t turns, uint32_t age);

/* Fills the file anew, with only this pause, or with zeros none. False, with errno, on failure. */
bool switch_reset(int descriptor, struct capture_pause latest);

#endif
