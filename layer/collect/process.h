/* The life of the process's capture: it opens with the first instance, follows a fork, and closes at exit.
 *
 * Outside `vklap run` it stays in memory until the first submission, so a process with no GPU work leaves nothing. */
#ifndef VKLAP_LAYER_COLLECT_PROCESS_H
#define VKLAP_LAYER_COLLECT_PROCESS_H

#include "core/api.h"

/* An instance begins or ends. False if there is nowhere to capture to. */
bool process_enter(const VkInstanceCreateInfo *info);
void process_leave(void);

/* A device is being made. In a forked child its instance may be the parent's, and the child then needs a capture. */
void process_adopt_instance(void);

/* Answers RUN_FOLDER_QUERY. */
const char *process_folder(bool insists);

#endif
