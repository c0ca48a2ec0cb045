/* The layer uses this too, and may link nothing but libc. So the few structures that it needs are read directly. */
#include "naming/elf_scan.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "spirv/spirv.h"

enum {
    MAX_SEGMENTS = 32,
    MIN_MODULE_BYTES = 64,
    MAX_UNSIZED_MODULE_BYTES = 16 << 20,
};

/* Starts zeroed. Its bytes may be anything, so all of them are reached through bytes_at(). */
struct elf_file {
    const char *bytes;
    size_t size_bytes;
    Elf64_Ehdr header;
};

/* The file's bytes, by the addresses that symbols give. */
struct elf_image {
    const char *bytes;
    size_t segment_count;
    Elf64_Phdr segments[MAX_SEGMENTS];
};

static void close_elf(struct elf_file *file) {
    if (file->bytes)
        munmap((void *)file->bytes, file->size_bytes);
    *file = (struct elf_file){0};
}

/* NULL if the file does not hold them all. */
static const char *bytes_at(const struct elf_file *file, uint64_t offset, uint64_t size_bytes) {
    return file->bytes && offset <= file->size_bytes && size_bytes <= file->size_bytes - offset ? file->bytes + offset
                                                                                                : NULL;
}

/* Copies entry `index` of the table at `offset`, which need not be aligned. */
static bool read_entry(const struct elf_file *file, uint64_t offset, uint64_t index, void *entry, size_t entry_bytes) {
    const char *bytes = bytes_at(file, offset + index * entry_bytes, entry_bytes);
    return bytes && memcpy(entry, bytes, entry_bytes);
}

/* False also for a section that the file does not hold whole. */
static bool read_section(const struct elf_file *file, uint32_t index, uint32_t type, Elf64_Shdr *section) {
    return index < file->header.e_shnum && read_entry(file, file->header.e_shoff, index, section, sizeof *section) &&
           section->sh_type == type && bytes_at(file, section->sh_offset, section->sh_size);
}

static bool find_section(const struct elf_file *file, uint32_t type, Elf64_Shdr *section) {
    for (uint32_t i = 0; i < file->header.e_shnum; i++)
        if (read_section(file, i, type, section))
            return true;
    return false;
}

void elf_find_build_id(const char *notes, size_t size_bytes, size_t alignment,
                       char text[2 * ELF_MAX_BUILD_ID_BYTES + 1]) {
    const size_t padding = alignment == 8 ? 7 : 3;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size_bytes;) {
        memcpy(&note, notes + at, sizeof note);
        const size_t name_at = at + sizeof note, value_at = (name_at + note.n_namesz + padding) & ~padding;
        at = (value_at + note.n_descsz + padding) & ~padding;
        if (value_at + note.n_descsz <= size_bytes && note.n_type == NT_GNU_BUILD_ID &&
            note.n_namesz == sizeof ELF_NOTE_GNU && memcmp(notes + name_at, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note.n_descsz <= ELF_MAX_BUILD_ID_BYTES)
            text_from_bytes(text, (const uint8_t *)notes + value_at, note.n_descsz);
    }
}

static void read_build_id(const struct elf_file *file, char text[2 * ELF_MAX_BUILD_ID_BYTES + 1]) {
    Elf64_Shdr notes;
    *text = '\0';
    for (uint32_t i = 0; !*text && i < file->header.e_shnum; i++)
        if (read_section(file, i, SHT_NOTE, &notes))
            elf_find_build_id(file->bytes + notes.sh_offset, notes.sh_size, notes.sh_addralign, text);
}

static void map_file(const char *path, struct elf_file *file) {
    /* The path may come from a capture, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    /* The path may lead to another file by now, and reading past a mapped file's end raises SIGBUS. */
    const void *bytes = fstat(descriptor, &status) == 0
                            ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                            : MAP_FAILED;
    close(descriptor);
    if (bytes != MAP_FAILED)
        *file = (struct elf_file){.bytes = bytes, .size_bytes = (size_t)status.st_size};
}

static enum elf_scan_result open_elf(const char *path, const char *build_id, struct elf_file *file) {
    static const char ours[] = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB};
    map_file(path, file);
    enum elf_scan_result result = ELF_SCAN_ABSENT;
    if (read_entry(file, 0, 0, &file->header, sizeof file->header) &&
        memcmp(file->header.e_ident, ours, sizeof ours) == 0) {
        char found[2 * ELF_MAX_BUILD_ID_BYTES + 1];
        read_build_id(file, found);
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

static void read_image(const struct elf_file *file, struct elf_image *image) {
    *image = (struct elf_image){.bytes = file->bytes};
    Elf64_Phdr segment;
    for (uint32_t i = 0; i < file->header.e_phnum && image->segment_count < MAX_SEGMENTS; i++)
        if (read_entry(file, file->header.e_phoff, i, &segment, sizeof segment) && segment.p_type == PT_LOAD &&
            bytes_at(file, segment.p_offset, segment.p_filesz))
            image->segments[image->segment_count++] = segment;
}

/* The symbol's bytes if they start like a module, else NULL. `size_bytes` is an upper bound if it has no size. */
static const char *find_module(const struct elf_image *image, const Elf64_Sym *symbol, size_t *size_bytes) {
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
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

/* NULL unless it ends within the table. */
static const char *name_of(const struct elf_file *file, const Elf64_Shdr *strings, const Elf64_Sym *symbol) {
    if (symbol->st_name >= strings->sh_size)
        return NULL;
    const char *name = file->bytes + strings->sh_offset + symbol->st_name;
    return memchr(name, '\0', strings->sh_size - symbol->st_name) ? name : NULL;
}

static bool scan_table(const struct elf_file *file, uint32_t type, const struct elf_image *image, elf_scan_found *found,
                       void *context) {
    Elf64_Shdr table, strings;
    if (!find_section(file, type, &table) || !read_section(file, table.sh_link, SHT_STRTAB, &strings))
        return true;
    Elf64_Sym symbol;
    for (uint64_t i = 0;
         i < table.sh_size / sizeof symbol && read_entry(file, table.sh_offset, i, &symbol, sizeof symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) > STT_OBJECT)
            continue;
        size_t size_bytes = 0;
        const char *bytes = find_module(image, &symbol, &size_bytes);
        const char *name = bytes ? name_of(file, &strings, &symbol) : NULL;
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
    struct elf_file file = {0}, debug_file = {0};
    enum elf_scan_result result = open_elf(object->path, object->build_id, &file);
    if (result != ELF_SCAN_DONE)
        return result;
    struct elf_image image;
    read_image(&file, &image);

    Elf64_Shdr table;
    if (!find_section(&file, SHT_SYMTAB, &table))
        open_debug_file(object, &debug_file);
    const struct elf_file *holder = debug_file.bytes ? &debug_file : &file;
    const bool is_stripped = !find_section(holder, SHT_SYMTAB, &table);
    if (!scan_table(is_stripped ? &file : holder, is_stripped ? SHT_DYNSYM : SHT_SYMTAB, &image, found, context))
        result = ELF_SCAN_NO_MEMORY;
    close_elf(&debug_file);
    close_elf(&file);
    return result;
}
