/* Lists a kernel's sites in the plan, and adds to each block the code that counts them. */
#ifndef VKLAP_SPIRV_COUNT_SITES_H
#define VKLAP_SPIRV_COUNT_SITES_H

#include "spirv/count/pass.h"

void count_add_sites(struct count_pass *pass);

#endif
