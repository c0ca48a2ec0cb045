/* The sections of the terminal report. */
#ifndef VKLAP_RENDER_TEXT_TEXT_H
#define VKLAP_RENDER_TEXT_TEXT_H

#include "render/screen.h"

void text_heading(struct screen *screen, const char *title);

/* The first `top` rows of where the time went. A brief table has fewer columns. */
void text_work(struct screen *screen, const struct report *report, size_t top, bool is_brief);
void text_tasks(struct screen *screen, const struct report *report, size_t top);
void text_fallbacks(struct screen *screen, const struct report *report);
void text_devices(struct screen *screen, const struct report *report, size_t top);

/* Every row whose name fits `pattern`, in full. */
void text_detail(struct screen *screen, const struct report *report, const char *pattern);

#endif
