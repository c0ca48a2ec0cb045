/* Finds a kernel's blocks and loops. Blocks that run equally often share one counter, and those that a specialisation
 * rules out get none, which makes a twin smaller and faster. */
#include "spirv/count/study/study.h"

enum {
    MAX_VISITS_PER_BLOCK = 64 /* bounds the work on constructs that nest very deeply */
};

/* The lowest and the highest of some blocks. It is empty while the lowest is higher. */
struct block_span {
    uint32_t lowest, highest;
};

struct block_edges {
    struct block_span sources, targets;
    uint32_t merge; /* the block that its construct ends at, or 0 */
    bool is_loop, is_dead;
    uint32_t outer; /* of a loop's header: the header of the loop around it, from 1 */
};

struct flow {
    struct count_kernel *kernel;
    struct block_edges *edges;
    size_t visits_left;
    bool drops_dead;  /* it follows only the branches that can be taken */
    bool is_mistaken; /* it took a block for dead, and then found a way there */
};

static void widen(struct block_span *span, uint32_t block) {
    span->lowest = block < span->lowest ? block : span->lowest;
    span->highest = block > span->highest ? block : span->highest;
}

/* COUNT_UNKNOWN if it is no label. */
static uint32_t block_of(const struct flow *flow, uint32_t label) {
    const bool is_label = count_definition(flow->kernel, label).opcode == SpvOpLabel;
    return is_label ? count_id(flow->kernel, label)->block - 1 : COUNT_UNKNOWN;
}

static void add_edge(struct flow *flow, uint32_t source, uint32_t label) {
    const uint32_t target = block_of(flow, label);
    widen(&flow->edges[source].targets, target);
    if (target == COUNT_UNKNOWN)
        return;
    widen(&flow->edges[target].sources, source);
    flow->is_mistaken |= flow->edges[target].is_dead;
}

static void add_cases(struct flow *flow, uint32_t block, struct spirv_instruction choice) {
    const uint32_t selector = spirv_word(choice, 1);
    const uint32_t case_words = spirv_word(count_type_of(flow->kernel, selector), 2) > 32 ? 3 : 2;
    const bool is_fixed = flow->drops_dead && spirv_word(count_type_of(flow->kernel, selector), 2) == 32 &&
                          count_is_known(flow->kernel, selector);
    uint32_t taken = spirv_word(choice, 2);
    for (uint32_t i = 2 + case_words; i < choice.count; i += case_words) {
        if (!is_fixed)
            add_edge(flow, block, choice.words[i]);
        else if (choice.words[i - 1] == count_constant(flow->kernel, selector))
            taken = choice.words[i];
    }
    add_edge(flow, block, taken);
}

static void add_edges(struct flow *flow, uint32_t block, struct spirv_instruction instruction) {
    const uint32_t first = spirv_word(instruction, 1);
    if (instruction.opcode == SpvOpLoopMerge || instruction.opcode == SpvOpSelectionMerge) {
        flow->edges[block].merge = block_of(flow, first);
        flow->edges[block].is_loop = instruction.opcode == SpvOpLoopMerge;
    }
    switch (flow->edges[block].is_dead ? SpvOpNop : instruction.opcode) {
    case SpvOpBranch:
        add_edge(flow, block, first);
        break;
    case SpvOpBranchConditional:
        if (!flow->drops_dead || !count_is_known(flow->kernel, first) || count_constant(flow->kernel, first))
            add_edge(flow, block, spirv_word(instruction, 2));
        if (!flow->drops_dead || !count_constant(flow->kernel, first))
            add_edge(flow, block, spirv_word(instruction, 3));
        break;
    case SpvOpSwitch:
        add_cases(flow, block, instruction);
        break;
    case SpvOpReturn:
    case SpvOpReturnValue:
        widen(&flow->edges[block].targets, COUNT_UNKNOWN);
        break;
    default:
        break;
    }
}

/* Joins the two if the only way into the blocks between them is from `first`, and the only way out is to `last`. */
static void join_if_paired(struct flow *flow, uint32_t first, uint32_t last) {
    struct count_block *blocks = flow->kernel->blocks.items;
    if (last <= first || last == COUNT_UNKNOWN || last - first > flow->visits_left ||
        flow->edges[last].sources.lowest == COUNT_UNKNOWN)
        return;
    flow->visits_left -= last - first - 1;
    for (uint32_t i = first; i < last; i++) {
        const struct block_span targets = flow->edges[i].targets, sources = flow->edges[i + 1].sources;
        if (targets.lowest <= first || targets.highest > last || sources.lowest < first || sources.highest >= last)
            return;
    }
    blocks[last].leader = blocks[first].leader;
}

