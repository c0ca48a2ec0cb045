/* Finds the results that any compiler works out beforehand or reuses, so that a kernel counts the same whether it was
 * optimised or not. Values are followed through an invocation's own variables. A result is reused only within a run: a
 * row of blocks of which each can be entered only from the one before. */
#include "spirv/count/study/study.h"

struct numbering {
    struct count_kernel *kernel;
    struct map values; /* the latest id for each computation */
    uint32_t run;
    uint32_t effects; /* counts what may change memory */
    uint32_t calls;   /* and what may change a variable that escapes */
};

static void follow_chain(const struct count_kernel *kernel, const struct count_statement *statement) {
    const struct spirv_instruction chain = statement->instruction;
    const struct count_id *base = count_id(kernel, spirv_word(chain, 3));
    struct count_id *pointer = count_id(kernel, statement->result);
    if (!base->local)
        return;
    pointer->local = base->local;
    pointer->leaf = base->leaf;
    struct count_part part = {.place.type = count_pointee(kernel, chain.words[3])};
    for (uint32_t i = 4; i < chain.count && pointer->leaf != COUNT_UNKNOWN; i++) {
        part = count_part_of(kernel, part.place, count_constant(kernel, chain.words[i]));
        const bool is_fixed = part.place.type && count_definition(kernel, chain.words[i]).opcode == SpvOpConstant;
        pointer->leaf = is_fixed ? pointer->leaf + part.leaf : COUNT_UNKNOWN;
    }
}

static void note_arguments(const struct count_kernel *kernel, struct spirv_instruction call) {
    uint32_t parameter = spirv_word(call, 3);
    for (uint32_t i = 4; i < call.count && (parameter = count_next_parameter(kernel, parameter)); i++) {
        uint32_t *argument = &count_id(kernel, parameter)->argument;
        *argument = *argument == 0 || *argument == call.words[i] ? call.words[i] : COUNT_UNKNOWN;
    }
}

static void note_local(const struct count_kernel *kernel, uint32_t id, bool is_initialised) {
    const uint32_t storage_class = count_storage_class(kernel, id);
    struct count_id *variable = count_id(kernel, id);
    if (storage_class != SpvStorageClassFunction && storage_class != SpvStorageClassPrivate)
        return;
    variable->local = id;
    variable->stores = is_initialised;
    variable->escapes = storage_class == SpvStorageClassPrivate;
}

static void find_locals(const struct count_kernel *kernel) {
    ARRAY_EACH (variable, &kernel->editor->index.variables)
        note_local(kernel, *variable, true);
    ARRAY_EACH (statement, &kernel->statements) {
        const struct spirv_instruction instruction = statement->instruction;
        struct spirv_word_range escaping = statement->operands;
        if (instruction.opcode == SpvOpVariable || instruction.opcode == SpvOpFunctionParameter) {
            note_local(kernel, statement->result, instruction.count != 4);
        } else if (spirv_is_access_chain(instruction)) {
            follow_chain(kernel, statement);
            continue;
        } else if (instruction.opcode == SpvOpStore) {
            const uint32_t pointer = spirv_word(instruction, escaping.first++),
                           local = count_id(kernel, pointer)->local;
            if (local)
                count_id(kernel, local)->stores += local == pointer ? 1 : 2;
        } else if (instruction.opcode == SpvOpLoad || statement->effect == COUNT_REMARK) {
            continue;
        } else if (instruction.opcode == SpvOpFunctionCall) {
            note_arguments(kernel, instruction);
        }
        for (uint32_t i = escaping.first; i < escaping.end; i++)
            count_id(kernel, count_id(kernel, instruction.words[i])->local)->escapes = true;
    }
}

static uint32_t number_of(const struct count_kernel *kernel, uint32_t id) {
    const uint32_t number = count_id(kernel, id)->number;
    return number ? number : id;
}

static void remember(struct numbering *numbering, uint64_t key, uint32_t id) {
    count_allocated(numbering->kernel, map_put(&numbering->values, key, id));
}

