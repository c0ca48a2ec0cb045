/* What the counting pass learns of a kernel before it changes anything. Each stage fills in more of it:
 *
 *     kernel.c   the definition of each id, and the statements of the functions that are counted
 *     types.c    the sizes of types, and where their parts lie
 *     flow.c     blocks, loops, which blocks never run, and which run equally often
 *     values.c   which results are constant, or repeat an earlier one
 *     needs.c    which parts of each result are used
 *
 * A leaf is one scalar of a value, numbered in the order of its type. Nothing here trusts the module to be valid. */
#ifndef VKLAP_SPIRV_COUNT_STUDY_KERNEL_H
#define VKLAP_SPIRV_COUNT_STUDY_KERNEL_H

#include "spirv/count/count.h"
#include "spirv/count/study/opcodes.h"
#include "spirv/rewrite/entry.h"

#define COUNT_ALL_LEAVES UINT64_MAX
#define COUNT_UNKNOWN UINT32_MAX

enum {
    COUNT_MAX_LEAVES = 64 /* a value with more is needed whole, or not at all */
};

/* What is known of one id. */
struct count_id {
    uint32_t offset; /* of its definition, or 0 */
    uint32_t type;
    union {
        struct { /* of a type; each saturates */
            uint32_t leaves, leaf_bytes;
            uint32_t size_bytes, alignment_bytes;
        };
        struct {              /* of a pointer to an invocation's own memory */
            uint32_t leaf;    /* where it points in its variable, or COUNT_UNKNOWN */
            uint32_t stores;  /* of a variable: the instructions that store to it, where one to a part is many */
            uint32_t version; /* and how many of them values.c has passed */
        };
    };
    uint32_t local;  /* the variable or parameter of such a pointer, or 0 */
    uint32_t number; /* an id whose value is the same, and the same for all such ids; or 0 */
    uint32_t same;   /* an earlier value that a compiler would use in its place, or 0 */
    uint32_t run;    /* the straight run of blocks that defines it */
    union {
        uint32_t block;        /* of a label, from 1 */
        uint32_t argument;     /* of a parameter: that of all calls, or COUNT_UNKNOWN if they differ */
        uint32_t value;        /* of a constant that is known */
        uint32_t first_member; /* of a structure, in `members` */
        uint32_t shadow;       /* of a tensor's layout: see matrices.h */
    };
    uint32_t next_parameter;     /* of a function, its first; of a parameter, the one after it; or 0 */
    bool is_constant;            /* a compiler works it out beforehand */
    bool is_evaluated, is_known; /* of a constant: we have tried to, and could */
    bool escapes;                /* of a variable: more than its function's loads and stores can reach it */
    bool is_callback;            /* of a function: the driver calls it, directly or not, so it must stay as it is */
    bool is_non_semantic;        /* of a set of extended instructions: they are only remarks */
    bool is_needed_more;         /* since needs.c last passed that on to its operands */
    uint64_t needed;             /* a bit for each leaf */
};

enum count_effect {
    COUNT_REMARK, /* debug information and the like */
    COUNT_PURE,   /* its result follows from its operands alone */
    COUNT_READS,  /* it has no effect but its result, like a load */
    COUNT_ACTS,
};

/* An instruction in a function, with what each stage would otherwise work out again. */
struct count_statement {
    struct spirv_instruction instruction;
    uint32_t result;   /* or 0 */
    uint32_t function; /* the one that holds it */
    struct spirv_word_range operands;
    enum count_effect effect;
};

struct count_member {
    uint32_t offset_bytes, leaf;
};

struct count_block {
    uint32_t first, end; /* statements */
    uint32_t leader;     /* the first block that runs exactly as often as this one */
    uint32_t loop, depth;
    bool follows; /* it can be entered only from the last block before it that can run */
};

struct count_kernel {
    struct spirv_editor *editor;
    const struct spirv_count_options *options;
    const uint32_t *words;
    uint32_t id_count;
    struct count_id *ids;      /* one for each id of the input; the first stands for every id that is out of range */
    uint32_t glsl, debug_info; /* the ids of these sets of instructions, or 0 */
    bool has_volatile;
    ARRAY(struct count_member) members;       /* of all structures */
    ARRAY(struct count_statement) statements; /* of the functions that are counted, in the module's order */
    ARRAY(struct count_block) blocks;
};

/* False after a refusal. Either way, end with count_kernel_free(). */
bool count_kernel_study(struct count_kernel *kernel, const struct spirv_entry *entry,
                        const struct spirv_count_options *options);
void count_kernel_free(struct count_kernel *kernel);

/* The value of an integer or boolean constant, specialised. 0 if it is none. */
uint32_t count_constant(const struct count_kernel *kernel, uint32_t id);
bool count_is_known(const struct count_kernel *kernel, uint32_t id);

/* The parameter that follows `previous`, which is a function or one of its parameters, or 0. */
uint32_t count_next_parameter(const struct count_kernel *kernel, uint32_t previous);

static inline bool count_allocated(const struct count_kernel *kernel, bool has_memory) {
    return spirv_editor_allocated(kernel->editor, has_memory);
}

/* A compiler removes such an instruction if its result is not used. */
static inline bool count_is_removable(const struct count_statement *statement) {
    return statement->effect == COUNT_PURE || statement->effect == COUNT_READS;
}

static inline struct count_id *count_id(const struct count_kernel *kernel, uint32_t id) {
    return &kernel->ids[id < kernel->id_count ? id : 0];
}

static inline struct spirv_instruction count_definition(const struct count_kernel *kernel, uint32_t id) {
    const uint32_t offset = count_id(kernel, id)->offset, first = offset ? kernel->words[offset] : 0;
    return (struct spirv_instruction){kernel->words + offset, offset, first >> SpvWordCountShift,
                                      first & SpvOpCodeMask};
}

static inline struct spirv_instruction count_type_of(const struct count_kernel *kernel, uint32_t value) {
    return count_definition(kernel, count_id(kernel, value)->type);
}

static inline uint32_t count_leaves_of(const struct count_kernel *kernel, uint32_t value) {
    return count_id(kernel, count_id(kernel, value)->type)->leaves;
}

/* COUNT_UNKNOWN if the value is no pointer. */
static inline uint32_t count_storage_class(const struct count_kernel *kernel, uint32_t value) {
    const struct spirv_instruction type = count_type_of(kernel, value);
    const bool is_pointer = type.opcode == SpvOpTypePointer || type.opcode == SPIRV_OP_TYPE_UNTYPED_POINTER;
    return is_pointer ? spirv_word(type, 2) : COUNT_UNKNOWN;
}

static inline uint32_t count_pointee(const struct count_kernel *kernel, uint32_t pointer) {
    return spirv_word(count_type_of(kernel, pointer), 3);
}

/* A bit for each of that many leaves. */
static inline uint64_t count_mask(uint32_t leaves) {
    return leaves < COUNT_MAX_LEAVES ? (UINT64_C(1) << leaves) - 1 : COUNT_ALL_LEAVES;
}

#endif
