/* Where runs go when the user names no folder. */
#ifndef VKLAP_SETTINGS_RUN_FOLDER_H
#define VKLAP_SETTINGS_RUN_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* The layer's library has this soname and stays loaded. Its vkGetInstanceProcAddr, exported under the second name,
 * answers the third with a `const char *(*)(void)` that gives the absolute folder of its run, or NULL before it has
 * one. That is how libvklap joins the run, however the layer was switched on. */
#define RUN_FOLDER_LAYER_SONAME "libVkLayer_vklap_profiler.so"
#define RUN_FOLDER_LAYER_ENTRY "vklap_GetInstanceProcAddr"
#define RUN_FOLDER_QUERY "vklapGetRunFolder"

/* The folder that new runs are made in. Makes nothing. False, with errno, on failure. */
bool run_folder_parent(char path[PATH_MAX]);

/* Makes a new private folder for a run of `program` in the user's state folder. False, with errno, on failure. */
bool run_folder_new(const char *program, char path[PATH_MAX]);

/* Lets run_folder_newest() find a run that the user put elsewhere, given by its absolute path. Best effort. */
void run_folder_remember(const char *path);

/* The run that was started last. False if there is none. */
bool run_folder_newest(char path[PATH_MAX]);

#endif