/* Gives the id the number of an earlier value with the same key, if there is one. */
static void look_up(struct numbering *numbering, uint64_t key, uint32_t id, bool serves_any_run) {
    struct count_id *value = count_id(numbering->kernel, id);
    size_t found = 0;
    if (map_find(&numbering->values, key, &found)) {
        const struct count_id *earlier = count_id(numbering->kernel, (uint32_t)found);
        value->number = number_of(numbering->kernel, (uint32_t)found);
        value->is_constant = earlier->is_constant;
        value->same = serves_any_run || earlier->run == numbering->run ? (uint32_t)found : 0;
    }
    if (!value->same)
        remember(numbering, key, id);
}

/* Names what a pointer holds now. */
static uint64_t contents_key(const struct numbering *numbering, uint32_t pointer) {
    const struct count_kernel *kernel = numbering->kernel;
    const uint64_t key = map_key_number(SpvOpLoad, number_of(kernel, pointer));
    const uint32_t local = count_id(kernel, pointer)->local, storage_class = count_storage_class(kernel, pointer);
    const struct count_id *variable = count_id(kernel, local);
    if (storage_class == SpvStorageClassInput || storage_class == SpvStorageClassPushConstant ||
        storage_class == SpvStorageClassUniformConstant)
        return key;
    if (!local)
        return map_key_number(key, (uint64_t)numbering->run << 32 | numbering->effects);
    const uint64_t run = variable->escapes || variable->stores > 1 ? numbering->run : 0;
    return map_key_number(map_key_number(key, variable->version),
                          run << 32 | (variable->escapes ? numbering->calls : 0));
}

static void number_pure(struct numbering *numbering, const struct count_statement *statement) {
    const struct count_kernel *kernel = numbering->kernel;
    const struct spirv_instruction instruction = statement->instruction;
    uint64_t key = map_key_number(instruction.words[0], instruction.words[1]);
    bool is_constant = true;
    for (uint32_t i = 3; i < instruction.count; i++) {
        const bool is_value = i >= statement->operands.first && i < statement->operands.end;
        key = map_key_number(key, is_value ? number_of(kernel, instruction.words[i]) : instruction.words[i]);
        is_constant = is_constant && (!is_value || count_id(kernel, instruction.words[i])->is_constant);
    }
    count_id(kernel, statement->result)->is_constant = is_constant;
    look_up(numbering, key, statement->result, false);
}

static void number_statement(struct numbering *numbering, const struct count_statement *statement) {
    const struct count_kernel *kernel = numbering->kernel;
    const struct spirv_instruction instruction = statement->instruction;
    const uint32_t opcode = instruction.opcode, pointer = spirv_word(instruction, statement->operands.first);
    const uint32_t local = count_id(kernel, pointer)->local;
    count_id(kernel, statement->result)->run = numbering->run;
    if (opcode == SpvOpLoad) {
        const bool is_volatile = kernel->has_volatile || spirv_word(instruction, 4) & SpvMemoryAccessVolatileMask;
        if (local || !is_volatile)
            look_up(numbering, map_key_number(contents_key(numbering, pointer), instruction.words[1]),
                    statement->result, local != 0);
    } else if (opcode == SpvOpStore && local) {
        const uint32_t value = spirv_word(instruction, 2);
        count_id(kernel, local)->version++;
        remember(numbering, map_key_number(contents_key(numbering, pointer), count_id(kernel, value)->type), value);
    } else if (statement->effect == COUNT_PURE) {
        number_pure(numbering, statement);
    } else if (statement->effect == COUNT_ACTS && (opcode < SpvOpPhi || opcode > SpvOpSwitch)) {
        numbering->effects++;
        numbering->calls += opcode != SpvOpStore;
    }
}

void count_number_values(struct count_kernel *kernel) {
    struct numbering numbering = {.kernel = kernel};
    map_reserve(&numbering.values, kernel->statements.count / 2);
    find_locals(kernel);
    ARRAY_EACH (block, &kernel->blocks) {
        if (kernel->statements.items[block->first].instruction.opcode == SpvOpNop)
            continue; /* it is dead */
        numbering.run += !block->follows;
        for (uint32_t i = block->first; i < block->end; i++)
            number_statement(&numbering, &kernel->statements.items[i]);
    }
    map_free(&numbering.values);
}
