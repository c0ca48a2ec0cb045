#include "diff/figures.h"

#include <math.h>

#define LEAST_CHANGE 0.02 /* sectors are sampled, and footprints estimated */

const struct diff_figure_name diff_figure_names[DIFF_FIGURE_COUNT] = {
#define X(name, key, words, unit) {key, words, unit},
    DIFF_FIGURES(X)
#undef X
};

static double per_request(double steps, double requests) {
    return steps > 0 && requests > 0 ? steps / requests : NAN;
}

static double compiled(uint32_t figure) {
    return figure == CAPTURE_UNKNOWN_FIGURE ? NAN : (double)figure;
}

struct diff_figures diff_figures_of(const struct report_inspection *inspection,
                                    const struct capture_compiler *compiler) {
    struct diff_figures figures = {.is_counted = inspection};
    double *values = figures.values;
    for (int i = 0; i < DIFF_FIGURE_COUNT; i++)
        values[i] = NAN;
    if (compiler) {
        values[DIFF_FIGURE_REGISTERS] = compiled(compiler->registers);
        values[DIFF_FIGURE_SPILL] = compiled(compiler->spill_bytes);
        values[DIFF_FIGURE_SHARED] = compiled(compiler->shared_bytes);
    }
    if (!inspection)
        return figures;
    const struct report_tally *tally = &inspection->tally;
    figures.limiter = report_limiter_key(inspection->limiter);
    values[DIFF_FIGURE_EFFICIENCY] = inspection->efficiency;
    values[DIFF_FIGURE_FLOPS] = tally->flops;
    values[DIFF_FIGURE_INSTRUCTIONS] = tally->instructions;
    values[DIFF_FIGURE_LANE_EFFICIENCY] = inspection->lane_efficiency;
    values[DIFF_FIGURE_LOADED] = tally->loaded_bytes;
    values[DIFF_FIGURE_STORED] = tally->stored_bytes;
    values[DIFF_FIGURE_FOOTPRINT] = inspection->footprint_bytes > 0 ? inspection->footprint_bytes : NAN;
    values[DIFF_FIGURE_SECTORS] = per_request(tally->sectors, tally->requests);
    values[DIFF_FIGURE_ACCESS_EFFICIENCY] = inspection->access_efficiency;
    values[DIFF_FIGURE_SHARED_TRAFFIC] = tally->shared_bytes;
    values[DIFF_FIGURE_BANK_TURNS] = per_request(tally->bank_turns, tally->shared_requests);
    values[DIFF_FIGURE_ATOMICS] = tally->atomics;
    values[DIFF_FIGURE_MEETING] = per_request(tally->atomic_turns, tally->atomic_requests);
    return figures;
}

bool diff_figure_changed(enum diff_figure figure, const struct diff_figures *old, const struct diff_figures *new) {
    const double from = old->values[figure], to = new->values[figure];
    return fabs(to - from) > (figure >= DIFF_FIGURE_REGISTERS ? 0 : LEAST_CHANGE * fmax(from, to));
}
