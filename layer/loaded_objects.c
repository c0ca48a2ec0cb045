#include "loaded_objects.h"

#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/hash.h"
#include "run.h"

enum {
    MAX_BUILD_ID_BYTES = 32
};

struct object {
    char *path;
    char build_id[2 * MAX_BUILD_ID_BYTES + 1];
};

struct scan {
    ARRAY(struct object) objects;
};

static _Atomic uint64_t scanned; /* the writer and the count of loads that the last scan saw */
static ARRAY(uint64_t) written;  /* hashes of what was written; under the run's lock */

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
    struct scan *scan = context;
    const uint64_t state = (uint64_t)run.writer_serial << 40 | info->dlpi_adds;
    const bool is_program = !*info->dlpi_name;
    if (is_program && atomic_exchange(&scanned, state) == state)
        return 1;
    struct object object = {.path = realpath(is_program ? "/proc/self/exe" : info->dlpi_name, NULL)};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id(info, &info->dlpi_phdr[i], object.build_id);
    if (object.path && !ARRAY_PUSH(&scan->objects, object))
        free(object.path);
    return 0;
}

static bool is_new(const struct object *object) {
    const uint64_t hash = XXH3_64bits_withSeed(object->path, strlen(object->path), run.writer_serial) ^
                          XXH3_64bits(object->build_id, sizeof object->build_id);
    ARRAY_EACH (known, &written)
        if (*known == hash)
            return false;
    return ARRAY_PUSH(&written, hash);
}

void loaded_objects_write(void) {
    struct scan scan = {0};
    dl_iterate_phdr(visit, &scan);
    if (!scan.objects.count)
        return;
    pthread_mutex_lock(&run.lock);
    ARRAY_EACH (object, &scan.objects) {
        if (run.writer && is_new(object))
            capture_write_object(run.writer, &(struct capture_object){object->path, object->build_id});
        free(object->path);
    }
    pthread_mutex_unlock(&run.lock);
    ARRAY_FREE(&scan.objects);
}
