#ifndef VKLAP_LAYER_PROGRAM_SETTINGS_H
#define VKLAP_LAYER_PROGRAM_SETTINGS_H

#include "api.h"
#include "settings/settings.h"

/* Loads the settings, with those that the program gave through VK_EXT_layer_settings. */
void program_settings_load(struct settings *settings, const VkInstanceCreateInfo *info);

#endif
