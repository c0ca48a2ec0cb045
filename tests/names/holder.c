/* Holds modules in the ways that programs do. */
#include <stdint.h>

#include "module.h"

#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED_TEXT_OF(...) TEXT_OF(__VA_ARGS__)

const uint32_t blur_comp_spv_data[] = {MODULE_WORDS(1)};
const uint32_t blur_under_a_longer_name[] = {MODULE_WORDS(1)};
const uint32_t padded_spv[] = {MODULE_WORDS(2), 0, 0};
const uint32_t shader_data[] = {MODULE_WORDS(3)};

/* As `ld -b binary` leaves a file: with no size and no alignment. */
__asm__(".pushsection .rodata\n.balign 4\n.byte 0\n_binary_reduce_spv_start:\n"
        ".4byte " EXPANDED_TEXT_OF(MODULE_WORDS(4)) "\n_binary_reduce_spv_end:\n"
                                                    "_binary_scan_and_sum_spv_start:\n"
                                                    ".4byte " EXPANDED_TEXT_OF(MODULE_WORDS(5)) "\n.popsection\n");
