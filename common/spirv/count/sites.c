#include "spirv/count/sites.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "spirv/count/counters.h"
#include "spirv/count/helpers.h"
#include "spirv/count/matrices.h"
#include "spirv/count/study/work.h"

enum {
    MAX_ACCESS_PIECES = 16,
    MAX_CPU_ACCESSES = 64,                   /* beyond these, a twin for a CPU is lean */
    MAX_PIECE_VISITS = 4 * COUNT_MAX_LEAVES, /* bounds the walk through a type that holds itself */
    MAX_SITES_BACK = 16,                     /* in the search for a line that a block comes back to */
};

struct site_finder {
    struct count_pass *pass;
    uint32_t *counters; /* from 1, by the block that leads */
    uint32_t function, file, line;
    /* Of the block at hand. */
    const struct count_block *block;
    uint32_t counter;
    size_t first_site;
    ARRAY(struct count_access) accesses;
    uint32_t logged[2 + COUNT_MAX_PIECES], piece_count; /* the arguments for the open trace */
};

/* The needed leaves of an access, joined where they lie side by side. */
struct piece_list {
    struct {
        uint32_t offset_bytes, bytes;
    } items[COUNT_MAX_LEAVES];
    uint32_t count, bytes;
    uint64_t needed; /* from the next leaf on */
    uint32_t visits;
};

static void list_pieces(const struct count_kernel *kernel, struct count_place place, uint32_t offset_bytes,
                        struct piece_list *list) {
    const struct count_id *type = count_id(kernel, place.type);
    if (type->leaves > 1) {
        struct count_part part = {0};
        for (uint32_t i = 0; list->visits++ < MAX_PIECE_VISITS && (part = count_part_of(kernel, place, i)).place.type &&
                             part.leaf < type->leaves;
             i++)
            list_pieces(kernel, part.place, offset_bytes + part.offset_bytes, list);
        return;
    }
    if (list->needed & 1 && type->leaves == 1 && type->leaf_bytes <= sizeof(uint64_t) &&
        list->count < COUNT_MAX_LEAVES) {
        if (list->count == 0 ||
            list->items[list->count - 1].offset_bytes + list->items[list->count - 1].bytes != offset_bytes)
            list->items[list->count++] = (__typeof__(*list->items)){offset_bytes, 0};
        list->items[list->count - 1].bytes += type->leaf_bytes;
        list->bytes += type->leaf_bytes;
    }
    list->needed >>= type->leaves;
}

static void close_trace(struct site_finder *finder) {
    struct count_pass *pass = finder->pass;
    struct spirv_count_plan *plan = pass->plan;
    const struct count_trace trace = {(uint32_t)plan->pieces.count - finder->piece_count, finder->piece_count,
                                      finder->block->depth > 0 ||
                                          finder->function != pass->entry.functions.items[0].id};
    if (trace.piece_count > 0 && plan->traces.count < COUNT_MAX_TRACES &&
        count_allocated(&pass->kernel, ARRAY_PUSH(&plan->traces, trace))) {
        finder->logged[0] = count_u32(pass, (uint32_t)plan->traces.count);
        finder->logged[1] = count_visits(pass, finder->counter);
        count_call(pass, COUNT_HELPER_LOG + trace.piece_count - 1, finder->logged, 2 + trace.piece_count);
    }
    finder->piece_count = 0;
}

static uint32_t salted(struct count_pass *pass, uint32_t value, const struct count_address *address, uint32_t scale) {
    return address->salt ? count_multiply_add(pass, address->salt, count_u32(pass, scale), value) : value;
}

static void log_piece(struct site_finder *finder, struct count_piece piece, uint32_t address) {
    if (!finder->pass->is_lean &&
        count_allocated(&finder->pass->kernel, ARRAY_PUSH(&finder->pass->plan->pieces, piece)))
        finder->logged[2 + finder->piece_count++] = address;
}

static void touch_byte(struct count_pass *pass, uint32_t sketch, const struct count_address *address, uint32_t start,
                       uint32_t offset_bytes) {
    const uint32_t byte = offset_bytes ? count_op_with(pass, SpvOpIAdd, start, offset_bytes) : start;
    const uint32_t sector = salted(pass, count_op_with(pass, SpvOpUDiv, byte, CAPTURE_SECTOR_BYTES), address, 1);
    COUNT_CALL(pass, COUNT_HELPER_TOUCH, count_u32(pass, count_sketch_offset(sketch)), sector);
}

