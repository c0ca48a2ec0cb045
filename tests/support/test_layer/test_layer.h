/* The part that every small layer of the tests has. It serves one instance and one device at a time. */
#ifndef VKLAP_SUPPORT_TEST_LAYER_H
#define VKLAP_SUPPORT_TEST_LAYER_H

#include <vulkan/vk_layer.h>

#define EXPORTED __attribute__((visibility("default")))

/* Each layer defines these two. The first is called once the device is made, and `below` finds the commands under the
 * layer. The second gives the layer's own form of a device's command, or NULL. */
void test_layer_begin(VkDevice device, PFN_vkGetDeviceProcAddr below);
PFN_vkVoidFunction test_layer_hook(const char *name);

#endif
