/* An inspected kernel as the terminal and the page both show it: its verdict, and its counts beside its code.
 *
 * Code comes only from the run's attachments. A run may be someone else's, so no file that a module names is read.
 * All strings are in the pool, and may hold any bytes: see render/safe.h. */
#ifndef VKLAP_RENDER_CODE_CODE_H
#define VKLAP_RENDER_CODE_CODE_H

#include "render/render.h"

/* ---- verdict.c ---- */

struct code_verdict {
    const char *standing; /* a phrase: how near its limit, and the limiter */
    const char *evidence, *advice;
    bool has_fix; /* the advice is something to change */
};

/* The rows that may have an inspection: the shapes if the report is grouped so, and else the kernels. */
const report_rows *code_judged_rows(const struct report *report);

/* Its registers and the like, in a phrase; "" if none is known. It takes NULL. */
const char *code_compiler_words(const struct report_compiler *compiler, struct pool *pool);

/* For a row that has an inspection. */
struct code_verdict code_verdict(const struct report *report, const struct report_row *row, struct pool *pool);

/* A fault in full: where it is, what it costs, the evidence, and the ways to fix it. */
const char *code_fault_words(const struct report_fault *fault, struct pool *pool);

/* ---- cells.c ---- */

/* The figures that are shown of any part of a kernel, for one call. */
enum code_cell {
    CODE_INSTRUCTIONS,
    CODE_LANES,
    CODE_FLOPS,
    CODE_LOADED,
    CODE_STORED,
    CODE_SECTORS,
    CODE_SHARED,
    CODE_BANK_TURNS,
    CODE_ATOMICS,
    CODE_MEETING,
    CODE_CELL_COUNT,
};

extern const char *const code_cell_headings[CODE_CELL_COUNT];
extern const char code_cells_caption[];

/* "" for a figure that the part has none of. */
void code_cells(const struct report_tally *part, const struct report_tally *whole, struct pool *pool,
                const char *cells[CODE_CELL_COUNT]);

/* ---- module.c ---- */

/* On failure NULL, and `*problem` is a sentence for the user. */
const uint32_t *code_read_module(const struct report *report, const struct names_kernel *kernel, struct pool *pool,
                                 size_t *word_count, const char **problem);

/* The driver's assembly, or NULL. */
const char *code_read_assembly(const struct report *report, const struct report_row *row, struct pool *pool);

/* Takes a line off the text, without its end, and with spaces for tabs. NULL when there are no more. */
const char *code_next_line(const char **text, struct pool *pool);

/* ---- listing.c ---- */

struct code_row {
    enum code_role {
        CODE_LINE,
        CODE_FILE, /* the text is the name of the file that the next lines are from */
        CODE_GAP,  /* the text says how many lines are left out */
    } role;
    uint32_t line;   /* in the source, or 0 */
    uint32_t faults; /* 1 << kind for each */
    const char *text;
    const struct report_tally *tally; /* or NULL */
};

struct code_listing {
    const char *title;
    REPORT_LIST(struct code_row) rows;
};

struct code_view {
    /* Those that it has of: resources, source lines, loops, and the disassembly. */
    struct code_listing listings[4];
    size_t listing_count;
    bool has_code;      /* source text or a disassembly */
    const char *remark; /* a sentence on what is missing, or "" */
};

/* For a row that has an inspection. A listing of over `most_rows` keeps only the surroundings of its busiest rows. */
struct code_view code_view(const struct render_input *input, const struct report_row *row, size_t most_rows,
                           struct pool *pool);

/* The faults' keys, with commas between them. */
const char *code_fault_keys(uint32_t faults, struct pool *pool);

#endif
