/* Spells a kernel's specialisation constants and push constants by their types, whatever the locale. A float has the
 * fewest digits that tell it from its neighbours. A value of unknown type is a whole number if it is small, or else
 * hexadecimal. */
#ifndef VKLAP_NAMING_VALUES_H
#define VKLAP_NAMING_VALUES_H

#include "base/units.h"
#include "capture/format/records.h"

/* The value of the constant at this place in the kernel's list. */
struct units_text values_constant(const struct capture_kernel *kernel, uint32_t place);

/* The value that starts in this word of the push constants. */
struct units_text values_push(const struct capture_kernel *kernel, const struct capture_work *work, uint32_t place);

/* Of a set of words with one bit each, the words in which their values start. */
uint64_t values_push_starts(const struct capture_kernel *kernel, uint64_t words);

#endif
