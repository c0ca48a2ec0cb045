/* Inside mode's part in recording: runs a kernel's twin in place of the original, and tells it where to write. The
 * program's own state is as it left it whenever anything but a twin runs. */
#ifndef VKLAP_LAYER_RECORD_INSIDE_H
#define VKLAP_LAYER_RECORD_INSIDE_H

#include "record/recorder.h"

/* Binds the current kernel's twin, or its original, unless that is bound already. */
void inside_bind(struct recorder *recorder, bool twin);

/* Before a dispatch's work is added. Returns the address of its slot, or 0 if stamps must time it. */
VkDeviceAddress inside_take_slot(struct recorder *recorder, struct work *work, const uint32_t base[3]);

/* Around a dispatch of a kernel that has a twin. With no `slot`, the original runs, and needs nothing after. */
void inside_before_dispatch(struct recorder *recorder, VkDeviceAddress slot);
void inside_after_dispatch(struct recorder *recorder);

/* Around a dispatch of the bound kernel's counter twin. */
void inside_borrow(struct recorder *recorder, const struct twin *twin, VkDeviceAddress slot);
void inside_give_back(struct recorder *recorder, const struct twin *twin);

/* Notes a push of the program's that reaches the bytes where the slot's address goes. */
void inside_note_push(struct recorder *recorder, const struct push_constants_info *push);

#endif
