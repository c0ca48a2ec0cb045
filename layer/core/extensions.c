#include "core/extensions.h"

#include <string.h>

#include "core/instance.h"

bool extensions_read(const struct device *device, extension_array *offered) {
    const PFN_vkEnumerateDeviceExtensionProperties list = device->instance->vk.EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    if (list(device->physical, NULL, &count, NULL) != VK_SUCCESS)
        return true;
    if (!ARRAY_RESERVE(offered, count + 1))
        return false;
    if (list(device->physical, NULL, &count, offered->items) >= VK_SUCCESS)
        offered->count = count;
    return true;
}

bool extensions_have(const extension_array *offered, const char *name) {
    ARRAY_EACH (extension, offered)
        if (strcmp(extension->extensionName, name) == 0)
            return true;
    return false;
}
