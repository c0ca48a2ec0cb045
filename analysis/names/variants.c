#include "names/variants.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "naming/tidy.h"
#include "naming/values.h"

enum {
    MAX_SHOWN_CONSTANTS = 4,
};

/* The ids of the constants that a family's names show, rising. */
struct shown {
    uint32_t ids[MAX_SHOWN_CONSTANTS];
    uint32_t count;
};

static const struct capture_constant *find_constant(const struct names_kernel *kernel, uint32_t id) {
    for (uint32_t i = 0; i < kernel->facts.constant_count; i++)
        if (kernel->facts.constants[i].id == id)
            return &kernel->facts.constants[i];
    return NULL;
}

static bool agree_on(const struct names_kernel *a, const struct names_kernel *b, uint32_t id) {
    const struct capture_constant *left = find_constant(a, id), *right = find_constant(b, id);
    return left && right ? left->value == right->value : left == right;
}

/* Keeps the lowest ids. */
static void show(struct shown *shown, uint32_t id) {
    uint32_t at = 0;
    while (at < shown->count && shown->ids[at] < id)
        at++;
    if (at == MAX_SHOWN_CONSTANTS || (at < shown->count && shown->ids[at] == id))
        return;
    if (shown->count < MAX_SHOWN_CONSTANTS)
        shown->count++;
    memmove(&shown->ids[at + 1], &shown->ids[at], (shown->count - at - 1) * sizeof *shown->ids);
    shown->ids[at] = id;
}

static void show_differences(struct shown *shown, const struct names_kernel *kernel, const struct names_kernel *other) {
    for (uint32_t i = 0; i < kernel->facts.constant_count; i++)
        if (!agree_on(kernel, other, kernel->facts.constants[i].id))
            show(shown, kernel->facts.constants[i].id);
}

static void print_name(FILE *stream, const struct names_kernel *kernel, const struct shown *shown) {
    fputs(kernel->base_name, stream);
    const uint32_t *size = kernel->facts.workgroup;
    if (kernel->source == NAMES_SOURCE_HASH && size[0] != 0)
        fprintf(stream, " (%" PRIu32 "x%" PRIu32 "x%" PRIu32 ")", size[0], size[1], size[2]);
    bool is_open = false;
    for (uint32_t i = 0; i < shown->count; i++) {
        const struct capture_constant *constant = find_constant(kernel, shown->ids[i]);
        if (!constant)
            continue;
        fprintf(stream, "%s%" PRIu32 "=%s", is_open ? " " : " [", constant->id,
                values_constant(&kernel->facts, (uint32_t)(constant - kernel->facts.constants)).text);
        is_open = true;
    }
    if (is_open)
        fputc(']', stream);
}

static void replace_name(struct names_kernel *kernel, const char *name) {
    free((char *)kernel->name);
    kernel->name = name;
}

static bool add_constants(struct names_kernel **family, size_t count) {
    struct shown shown = {0};
    for (size_t i = 1; i < count; i++) {
        show_differences(&shown, family[0], family[i]);
        show_differences(&shown, family[i], family[0]);
    }
    for (size_t i = 0; i < count; i++) {
        char *name = NULL;
        size_t bytes = 0;
        FILE *stream = open_memstream(&name, &bytes);
        if (!stream)
            return false;
        print_name(stream, family[i], &shown);
        bool ok = fclose(stream) == 0 && name;
        replace_name(family[i], name);
        if (!ok)
            return false;
    }
    return true;
}

/* One kernel under two debug names, which the user's file then made equal, differs in nothing but its number. */
static bool add_hashes(struct names_kernel **namesakes, size_t count) {
    for (size_t i = 0, repeats = 0; i < count; i++) {
        namesakes[i]->shows_hash = count > 1 || namesakes[i]->needs_hash;
        if (!namesakes[i]->shows_hash)
            continue;
        uint32_t hash = names_short_hash(namesakes[i]->facts.hash);
        repeats = i > 0 && hash == names_short_hash(namesakes[i - 1]->facts.hash) ? repeats + 1 : 0;
        char *name = NULL;
        if (asprintf(&name, "%s @%08" PRIx32 "%s%.0zu", namesakes[i]->name, hash, repeats ? "." : "", repeats) < 0)
            return false;
        replace_name(namesakes[i], name);
    }
    return true;
}

static const char *text_of(const struct names_kernel *kernel, bool is_base) {
    return is_base ? kernel->base_name : kernel->name;
}

static int compare_kernels(const void *left, const void *right, void *context) {
    const struct names_kernel *a = *(struct names_kernel *const *)left, *b = *(struct names_kernel *const *)right;
    const bool *by_base = context;
    int order = strcmp(text_of(a, *by_base), text_of(b, *by_base));
    if (order == 0)
        order = SMALLER_FIRST(a->facts.hash, b->facts.hash);
    return order ? order : strcmp(a->facts.debug_name, b->facts.debug_name);
}

/* Tells apart each set of kernels that share a base name, or else a whole name. */
static bool rename_equals(struct names_kernel **kernels, size_t count, bool by_base) {
    qsort_r(kernels, count, sizeof(struct names_kernel *), compare_kernels, &by_base);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(text_of(kernels[end], by_base), text_of(kernels[first], by_base)) == 0)
            end++;
        if (!(by_base ? add_constants : add_hashes)(kernels + first, end - first))
            return false;
    }
    return true;
}

bool variants_name_all(struct names_kernel **kernels, size_t count) {
    return count == 0 || (rename_equals(kernels, count, true) && rename_equals(kernels, count, false));
}
