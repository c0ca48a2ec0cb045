/* Usage: spirv_mutate SEED COUNT FILE...
 * Makes COUNT small random changes to each module, and checks that every mutant that is valid stays so when it is
 * rewritten. A valid mutant is changed further, so that they drift away from what compilers write. */
#include <err.h>
#include <stdio.h>

#include "base/map.h"
#include "oracle.h"
#include "spirv/index.h"

static uint64_t random_state;

static uint32_t random_below(size_t limit) {
    random_state = map_key_number(random_state, 0);
    return (uint32_t)((random_state >> 16) % limit);
}

/* The instruction that holds a random word. */
static struct spirv_instruction any_instruction(const struct loaded_module *module) {
    size_t offset = SPIRV_HEADER_WORDS + random_below(module->word_count - SPIRV_HEADER_WORDS);
    SPIRV_EACH (instruction, module->words, SPIRV_HEADER_WORDS, module->word_count)
        if (offset < instruction.offset + instruction.count)
            return instruction;
    errx(EXIT_FAILURE, "%s is malformed", module->path);
}

/* The same operand of a similar instruction is the most likely to be valid. */
static uint32_t any_operand(const struct loaded_module *module, struct spirv_instruction target, uint32_t position) {
    switch (random_below(4)) {
    case 0:
        return random_below(module->words[3]);
    case 1:
        return 4 * random_below(70);
    default:
        for (int tries = 0; tries < 32; tries++) {
            struct spirv_instruction other = any_instruction(module);
            if (other.opcode == target.opcode && position < other.count && other.offset != target.offset)
                return other.words[position];
        }
        return target.words[position] + 1;
    }
}

static void cut(struct loaded_module *mutant, size_t offset, size_t count) {
    mutant->word_count -= count;
    memmove(mutant->words + offset, mutant->words + offset + count, (mutant->word_count - offset) * sizeof(uint32_t));
}

static void paste(struct loaded_module *mutant, size_t offset, const uint32_t *words, size_t count) {
    memmove(mutant->words + offset + count, mutant->words + offset, (mutant->word_count - offset) * sizeof *words);
    memcpy(mutant->words + offset, words, count * sizeof *words);
    mutant->word_count += count;
}

static struct loaded_module mutant_of(const struct loaded_module *parent) {
    struct loaded_module mutant = {parent->path, calloc(2 * parent->word_count, sizeof(uint32_t)), parent->word_count};
    if (!mutant.words)
        err(EXIT_FAILURE, "%s", parent->path);
    memcpy(mutant.words, parent->words, parent->word_count * sizeof(uint32_t));
    struct spirv_instruction target = any_instruction(parent), other = any_instruction(parent);
    uint32_t position = random_below(target.count);
    switch (random_below(10)) {
    case 0:
        mutant.words[1] = 0x10000 + 0x100 * random_below(7);
        break;
    case 1:
        cut(&mutant, target.offset, target.count);
        break;
    case 2:
        paste(&mutant, target.offset, target.words, target.count);
        break;
    case 3:
        cut(&mutant, target.offset, target.count);
        paste(&mutant, other.offset - (other.offset > target.offset ? target.count : 0), target.words, target.count);
        break;
    case 4: /* one more operand */
        paste(&mutant, target.offset + target.count, (uint32_t[]){random_below(parent->words[3])}, 1);
        mutant.words[target.offset] += 1U << SpvWordCountShift;
        break;
    default:
        mutant.words[target.offset + position] =
            position == 0 ? target.count << SpvWordCountShift | other.opcode : any_operand(parent, target, position);
    }
    return mutant;
}

/* Replaces the module with each valid mutant, and returns how many were valid and rewritten. */
static size_t check_mutants(struct loaded_module *module, size_t count) {
    size_t checked = 0;
    for (size_t i = 0; i < count; i++) {
        struct loaded_module mutant = mutant_of(module);
        struct spirv_clocks_options options = {"main", 8 * random_below(32), 256, i & 1, true, i & 2};
        struct spirv_clocks_result result;
        enum oracle_rules rules = oracle_judge(&mutant);
        oracle_count(&mutant, rules,
                     &(struct spirv_count_options){"main", options.push_offset_bytes, 256, .has_subgroups = i % 3,
                                                   .has_subgroup_ballot = true});
        if (oracle_rewrite(&mutant, rules, &options, &result) == SPIRV_ACCEPTED && rules != ORACLE_INVALID) {
            uint32_t *old_words = module->words;
            module->words = mutant.words;
            module->word_count = mutant.word_count;
            mutant.words = old_words;
            checked++;
        }
        free(mutant.words);
    }
    return checked;
}

int main(int argc, char **argv) {
    if (argc < 4)
        errx(EXIT_FAILURE, "usage: spirv_mutate SEED COUNT FILE...");
    random_state = strtoull(argv[1], NULL, 10);
    module_list modules = modules_load(argv + 3);
    size_t count = strtoul(argv[2], NULL, 10), made = count * modules.count, checked = 0;
    ARRAY_EACH (module, &modules)
        checked += check_mutants(module, count);
    modules_free(&modules);
    printf("%zu of %zu mutants were valid, and stayed so\n", checked, made);
    return checked > made / 20 ? EXIT_SUCCESS : EXIT_FAILURE;
}
