#include "naming/choice.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool names_is_better_symbol(const char *name, const char *old) {
    const size_t bytes = strlen(name), old_bytes = strlen(old);
    return old_bytes == 0 || bytes < old_bytes || (bytes == old_bytes && strcmp(name, old) < 0);
}

const char *names_choose(const struct capture_kernel *facts, names_find_symbol *find_symbol, void *context,
                         enum names_source *source, char scratch[NAMES_TIDY_BYTES]) {
    *source = NAMES_SOURCE_DEBUG_NAME;
    if (*facts->debug_name)
        return facts->debug_name;
    *source = NAMES_SOURCE_ENTRY_POINT;
    if (*facts->entry_point && strcmp(facts->entry_point, "main") != 0)
        return facts->entry_point;
    *source = NAMES_SOURCE_SYMBOL;
    const char *symbol = facts->body_hash ? find_symbol(context, facts->body_hash) : "";
    if (!symbol || *symbol)
        return symbol;
    *source = NAMES_SOURCE_SOURCE_FILE;
    if (names_tidy_path(facts->source_file, scratch))
        return scratch;
    *source = NAMES_SOURCE_MODULE_NAME;
    if (*facts->module_name)
        return facts->module_name;
    *source = NAMES_SOURCE_FUNCTION;
    if (*facts->function_name)
        return facts->function_name;
    *source = NAMES_SOURCE_HASH;
    names_of_hash(facts, scratch);
    return scratch;
}

static bool is_its_hash(const char *typed, size_t digits, const struct capture_kernel *facts) {
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, facts->hash);
    return (digits == 8 || digits == 16) && strncasecmp(typed, hash, digits) == 0;
}

/* Each of these steps over one part of a variant's name if it is true of the kernel, or else stays where it is. */

static const char *skip_size(const char *typed, const struct capture_kernel *facts) {
    char size[48];
    const int bytes = snprintf(size, sizeof size, " (%" PRIu32 "x%" PRIu32 "x%" PRIu32 ")", facts->workgroup[0],
                               facts->workgroup[1], facts->workgroup[2]);
    return strncmp(typed, size, (size_t)bytes) == 0 ? typed + bytes : typed;
}

static bool has_constant(const struct capture_kernel *facts, uint64_t id, uint64_t value) {
    for (uint32_t i = 0; i < facts->constant_count; i++)
        if (facts->constants[i].id == id)
            return facts->constants[i].value == (facts->constants[i].bytes == 4 ? (uint32_t)value : value);
    return false;
}

static const char *skip_constants(const char *typed, const struct capture_kernel *facts) {
    if (strncmp(typed, " [", 2) != 0)
        return typed;
    char *end = (char *)typed + 2;
    while (*end != ']') {
        const uint64_t id = strtoull(end, &end, 10);
        if (*end != '=' || !has_constant(facts, id, strtoull(end + 1, &end, 0)))
            return typed;
    }
    return end + 1;
}

bool names_is_meant(const char *typed, const struct capture_kernel *facts, const char *base_name) {
    const char *digits = typed + (strncasecmp(typed, "0x", 2) == 0 ? 2 : *typed == '@');
    if (is_its_hash(digits, strlen(digits), facts))
        return true;
    if (strncmp(typed, base_name, strlen(base_name)) != 0)
        return false;
    const char *rest = skip_constants(skip_size(typed + strlen(base_name), facts), facts);
    return !*rest || (strncmp(rest, " @", 2) == 0 && is_its_hash(rest + 2, strlen(rest + 2), facts));
}
