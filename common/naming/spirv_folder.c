#include "naming/spirv_folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/folder.h"
#include "base/hash.h"
#include "naming/choice.h"
#include "spirv/file.h"
#include "spirv/spirv.h"

enum {
    MAX_ENTRIES = 100000
};

struct named_file {
    const char *name;
    uint64_t module_hash;
    const struct named_file *next; /* with the same body */
};

struct folder_walk {
    struct spirv_folder *folder;
    ARRAY(const char *) unread;
    size_t entry_count;
};

static const struct named_file *first_with_body(const struct spirv_folder *folder, uint64_t body_hash) {
    size_t first = 0;
    map_find(&folder->bodies, body_hash, &first);
    return (const struct named_file *)first;
}

static void warn(struct spirv_folder *folder, const char *path, const char *problem) {
    if (!folder->warning)
        folder->warning = pool_format(&folder->pool, "%s names no kernel: %s.", path, problem);
}

static void take_file(struct spirv_folder *folder, const char *path) {
    size_t word_count;
    const char *problem;
    char name[NAMES_TIDY_BYTES];
    uint32_t *words = spirv_file_read(path, &word_count, &problem);
    if (!words) {
        warn(folder, path, problem);
        return;
    }
    names_tidy_spirv_path(path, name);
    const uint64_t body_hash = spirv_body_hash(words, word_count);
    const struct named_file file = {pool_text(&folder->pool, name), XXH3_64bits(words, word_count * sizeof *words),
                                    first_with_body(folder, body_hash)};
    folder->pool.failed |= !map_put(&folder->bodies, body_hash, (size_t)pool_copy(&folder->pool, &file, sizeof file));
    free(words);
}

/* Links to files are followed, and links to folders are not, since those can go round. */
static void take_folder(struct folder_walk *walk, const char *path) {
    struct pool *pool = &walk->folder->pool;
    DIR *listing = opendir(path);
    if (!listing) {
        warn(walk->folder, path, strerror(errno));
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) && ++walk->entry_count <= MAX_ENTRIES;) {
        char inner[PATH_MAX];
        struct stat status;
        const char *ending = strrchr(entry->d_name, '.');
        if (*entry->d_name == '.' || !folder_join(path, entry->d_name, inner) || lstat(inner, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            pool->failed |= !ARRAY_PUSH(&walk->unread, pool_text(pool, inner));
        else if (ending && (strcasecmp(ending, ".spv") == 0 || strcasecmp(ending, ".spirv") == 0))
            take_file(walk->folder, inner);
    }
    closedir(listing);
}

bool spirv_folder_read(struct spirv_folder *folder, const char *path) {
    struct folder_walk walk = {.folder = folder};
    char whole[PATH_MAX]; /* a file may be named after its folder, which "." would hide */
    take_folder(&walk, realpath(path, whole) ? whole : path);
    while (walk.unread.count && walk.entry_count <= MAX_ENTRIES && !folder->pool.failed)
        take_folder(&walk, walk.unread.items[--walk.unread.count]);
    ARRAY_FREE(&walk.unread);
    if (walk.entry_count > MAX_ENTRIES) {
        map_free(&folder->bodies);
        folder->warning = NULL;
        warn(folder, path, "it holds over 100,000 files and folders, so give one within it");
    }
    if (!folder->bodies.count)
        warn(folder, path, "it holds no .spv file");
    return !folder->pool.failed;
}

void spirv_folder_free(struct spirv_folder *folder) {
    map_free(&folder->bodies);
    pool_free(&folder->pool);
}

const char *spirv_folder_find(const struct spirv_folder *folder, const struct capture_kernel *kernel) {
    const char *best[2] = {"", ""}; /* of the same body, and of the same module */
    for (const struct named_file *file = kernel->body_hash ? first_with_body(folder, kernel->body_hash) : NULL; file;
         file = file->next) {
        const char **name = &best[spirv_code_hash(file->module_hash, kernel->entry_point) == kernel->code_hash];
        if (names_is_better_symbol(file->name, *name))
            *name = file->name;
    }
    return *best[1] ? best[1] : best[0];
}
