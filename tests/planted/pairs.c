#include "pairs.h"

#include "atomic_contention_faulty.comp.h"
#include "atomic_contention_fixed.comp.h"
#include "bank_conflicts_faulty.comp.h"
#include "bank_conflicts_fixed.comp.h"
#include "divergence_faulty.comp.h"
#include "divergence_fixed.comp.h"
#include "low_occupancy_faulty.comp.h"
#include "low_occupancy_fixed.comp.h"
#include "register_spill_faulty.comp.h"
#include "register_spill_fixed.comp.h"
#include "repeated_loads_faulty.comp.h"
#include "repeated_loads_fixed.comp.h"
#include "scattered_access_faulty.comp.h"
#include "scattered_access_fixed.comp.h"
#include "small_grid_faulty.comp.h"
#include "small_grid_fixed.comp.h"

static uint32_t elements(const struct job *job) {
    return job->side * job->side;
}

static float source_value(uint32_t index) {
    const uint32_t mixed = index * 2654435761U;
    return (float)((mixed ^ mixed >> 15) * 2246822519U >> 28);
}

static struct grid scale_grid(const struct job *job) {
    return (struct grid){job->is_fixed ? elements(job) / 2048 : (job->side + 511) / 512, 1};
}

static float scaled(const struct job *job, uint32_t index) {
    (void)job;
    return source_value(index) * 3 + 1;
}

static struct grid cascade_grid(const struct job *job) {
    return (struct grid){elements(job) / (128 * 4 * 128), 1};
}

static float cascaded(const struct job *job, uint32_t index) {
    const uint32_t signals = elements(job) / 128;
    float states[8] = {0}, value = 0;
    for (uint32_t at = index % signals; at <= index; at += signals) {
        value = source_value(at);
        for (uint32_t stage = 0; stage < job->setting; stage++)
            value = states[stage] = states[stage] / 2 + value;
    }
    return value;
}

static struct grid echo_grid(const struct job *job) {
    return (struct grid){elements(job) / 2048, 1};
}

static float echoed(const struct job *job, uint32_t index) {
    return source_value(index) + (index % 2048 >= 2 * job->setting ? source_value(index - 2 * job->setting) : 0);
}

static struct grid transpose_grid(const struct job *job) {
    return (struct grid){job->side / 32, job->side / 32};
}

static float transposed(const struct job *job, uint32_t index) {
    return source_value(index % job->side * job->side + index / job->side);
}

static struct grid polynomial_grid(const struct job *job) {
    const uint32_t groups = elements(job) / 32 / 256;
    return job->is_fixed ? (struct grid){groups, 1} : (struct grid){32, groups};
}

static float evaluated(const struct job *job, uint32_t index) {
    const uint32_t polynomials = elements(job) / 32, point = index / polynomials;
    float value = 0;
    for (uint32_t k = 0; k < 32; k++)
        value = value * (float)point / 32 + source_value(k * polynomials + index % polynomials);
    return value;
}

static struct grid grid_of_4096s(const struct job *job) {
    return (struct grid){elements(job) / 4096, 1};
}

static float summed(const struct job *job, uint32_t index) {
    float sums[8] = {0}, value = 0;
    for (uint32_t at = index - index % 32; at <= index; at++) {
        value = source_value(at);
        for (uint32_t pass = 0; pass < job->setting; pass++)
            value = sums[pass] += value;
    }
    return value;
}

static struct grid histogram_grid(const struct job *job) {
    return (struct grid){elements(job) / (16 * 4 * 256), 1};
}

void pair_histogram(const struct job *job, uint32_t bins[PAIR_BINS]) {
    uint32_t counts[16] = {0};
    for (uint32_t i = 0; i < elements(job); i++)
        counts[(uint32_t)source_value(i)]++;
    for (uint32_t value = 0; value < 16; value++)
        bins[value > 12 ? value - 12 : 0] += counts[value] * job->calls;
}

/* Only the first quarter of the square is used. */
static float iterated(const struct job *job, uint32_t index) {
    const uint32_t item = index / 4, items = elements(job) / 16;
    const bool is_hard = job->is_fixed ? item < items / 8 : item % 8 == 0;
    const float c = item < items ? source_value(index) / -32 : 0;
    float z = c;
    for (uint32_t done = 0; is_hard && done < job->setting; done++)
        z = z * z + c;
    return z;
}

#define PAIR(name)                                                                                                     \
#name, {name##_faulty_comp, sizeof name##_faulty_comp }, {                                                         \
        name##_fixed_comp, sizeof name##_fixed_comp                                                                    \
    }

const struct pair pairs[PAIR_COUNT] = {
    {PAIR(small_grid), 0, scale_grid, scaled},
    {PAIR(register_spill), 6, cascade_grid, cascaded},
    {PAIR(low_occupancy), 16, echo_grid, echoed},
    {PAIR(scattered_access), 0, transpose_grid, transposed},
    {PAIR(repeated_loads), 0, polynomial_grid, evaluated},
    {PAIR(bank_conflicts), 2, grid_of_4096s, summed},
    {PAIR(atomic_contention), 0, histogram_grid, NULL},
    {PAIR(divergence), 4096, grid_of_4096s, iterated},
};
