#include "kernels/loaded_objects.h"

#include <link.h>
#include <stdio.h>

#include "core/host_log.h"
#include "kernels/module.h"

static size_t padded(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) & ~(alignment - 1);
}

static void read_build_id(const struct dl_phdr_info *info, const ElfW(Phdr) * segment, char *hex) {
    const size_t alignment = segment->p_align == 8 ? 8 : 4;
    const char *notes = (const char *)(info->dlpi_addr + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        const size_t value_at = padded(at + sizeof *note + note->n_namesz, alignment);
        at = padded(value_at + note->n_descsz, alignment);
        if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 && note->n_descsz <= MAX_BUILD_ID_BYTES)
            for (size_t i = 0; i < note->n_descsz; i++)
                snprintf(hex + 2 * i, 3, "%02x", (unsigned char)notes[value_at + i]);
    }
}

static int visit(struct dl_phdr_info *info, size_t info_bytes, void *context) {
    (void)info_bytes;
    struct device *device = context;
    const bool is_program = !*info->dlpi_name;
    if (is_program && atomic_exchange(&device->kernels->scanned_loads, info->dlpi_adds) == info->dlpi_adds)
        return 1;
    struct loaded_object object = {.path = realpath(is_program ? "/proc/self/exe" : info->dlpi_name, NULL)};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id(info, &info->dlpi_phdr[i], object.build_id);
    if (object.path)
        host_log_object(device->log, &object);
    return 0;
}

void loaded_objects_log(struct device *device) {
    dl_iterate_phdr(visit, device);
}
