/* The driver's face to the loader, and what all its files share. */
#include "mock.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

void mock_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("mock driver: invalid use: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *mock_allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    REQUIRE(memory, "out of memory");
    return memory;
}

void *chain_find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return (void *)link;
}

VkResult enumerate(const void *items, uint32_t available, size_t item_bytes, uint32_t *count, void *out) {
    if (!out || *count > available)
        *count = available;
    if (out)
        memcpy(out, items, *count * item_bytes);
    return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

/* With a device, only what its version and extensions offer. */
static PFN_vkVoidFunction entry_find(const struct entry *entry, VkDevice device, const char *name) {
    while (entry->name && strcmp(entry->name, name) != 0)
        entry++;
    if (device && (entry->minor_version > device->minor_version || (entry->extension & ~device->extensions)))
        return NULL;
    return entry->function;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name) {
    static const struct entry *const tables[] = {
        device_entries, resource_entries, command_buffer_entries, command_entries, query_entries,   sync_entries,
        submit_entries, echo_entries,     kernel_entries,         push_entries,    compiler_entries};
    PFN_vkVoidFunction found = strcmp(name, "vkGetDeviceProcAddr") ? NULL : (PFN_vkVoidFunction)device_function;
    if (device && echo_find(name, &found))
        return found;
    for (size_t i = 0; !found && i < COUNT_OF(tables); i++)
        found = entry_find(tables[i], device, name);
    return found;
}

EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vkVoidFunction found = entry_find(instance_entries, NULL, name);
    return found ? found : device_function(NULL, name);
}

EXPORT PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
    return strstr(name, "vkGetPhysicalDevice") == name ? entry_find(instance_entries, NULL, name) : NULL;
}

EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    if (*version > 5)
        *version = 5;
    return VK_SUCCESS;
}