static void add_pieces(struct site_finder *finder, uint32_t site, uint32_t sketch, const struct count_address *address,
                       const struct piece_list *pieces) {
    struct count_pass *pass = finder->pass;
    const uint32_t bits = address->varying_bits | CAPTURE_SECTOR_BYTES, alignment_bytes = bits & -bits;
    if (finder->piece_count + pieces->count > COUNT_MAX_PIECES)
        close_trace(finder);
    for (uint32_t i = 0; i < pieces->count; i++) {
        const uint32_t offset_bytes = address->offset_bytes + pieces->items[i].offset_bytes,
                       bytes = pieces->items[i].bytes;
        const uint32_t start = offset_bytes ? count_op_with(pass, SpvOpIAdd, address->low, offset_bytes) : address->low;
        log_piece(finder, (struct count_piece){site, bytes}, salted(pass, start, address, CAPTURE_SECTOR_BYTES));
        for (uint32_t done = 0; sketch && done < bytes; done += CAPTURE_SECTOR_BYTES)
            touch_byte(pass, sketch, address, start, done);
        /* Its end may lie in one more sector. */
        if (sketch && bytes && offset_bytes % alignment_bytes + (bytes - 1) % CAPTURE_SECTOR_BYTES >= alignment_bytes)
            touch_byte(pass, sketch, address, start, bytes - 1);
    }
}

/* How texels lie in memory is the driver's secret, so only atomics have steps. */
static void add_texel(struct site_finder *finder, const struct count_access *access, uint32_t sketch,
                      const struct count_address *address) {
    struct count_pass *pass = finder->pass;
    const uint32_t texel = salted(pass, address->low, address, CAPTURE_SECTOR_BYTES);
    if (sketch)
        COUNT_CALL(pass, COUNT_HELPER_TOUCH, count_u32(pass, count_sketch_offset(sketch)), texel);
    if (access->kind != CAPTURE_SITE_ATOMIC)
        return;
    if (finder->piece_count == COUNT_MAX_PIECES)
        close_trace(finder);
    log_piece(finder, (struct count_piece){access->site, 1}, texel);
}

static void add_access(struct site_finder *finder, const struct count_access *access) {
    struct count_pass *pass = finder->pass;
    const struct count_kernel *kernel = &pass->kernel;
    if (spirv_is_matrix_type(count_definition(kernel, access->type).opcode)) {
        count_matrix_access(pass, access);
        return;
    }
    struct count_site *site = &pass->plan->sites.items[access->site];
    const uint32_t sketch = pass->plan->resources.items[site->resource - 1].sketch;
    const uint32_t texel_bytes = access->is_image ? count_texel_bytes(kernel, access->pointer) : 0;
    const struct count_id *type = count_id(kernel, access->type);
    struct count_address address;
    site->is_unsketched = !count_locate(pass, access, &address) || type->leaves > COUNT_MAX_LEAVES;
    struct piece_list pieces;
    pieces.count = pieces.bytes = pieces.visits = 0;
    pieces.needed = access->needed;
    address.place.type = access->type;
    list_pieces(kernel, address.place, 0, &pieces);
    site->bytes = texel_bytes ? texel_bytes : type->leaves > COUNT_MAX_LEAVES ? type->leaf_bytes : pieces.bytes;
    site->is_unsketched |= pieces.count > MAX_ACCESS_PIECES;
    if (!site->is_unsketched && access->is_image)
        add_texel(finder, access, sketch, &address);
    else if (!site->is_unsketched)
        add_pieces(finder, access->site, sketch, &address, &pieces);
}

/* NULL if memory runs out. */
static struct count_site *add_site(struct site_finder *finder, enum capture_site_kind kind, uint32_t offset) {
    struct spirv_count_plan *plan = finder->pass->plan;
    const struct count_site site = {
        kind, offset, finder->file, finder->line, finder->block->loop, .depth = finder->block->depth};
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items
    const bool is_added = count_allocated(&finder->pass->kernel, ARRAY_PUSH(&plan->sites, site));
    return is_added ? &plan->sites.items[plan->sites.count - 1] : NULL;
}

static struct count_site *code_site(struct site_finder *finder, uint32_t offset) {
    struct spirv_count_plan *plan = finder->pass->plan;
    if (!finder->line && plan->sites.count > finder->first_site && !plan->sites.items[finder->first_site].line)
        return &plan->sites.items[finder->first_site];
    for (size_t i = plan->sites.count; i > finder->first_site && plan->sites.count - i < MAX_SITES_BACK; i--) {
        struct count_site *site = &plan->sites.items[i - 1];
        if (site->kind == CAPTURE_SITE_CODE && site->line == finder->line && site->file == finder->file)
            return site;
    }
    return add_site(finder, CAPTURE_SITE_CODE, offset);
}

/* A line lasts past the end of its block, since older compilers do not repeat it. */
static void note_line(struct site_finder *finder, struct spirv_instruction instruction) {
    const struct count_kernel *kernel = &finder->pass->kernel;
    const bool is_debug = instruction.opcode == SpvOpExtInst && spirv_word(instruction, 3) == kernel->debug_info;
    const uint32_t extended = is_debug ? spirv_word(instruction, 4) : 0;
    uint32_t string = 0;
    if (instruction.opcode == SpvOpLine) {
        string = spirv_word(instruction, 1);
        finder->line = spirv_word(instruction, 2);
    } else if (extended == NonSemanticShaderDebugInfo100DebugLine) {
        string = spirv_word(count_definition(kernel, spirv_word(instruction, 5)), 5);
        finder->line = count_constant(kernel, spirv_word(instruction, 6));
    } else if (instruction.opcode == SpvOpNoLine || extended == NonSemanticShaderDebugInfo100DebugNoLine) {
        finder->line = 0;
    } else {
        return;
    }
    finder->file = finder->line ? count_file_of(finder->pass, string) : 0;
}

