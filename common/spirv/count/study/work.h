/* What one instruction adds to a site of code. */
#ifndef VKLAP_SPIRV_COUNT_STUDY_WORK_H
#define VKLAP_SPIRV_COUNT_STUDY_WORK_H

#include "spirv/count/slot/plan.h"
#include "spirv/count/study/kernel.h"

/* False for what a compiler removes, works out beforehand, or turns into a choice of registers. */
bool count_does_work(const struct count_kernel *kernel, const struct count_statement *statement);

struct count_arithmetic {
    enum capture_arithmetic kind;
    enum count_team team;
    uint32_t operations;
};

struct count_arithmetic count_arithmetic_of(const struct count_kernel *kernel, const struct count_statement *statement);

#endif
