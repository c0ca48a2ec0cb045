/* What the loader asks of an implicit layer before any instance exists.
 *
 * The loader adds our manifest's VK_EXT_layer_settings to the list of instance extensions. Before 1.3.272 it then
 * refuses that name in vkCreateInstance, which fails each program that enables all that is listed, such as vulkaninfo.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "loader/tables.h"

#define SETTINGS_EXTENSION "VK_EXT_layer_settings"

static bool loader_accepts_settings(void) {
    void *loader = dlopen("libvulkan.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const PFN_vkEnumerateInstanceVersion get_version =
        loader ? (PFN_vkEnumerateInstanceVersion)dlsym(loader, "vkEnumerateInstanceVersion") : NULL;
    uint32_t version = 0;
    if (get_version)
        get_version(&version);
    if (loader)
        dlclose(loader);
    dlerror(); /* the program must not find our error */
    return version >= VK_MAKE_API_VERSION(0, 1, 3, 272);
}

static VkResult give_all_but_settings(const VkExtensionProperties *all, uint32_t all_count, uint32_t *count,
                                      VkExtensionProperties *properties) {
    uint32_t given = 0;
    for (uint32_t i = 0; i < all_count; i++) {
        if (strcmp(all[i].extensionName, SETTINGS_EXTENSION) == 0)
            continue;
        if (properties && given == *count)
            return VK_INCOMPLETE;
        if (properties)
            properties[given] = all[i];
        given++;
    }
    *count = given;
    return VK_SUCCESS;
}

EXPORT VkResult vklap_EnumerateInstanceExtensionProperties(const VkEnumerateInstanceExtensionPropertiesChain *chain,
                                                           const char *layer, uint32_t *count,
                                                           VkExtensionProperties *properties);

VkResult vklap_EnumerateInstanceExtensionProperties(const VkEnumerateInstanceExtensionPropertiesChain *chain,
                                                    const char *layer, uint32_t *count,
                                                    VkExtensionProperties *properties) {
    if (loader_accepts_settings())
        return chain->pfnNextLayer(chain->pNextLink, layer, count, properties);
    /* Each call below scans the drivers anew, so one with room to spare is better than asking for the count first. */
    VkExtensionProperties *all = NULL;
    uint32_t all_count = 0;
    VkResult result = VK_INCOMPLETE;
    for (uint32_t room = 64; result == VK_INCOMPLETE; room *= 2) {
        free(all);
        all = calloc(room, sizeof *all);
        all_count = room;
        result = all ? chain->pfnNextLayer(chain->pNextLink, layer, &all_count, all) : VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (result == VK_SUCCESS)
        result = give_all_but_settings(all, all_count, count, properties);
    free(all);
    return result;
}
