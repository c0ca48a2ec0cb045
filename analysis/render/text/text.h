/* The sections of the terminal report, which the page shows too. */
#ifndef VKLAP_RENDER_TEXT_TEXT_H
#define VKLAP_RENDER_TEXT_TEXT_H

#include "render/screen.h"

void text_heading(struct screen *screen, const char *title);
const char *text_timed_dispatches(struct screen *screen, const struct report *report); /* in the screen's pool */
void text_title(struct screen *screen, const struct report *report);
void text_score(struct screen *screen, const struct report *report);
void text_next_step(struct screen *screen, const struct report *report); /* for a run with no score */
void text_note(struct screen *screen, bool is_warning, const char *text);
void text_critical_path(struct screen *screen, const struct report_graph *graph);

/* The first `shown` findings, of which the first `in_full` have more than their titles. */
void text_findings(struct screen *screen, const struct report *report, size_t shown, size_t in_full);

/* Its parts: the heading, or why there are no findings; and what stands under one finding's title. */
void text_findings_heading(struct screen *screen, const struct report *report);
void text_finding(struct screen *screen, const struct report *report, const struct report_finding *finding);

/* Four cells: the row's share, its bar, its total and that total's error. */
void text_total_cells(struct screen_table *table, const struct report_row *row);

/* Lines for under the score, if the run was ever paused. */
void text_stretches(struct screen *screen, const struct report *report);

/* The first `top` rows of where the time went. A brief table has fewer columns. */
void text_work(struct screen *screen, const struct report *report, size_t top, bool is_brief);
void text_tasks(struct screen *screen, const struct report *report, size_t top);
void text_fallbacks(struct screen *screen, const struct report *report);
void text_devices(struct screen *screen, const struct report *report, size_t top);

/* The verdicts of the first `top` inspected kernels, if there are any. */
void text_verdicts(struct screen *screen, const struct report *report, size_t top);

/* Every row whose name fits the option `detail`, in full. The others are its parts. */
void text_detail(struct screen *screen, const struct render_input *input);
void text_fact(struct screen *screen, const char *name); /* starts a line */
void text_row_facts(struct screen *screen, const struct report_row *row);

/* Replays the timeline, which may be NULL. The result is in the screen's pool, and NULL if that failed. */
const struct text_grids *text_grids_read(struct screen *screen, struct timeline *timeline);
void text_grids(struct screen *screen, const struct text_grids *grids, const struct names_kernel *kernel);

void text_kernel_facts(struct screen *screen, const struct report *report, const struct report_row *row);
void text_kernel_code(struct screen *screen, const struct render_input *input, const struct report_row *row);

#endif
