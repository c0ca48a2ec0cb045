/* The code of a counter twin that is the same in every kernel. */
#ifndef VKLAP_SPIRV_COUNT_HELPERS_H
#define VKLAP_SPIRV_COUNT_HELPERS_H

#include "spirv/count/pass.h"

/* Declares the capabilities, types and variables that all the added code uses. */
void count_declare(struct count_pass *pass);

/* Returns the number of a new counter. */
uint32_t count_add_counter(struct count_pass *pass);

/* Each adds code at the cursor. The first adds a 64-bit value, and the second gives the counter's low half. */
void count_add_to(struct count_pass *pass, uint32_t counter, uint32_t amount);
uint32_t count_visits(struct count_pass *pass, uint32_t counter);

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

/* Adds the new entry point, and the helpers that were called. The plan must be complete. */
void count_add_functions(struct count_pass *pass);

#endif
