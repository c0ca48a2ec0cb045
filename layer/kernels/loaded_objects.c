#include "kernels/loaded_objects.h"

#include <link.h>

#include "core/host_log.h"
#include "kernels/module.h"

static int visit(struct dl_phdr_info *info, size_t info_bytes, void *context) {
    (void)info_bytes;
    struct device *device = context;
    const bool is_program = !*info->dlpi_name;
    if (is_program && atomic_exchange(&device->kernels->scanned_loads, info->dlpi_adds) == info->dlpi_adds)
        return 1;
    struct loaded_object object = {.path = realpath(is_program ? "/proc/self/exe" : info->dlpi_name, NULL)};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            elf_find_build_id((const char *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr), info->dlpi_phdr[i].p_memsz,
                              info->dlpi_phdr[i].p_align, object.build_id);
    if (object.path)
        host_log_object(device->log, &object);
    return 0;
}

void loaded_objects_log(struct device *device) {
    dl_iterate_phdr(visit, device);
}
