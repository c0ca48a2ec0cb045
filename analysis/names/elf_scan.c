#include "names/elf_scan.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <limits.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "spirv/spirv.h"

enum {
    MAX_SEGMENTS = 32,
    MAX_BUILD_ID_BYTES = 64,
    MIN_MODULE_BYTES = 64,
    MAX_UNSIZED_MODULE_BYTES = 16 << 20,
};

struct elf_file {
    int descriptor;
    Elf *elf;
};

/* The file's bytes, by the addresses that symbols give. */
struct elf_image {
    const char *bytes;
    size_t segment_count;
    GElf_Phdr segments[MAX_SEGMENTS];
};

static void close_elf(struct elf_file *file) {
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (struct elf_file){.descriptor = -1};
}

static Elf_Scn *next_section(Elf *elf, Elf_Scn *after, uint32_t type, GElf_Shdr *header) {
    for (Elf_Scn *section = after; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

static void read_build_id(Elf *elf, char text[2 * MAX_BUILD_ID_BYTES + 1]) {
    *text = '\0';
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = next_section(elf, section, SHT_NOTE, &header));) {
        Elf_Data *notes = elf_getdata(section, NULL);
        GElf_Nhdr note;
        for (size_t at = 0, name = 0, value = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &value)) > 0;) {
            const unsigned char *bytes = notes->d_buf;
            if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof ELF_NOTE_GNU ||
                memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) != 0)
                continue;
            text_from_bytes(text, bytes + value, min_of(note.n_descsz, MAX_BUILD_ID_BYTES));
            return;
        }
    }
}

static enum elf_scan_result open_elf(const char *path, const char *build_id, struct elf_file *file) {
    *file = (struct elf_file){.descriptor = -1};
    /* The path comes from a capture, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return ELF_SCAN_ABSENT;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor >= 0)
        file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    enum elf_scan_result result = ELF_SCAN_ABSENT;
    if (elf_kind(file->elf) == ELF_K_ELF) {
        char found[2 * MAX_BUILD_ID_BYTES + 1];
        read_build_id(file->elf, found);
        result = !*build_id || strcasecmp(found, build_id) == 0 ? ELF_SCAN_DONE : ELF_SCAN_CHANGED;
    }
    if (result != ELF_SCAN_DONE)
        close_elf(file);
    return result;
}

static void open_debug_file(const struct capture_object *object, struct elf_file *file) {
    if (strlen(object->build_id) < 3)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", object->build_id, object->build_id + 2);
    if (open_elf(path, object->build_id, file) == ELF_SCAN_DONE)
        return;
    snprintf(path, sizeof path, "%s.debug", object->path);
    open_elf(path, object->build_id, file);
}

static void read_image(Elf *elf, struct elf_image *image) {
    size_t file_bytes = 0;
    *image = (struct elf_image){.bytes = elf_rawfile(elf, &file_bytes)};
    GElf_Phdr segment;
    for (int i = 0; image->bytes && image->segment_count < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_offset <= file_bytes &&
            segment.p_filesz <= file_bytes - segment.p_offset)
            image->segments[image->segment_count++] = segment;
}

/* The symbol's bytes if they start like a module, else NULL. `size_bytes` is an upper bound if it has no size. */
static const char *find_module(const struct elf_image *image, const GElf_Sym *symbol, size_t *size_bytes) {
    for (const GElf_Phdr *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
        uint64_t offset = symbol->st_value - segment->p_vaddr;
        if (offset >= segment->p_filesz)
            continue;
        uint64_t room = segment->p_filesz - offset;
        uint64_t wanted = symbol->st_size ? symbol->st_size : MAX_UNSIZED_MODULE_BYTES;
        *size_bytes = wanted < room ? wanted : room;
        const char *bytes = image->bytes + segment->p_offset + offset;
        return *size_bytes >= MIN_MODULE_BYTES && memcmp(bytes, &SpvMagicNumber, sizeof(uint32_t)) == 0 ? bytes : NULL;
    }
    return NULL;
}

/* False when memory runs out. */
static bool hash_module(const char *bytes, size_t size_bytes, bool is_sized, uint64_t *body_hash) {
    void *aligned = NULL;
    if ((uintptr_t)bytes % sizeof(uint32_t) != 0) {
        aligned = malloc(size_bytes);
        if (!aligned)
            return false;
        memcpy(aligned, bytes, size_bytes);
    }
    const uint32_t *words = aligned ? aligned : (const void *)bytes;
    size_t word_count = size_bytes / sizeof *words;
    if (!is_sized)
        word_count = spirv_word_count(words, word_count);
    while (word_count > 0 && words[word_count - 1] == 0) /* padding */
        word_count--;
    *body_hash = spirv_body_hash(words, word_count);
    free(aligned);
    return true;
}

static bool scan_table(Elf *elf, uint32_t type, const struct elf_image *image, elf_scan_found *found, void *context) {
    GElf_Shdr header = {0};
    Elf_Data *table = elf_getdata(next_section(elf, NULL, type, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) > STT_OBJECT)
            continue;
        size_t size_bytes = 0;
        const char *bytes = find_module(image, &symbol, &size_bytes);
        const char *name = bytes ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        /* Linkers put the end of one embedded file at the start of the next. */
        if (!name || (symbol.st_size == 0 && fnmatch("*_end", name, 0) == 0))
            continue;
        uint64_t body_hash = 0;
        if (!hash_module(bytes, size_bytes, symbol.st_size != 0, &body_hash) ||
            (body_hash && !found(context, name, body_hash)))
            return false;
    }
    return true;
}

enum elf_scan_result elf_scan(const struct capture_object *object, elf_scan_found *found, void *context) {
    elf_version(EV_CURRENT);
    struct elf_file file, debug_file = {.descriptor = -1};
    enum elf_scan_result result = open_elf(object->path, object->build_id, &file);
    if (result != ELF_SCAN_DONE)
        return result;
    struct elf_image image;
    read_image(file.elf, &image);

    GElf_Shdr header;
    if (!next_section(file.elf, NULL, SHT_SYMTAB, &header))
        open_debug_file(object, &debug_file);
    Elf *holder = debug_file.elf ? debug_file.elf : file.elf;
    bool is_stripped = !next_section(holder, NULL, SHT_SYMTAB, &header);
    if (!scan_table(is_stripped ? file.elf : holder, is_stripped ? SHT_DYNSYM : SHT_SYMTAB, &image, found, context))
        result = ELF_SCAN_NO_MEMORY;
    close_elf(&debug_file);
    close_elf(&file);
    return result;
}
