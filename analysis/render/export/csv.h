/* What the two CSV tables share. */
#ifndef VKLAP_RENDER_EXPORT_CSV_H
#define VKLAP_RENDER_EXPORT_CSV_H

#include "render/render.h"

/* Writes a program's own bytes as one quoted field that a spreadsheet takes for text, then a comma. */
void csv_write_text(FILE *out, const char *bytes);

/* One row for each dispatch, copy and session. */
render_function csv_write_dispatches;

#endif
