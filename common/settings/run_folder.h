/* Where runs go when the user names no folder, and how a run shows that it is running.
 *
 * `vklap run` claims its folder, and each writer locks its current part. Both hold folder_lock() while they take those
 * locks, and `vklap clean` holds it alone, so a run that it finds ended stays so until it has done. */
#ifndef VKLAP_SETTINGS_RUN_FOLDER_H
#define VKLAP_SETTINGS_RUN_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* The layer's library has this soname and stays loaded. Its vkGetInstanceProcAddr, exported under the second name,
 * answers the third with a `const char *(*)(bool insists)` that gives the absolute folder of its run, or NULL before
 * that has begun. That is how libvklap joins the run, however the layer was switched on. To insist begins a run that
 * only waits for GPU work. */
#define RUN_FOLDER_LAYER_SONAME "libVkLayer_vklap_profiler.so"
#define RUN_FOLDER_LAYER_ENTRY "vklap_GetInstanceProcAddr"
#define RUN_FOLDER_QUERY "vklapGetRunFolder"

/* `vklap run` sets this variable. It loads the layer, and has each process captured even if it does no GPU work. */
#define RUN_FOLDER_RUN_VARIABLE "VKLAP_RUN"

/* The folder that new runs are made in. Makes nothing. False, with errno, on failure. */
bool run_folder_parent(char path[PATH_MAX]);

/* The path for a new run of `program` in that folder. Makes nothing. False, with errno, on failure. */
bool run_folder_choose(const char *program, char path[PATH_MAX]);

/* Makes the folder if need be, and claims it until this process ends. False, with errno, on failure: EBUSY if another
 * process has claimed it. */
bool run_folder_claim(const char *path);

/* Whether another has claimed the folder that this descriptor has open. */
bool run_folder_is_claimed(int folder);

/* Lets run_folder_newest() find a run that the user put elsewhere, given by its absolute path. Best effort. */
void run_folder_remember(const char *path);

/* While this process lives, `vklap start` and `vklap stop` also find a run that is no longer the one remembered last,
 * by a link in the state folder. NULL takes the link away. Best effort. */
void run_folder_announce(const char *path);

/* The run that was remembered last, if its folder is still there. */
bool run_folder_recall(char path[PATH_MAX]);
void run_folder_forget(void);

/* The run that was started last. False if there is none. */
bool run_folder_newest(char path[PATH_MAX]);

#endif
