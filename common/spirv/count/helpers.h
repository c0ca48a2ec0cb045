/* The functions of a counter twin that are the same in every kernel. */
#ifndef VKLAP_SPIRV_COUNT_HELPERS_H
#define VKLAP_SPIRV_COUNT_HELPERS_H

#include "spirv/count/pass.h"

enum {
    COUNT_WORD_BYTES = 4
};

/* Each adds code at the cursor. An offset is a value in the twin, in bytes from the start of the slot. */
uint32_t count_load_word(struct count_pass *pass, uint32_t offset);
void count_store_word(struct count_pass *pass, uint32_t offset, uint32_t value);
uint32_t count_hash(struct count_pass *pass, uint32_t value);
/* A loop that is never unrolled, for our own functions. Its body lies between the two calls. */
struct count_loop {
    uint32_t index, next, header, onward, done;
};

struct count_loop count_loop_begin(struct count_pass *pass, uint32_t first, uint32_t end);
void count_loop_end(struct count_pass *pass, const struct count_loop *loop, uint32_t step);

uint32_t count_call(struct count_pass *pass, enum count_helper helper, const uint32_t *arguments, size_t count);
#define COUNT_CALL(pass, helper, ...) count_call(pass, helper, SPIRV_OPERANDS(__VA_ARGS__))

/* The arguments of COUNT_HELPER_TOUCH_BOX, which marks the sectors of planes of rows. A team shares the work. */
enum count_box {
    COUNT_BOX_SKETCH,
    COUNT_BOX_START,
    COUNT_BOX_SALT,
    COUNT_BOX_PLANES,
    COUNT_BOX_PLANE_STRIDE,
    COUNT_BOX_ROWS,
    COUNT_BOX_ROW_STRIDE,
    COUNT_BOX_ROW_BYTES,
    COUNT_BOX_ITEM_STRIDE, /* matters only where it skips sectors */
    COUNT_BOX_MEMBER,      /* this invocation's number in the team */
    COUNT_BOX_TEAM_SIZE,
    COUNT_BOX_COUNT
};

/* Adds those that were called, and the one that flushes a counter. The plan must be complete. */
void count_define_helpers(struct count_pass *pass);

#endif