static void list_work(struct site_finder *finder, const struct count_statement *statement) {
    struct count_pass *pass = finder->pass;
    struct count_site *site = code_site(finder, statement->instruction.offset);
    if (!site)
        return;
    const struct count_arithmetic arithmetic = count_arithmetic_of(&pass->kernel, statement);
    site->instructions++;
    site->operations[arithmetic.team][arithmetic.kind] += arithmetic.operations;
    struct count_access accesses[2];
    for (uint32_t i = 0, count = count_accesses_of(&pass->kernel, statement, accesses); i < count; i++) {
        const uint32_t resource = count_resource_of(pass, &accesses[i]);
        accesses[i].site = (uint32_t)pass->plan->sites.count;
        if (resource && (site = add_site(finder, accesses[i].kind, statement->instruction.offset))) {
            site->resource = resource;
            count_allocated(&pass->kernel, ARRAY_PUSH(&finder->accesses, accesses[i]));
        }
    }
}

static bool is_product(uint32_t opcode) {
    return opcode == SpvOpFMul || opcode == SpvOpFDiv || (opcode >= SpvOpVectorTimesScalar && opcode <= SpvOpDot) ||
           opcode == SpvOpFunctionCall;
}

/* Lists the block's sites, and returns where its code goes. Our calls branch, and a driver may not fuse a product with
 * a sum that lies beyond a branch, which would change the result. So they go after all of the block's arithmetic, or
 * before it if the accesses come first, since the sum may be in the next block. */
static uint32_t list_sites(struct site_finder *finder) {
    const struct count_kernel *kernel = &finder->pass->kernel;
    uint32_t first_product = 0, end = 0;
    for (uint32_t i = finder->block->first; i < finder->block->end; i++) {
        const struct count_statement *statement = &kernel->statements.items[i];
        const uint32_t opcode = statement->instruction.opcode;
        note_line(finder, statement->instruction);
        if (count_does_work(kernel, statement))
            list_work(finder, statement);
        if (!first_product && is_product(opcode))
            first_product = statement->instruction.offset;
        if (!end && (opcode == SpvOpLoopMerge || opcode == SpvOpSelectionMerge || i + 1 == finder->block->end))
            end = statement->instruction.offset;
    }
    const uint32_t last_access =
        finder->accesses.count ? finder->accesses.items[finder->accesses.count - 1].instruction.offset : 0;
    return last_access && last_access < first_product ? last_access : end;
}

static void add_block(struct site_finder *finder) {
    struct count_pass *pass = finder->pass;
    finder->first_site = pass->plan->sites.count;
    finder->accesses.count = 0;
    spirv_editor_seek(&pass->editor, list_sites(finder));
    if (pass->plan->sites.count == finder->first_site)
        return;
    uint32_t *counter = &finder->counters[finder->block->leader];
    if (!*counter) {
        *counter = count_add_counter(pass) + 1;
        count_add_to(pass, *counter - 1, count_call(pass, COUNT_HELPER_VISIT, NULL, 0));
    }
    finder->counter = *counter - 1;
    for (size_t i = finder->first_site; i < pass->plan->sites.count; i++)
        pass->plan->sites.items[i].counter = finder->counter;
    ARRAY_EACH (access, &finder->accesses)
        add_access(finder, access);
    close_trace(finder);
}

/* A CPU's compiler makes a loop over lanes of each atomic, store and subgroup operation that we add, and its time grows
 * with the square of those loops or worse. Most of them are the log's. */
static bool is_too_large_for_cpu(const struct count_kernel *kernel) {
    uint32_t total = 0;
    ARRAY_EACH (statement, &kernel->statements) {
        struct count_access accesses[2];
        for (uint32_t i = count_does_work(kernel, statement) ? count_accesses_of(kernel, statement, accesses) : 0;
             i-- > 0;)
            total += count_is_counted(kernel, &accesses[i]);
    }
    return total > MAX_CPU_ACCESSES;
}

void count_add_sites(struct count_pass *pass) {
    const struct count_kernel *kernel = &pass->kernel;
    pass->is_lean = kernel->options->is_cpu && is_too_large_for_cpu(kernel);
    struct site_finder finder = {pass, .counters = calloc(kernel->blocks.count + 1, sizeof *finder.counters)};
    if (!count_allocated(kernel, finder.counters != NULL))
        return;
    ARRAY_EACH (block, &kernel->blocks) {
        if (finder.function != kernel->statements.items[block->first].function)
            finder.file = finder.line = 0;
        finder.function = kernel->statements.items[block->first].function;
        finder.block = block;
        if (!pass->editor.refusal)
            add_block(&finder);
    }
    free(finder.counters);
    ARRAY_FREE(&finder.accesses);
}
