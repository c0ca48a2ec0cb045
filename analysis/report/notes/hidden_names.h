/* Some frameworks pass the names that a program gives its kernels on to Vulkan only when a switch is on. */
#ifndef VKLAP_REPORT_NOTES_HIDDEN_NAMES_H
#define VKLAP_REPORT_NOTES_HIDDEN_NAMES_H

#include "report/report.h"

/* A sentence that names the switch, or NULL. `is_urgent` is set if some rows can be told apart only by their hashes. */
const char *hidden_names_advice(const struct report *report, bool *is_urgent);

/* Whether Dawn made some of the kernels, which it marks by its name for their entry points. */
bool hidden_names_show_dawn(const struct report *report);

#endif
