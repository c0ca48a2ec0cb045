#include "core/chain.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LINK_BYTES = 1024, /* four times the largest structure that Vulkan lets a program chain to a device or submission */
    PAGE_BYTES = 4096, /* the smallest that a page can be */
};

size_t chain_copy_bytes(const void *chain) {
    size_t bytes = 0;
    for (const VkBaseInStructure *link = chain; link; link = link->pNext)
        bytes += LINK_BYTES;
    return bytes;
}

/* Sends bytes through a pipe, so that memory which is not there gives an error and no fault. The bare system call keeps
 * a program's own sanitizer from taking this for an overflow. */
static bool copy_if_readable(const int pipe_ends[2], const char *from, char *to, size_t bytes) {
    return syscall(SYS_write, pipe_ends[1], from, bytes) == (long)bytes &&
           read(pipe_ends[0], to, bytes) == (ssize_t)bytes;
}

/* A link does not say how long it is, so we copy more than any link can hold. If that runs into a page that cannot be
 * read, the link ended before it. */
bool chain_copy(const void *chain, void *room) {
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    char *copy = room;
    const VkBaseInStructure *link = chain;
    for (; link; link = link->pNext, copy += LINK_BYTES) {
        const size_t left_in_page = PAGE_BYTES - (uintptr_t)link % PAGE_BYTES;
        const size_t sure = left_in_page < LINK_BYTES ? left_in_page : LINK_BYTES;
        if (!copy_if_readable(pipe_ends, (const char *)link, copy, sure))
            break;
        copy_if_readable(pipe_ends, (const char *)link + sure, copy + sure, LINK_BYTES - sure);
        ((VkBaseOutStructure *)copy)->pNext = link->pNext ? (VkBaseOutStructure *)(copy + LINK_BYTES) : NULL;
    }
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    return !link;
}

bool chain_own(const void **chain, void **room) {
    if (*room || !*chain)
        return true;
    void *copy = malloc(chain_copy_bytes(*chain));
    if (!copy || !chain_copy(*chain, copy)) {
        free(copy);
        return false;
    }
    *chain = *room = copy;
    return true;
}

const char **chain_add_names(const char *const *names, uint32_t *count, const char *const *extra, size_t extra_count) {
    const char **all = calloc(*count + extra_count + 1, sizeof *all);
    if (!all)
        return NULL;
    for (uint32_t i = 0; i < *count; i++)
        all[i] = names[i];
    for (size_t e = 0; e < extra_count; e++) {
        bool listed = false;
        for (uint32_t i = 0; i < *count; i++)
            listed |= strcmp(all[i], extra[e]) == 0;
        if (!listed)
            all[(*count)++] = extra[e];
    }
    return all;
}