/* A loop holds the blocks from its header up to its merge, as compilers lay them out. */
static void find_loops(struct flow *flow) {
    struct count_block *blocks = flow->kernel->blocks.items;
    uint32_t header = 0, loop_count = 0; /* the innermost open one, from 1 */
    for (uint32_t i = 0; i < flow->kernel->blocks.count; i++) {
        while (header && flow->edges[header - 1].merge <= i)
            header = flow->edges[header - 1].outer;
        if (header) {
            blocks[i].loop = blocks[header - 1].loop;
            blocks[i].depth = blocks[header - 1].depth;
        }
        if (flow->edges[i].is_loop) {
            flow->edges[i].outer = header;
            header = i + 1;
            blocks[i].loop = ++loop_count;
            blocks[i].depth++;
        }
    }
}

static bool ends_block(uint32_t opcode) {
    return opcode >= SpvOpBranch && opcode <= SpvOpUnreachable;
}

static void list_blocks(struct count_kernel *kernel) {
    for (uint32_t i = 0; i < kernel->statements.count; i++) {
        const struct count_statement *statement = &kernel->statements.items[i];
        const uint32_t count = (uint32_t)kernel->blocks.count;
        if (statement->instruction.opcode == SpvOpLabel &&
            count_allocated(kernel, ARRAY_PUSH(&kernel->blocks, (struct count_block){i, i + 1, .leader = count})))
            count_id(kernel, statement->result)->block = count + 1;
        else if (ends_block(statement->instruction.opcode) && count > 0)
            kernel->blocks.items[count - 1].end = i + 1;
    }
}

/* A block is dead if no earlier one leads to it, which holds for the order that compilers give them. */
static void find_edges(struct flow *flow) {
    const struct count_kernel *kernel = flow->kernel;
    const struct count_block *blocks = kernel->blocks.items;
    const struct count_statement *statements = kernel->statements.items;
    for (uint32_t i = 0; i < kernel->blocks.count; i++)
        flow->edges[i] = (struct block_edges){.sources.lowest = COUNT_UNKNOWN, .targets.lowest = COUNT_UNKNOWN};
    for (uint32_t i = 0; i < kernel->blocks.count; i++) {
        flow->edges[i].is_dead = flow->drops_dead && i > 0 && flow->edges[i].sources.lowest == COUNT_UNKNOWN &&
                                 statements[blocks[i].first].function == statements[blocks[i - 1].first].function;
        for (uint32_t statement = blocks[i].first; statement < blocks[i].end; statement++)
            if (statements[statement].instruction.opcode >= SpvOpLoopMerge)
                add_edges(flow, i, statements[statement].instruction);
    }
}

/* Later stages see nothing in it but its source lines, which may last into the next block. */
static void empty_block(struct count_kernel *kernel, const struct count_block *block) {
    for (struct count_statement *statement = kernel->statements.items + block->first;
         statement < kernel->statements.items + block->end; statement++) {
        if (statement->effect == COUNT_REMARK)
            continue;
        statement->instruction.opcode = SpvOpNop;
        statement->effect = COUNT_REMARK;
        statement->result = statement->operands.end = 0;
    }
}

void count_find_blocks(struct count_kernel *kernel) {
    list_blocks(kernel);
    const uint32_t count = (uint32_t)kernel->blocks.count;
    struct count_block *blocks = kernel->blocks.items;
    struct flow flow = {kernel, calloc(count + 1, sizeof *flow.edges), (size_t)count * MAX_VISITS_PER_BLOCK,
                        .drops_dead = true};
    if (!count_allocated(kernel, flow.edges != NULL))
        return;
    find_edges(&flow);
    if (flow.is_mistaken) {
        flow.drops_dead = false;
        find_edges(&flow);
    }
    for (uint32_t i = 1, last = 0; i < count; i++) {
        if (flow.edges[i].is_dead) {
            empty_block(kernel, &blocks[i]);
            continue;
        }
        blocks[i].follows = flow.edges[i].sources.lowest == last && flow.edges[i].sources.highest == last;
        join_if_paired(&flow, last, i);
        if (flow.edges[i].is_loop)
            join_if_paired(&flow, last, flow.edges[i].merge);
        if (!flow.edges[last].is_loop)
            join_if_paired(&flow, last, flow.edges[last].merge);
        last = i;
    }
    find_loops(&flow);
    free(flow.edges);
}
