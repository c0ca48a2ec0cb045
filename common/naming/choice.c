#include "naming/choice.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "naming/values.h"

bool names_is_better_symbol(const char *name, const char *old) {
    const size_t bytes = strlen(name), old_bytes = strlen(old);
    return old_bytes == 0 || bytes < old_bytes || (bytes == old_bytes && strcmp(name, old) < 0);
}

static bool is_own(const struct names_clue *clue, const struct capture_kernel *facts) {
    return clue->source == NAMES_SOURCE_ENTRY_POINT ||
           (clue->source == NAMES_SOURCE_FUNCTION && (facts->flags & CAPTURE_KERNEL_OWN_FUNCTION));
}

static void offer(struct names_clues *clues, const struct capture_kernel *facts, enum names_source source,
                  const char *name) {
    if (!name || !*name)
        return;
    const struct names_clue *best = clues->items;
    struct names_clue *clue = &clues->items[clues->count++];
    *clue = (struct names_clue){name, source, NAMES_CLAIM_WEAK};
    if (clue == best || is_own(clue, facts) ||
        (source == NAMES_SOURCE_MODULE_NAME && best->source == NAMES_SOURCE_SOURCE_FILE))
        clue->claim = NAMES_CLAIM_SURE;
    else if (is_own(best, facts) && source != NAMES_SOURCE_FUNCTION)
        clue->claim = NAMES_CLAIM_LIKELY;
}

bool names_list(const struct capture_kernel *facts, bool only_best, names_find_symbol *find_symbol, void *context,
                struct names_clues *clues) {
    const bool is_stock = names_is_stock(facts->entry_point);
    const bool is_own_function = facts->flags & CAPTURE_KERNEL_OWN_FUNCTION;
    const char *function = names_is_stock(facts->function_name) ? "" : facts->function_name;
    clues->count = 0;
    offer(clues, facts, NAMES_SOURCE_DEBUG_NAME, names_tidy_label(facts->debug_name, clues->scratch[0]));
    offer(clues, facts, NAMES_SOURCE_ENTRY_POINT, is_stock ? "" : facts->entry_point);
    offer(clues, facts, NAMES_SOURCE_SPIRV_FILE, facts->spirv_file);
    if (only_best && clues->count)
        return true;
    const char *symbol = facts->body_hash ? find_symbol(context, facts->body_hash) : "";
    offer(clues, facts, NAMES_SOURCE_SYMBOL, symbol);
    offer(clues, facts, NAMES_SOURCE_FUNCTION, is_own_function ? function : "");
    if (names_tidy_path(facts->source_file, clues->scratch[1]))
        offer(clues, facts, NAMES_SOURCE_SOURCE_FILE, clues->scratch[1]);
    const char *module = names_tidy_label(facts->module_name, clues->scratch[2]);
    offer(clues, facts, NAMES_SOURCE_MODULE_NAME, names_is_stock(module) ? "" : module);
    offer(clues, facts, NAMES_SOURCE_FUNCTION, is_own_function ? "" : function);
    if (is_stock && strcmp(facts->entry_point, "main") != 0)
        offer(clues, facts, NAMES_SOURCE_ENTRY_POINT, facts->entry_point);
    offer(clues, facts, NAMES_SOURCE_MODULE_NAME, names_is_stock(module) ? module : "");
    if (!clues->count) {
        names_of_hash(facts, clues->scratch[0]);
        offer(clues, facts, NAMES_SOURCE_HASH, clues->scratch[0]);
    }
    return symbol != NULL;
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

/* The value may be spelt as a report does, or be the constant's bits as a whole number. */
static bool has_constant(const struct capture_kernel *facts, uint64_t id, const char *value, size_t value_bytes) {
    char *end;
    const uint64_t bits = strtoull(value, &end, 0);
    for (uint32_t i = 0; i < facts->constant_count; i++) {
        if (facts->constants[i].id != id)
            continue;
        const struct units_text shown = values_constant(facts, i);
        return (strlen(shown.text) == value_bytes && memcmp(shown.text, value, value_bytes) == 0) ||
               (end == value + value_bytes &&
                facts->constants[i].value == (facts->constants[i].bytes == 4 ? (uint32_t)bits : bits));
    }
    return false;
}

static const char *skip_constants(const char *typed, const struct capture_kernel *facts) {
    if (strncmp(typed, " [", 2) != 0)
        return typed;
    char *end = (char *)typed + 2;
    while (*end != ']') {
        const uint64_t id = strtoull(end, &end, 10);
        const size_t bytes = strcspn(end, " ]");
        if (*end != '=' || !has_constant(facts, id, end + 1, bytes - 1))
            return typed;
        end += bytes;
    }
    return end + 1;
}

bool names_is_meant(const char *typed, const struct capture_kernel *facts, const char *base_name) {
    const char *at = strrchr(typed, '@');
    const char *digits = at ? at + 1 : typed + (strncasecmp(typed, "0x", 2) == 0 ? 2 : 0);
    if (is_its_hash(digits, at ? strcspn(digits, ".") : strlen(digits), facts))
        return true;
    return strncmp(typed, base_name, strlen(base_name)) == 0 &&
           !*skip_constants(skip_size(typed + strlen(base_name), facts), facts);
}
