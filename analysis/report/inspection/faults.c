#include "report/inspection/faults.h"

#include <math.h>

#include "base/numbers.h"

/* A site is marked with a fault if it wastes this share of what the worst site does. */
#define MARKED_SHARE 0.25
/* A row has a fault if that wastes this share of its time. */
#define LEAST_SHARE 0.01

/* What a row's shapes have of one fault. */
struct sighting {
    const struct demand *demand; /* of the shape that has most of it; NULL if the row does not have the fault */
    double saving_ns;
    bool is_priced; /* or else the saving only ranks the faults */
};

/* Marks the row's sites that have a large part in the fault of `demand`, whose own sites are among them and in the same
 * order. Returns the worst of its own. */
static const struct report_site *mark_sites(const struct demand *demand, enum strain_kind kind,
                                            struct report_inspection *inspection, struct report_fault *fault) {
    const struct report_site *worst = demand->counts->sites.items;
    double worst_ns = 0;
    ARRAY_EACH (site, &demand->counts->sites) {
        const double ns = strain_of_site(demand, kind, site).most_ns;
        worst = ns > worst_ns ? site : worst;
        worst_ns = fmax(worst_ns, ns);
    }
    uint32_t place = 0;
    ARRAY_EACH (site, &demand->counts->sites) {
        const struct report_site *own = inspection->sites.items;
        while (place + 1 < inspection->sites.count &&
               (own[place].offset != site->offset || own[place].kind != site->kind))
            place++;
        if (strain_of_site(demand, kind, site).most_ns >= MARKED_SHARE * worst_ns)
            inspection->sites.items[place].faults |= 1U << fault->kind;
        fault->site = site == worst ? place : fault->site;
    }
    return worst;
}

static int compare_faults(const void *left, const void *right) {
    const struct report_fault *a = left, *b = right;
    return a->saving_ns != b->saving_ns ? LARGER_FIRST(a->saving_ns, b->saving_ns) : SMALLER_FIRST(a->kind, b->kind);
}

static void add_faults(const struct sighting *sightings, struct report_inspection *inspection, struct pool *pool) {
    inspection->faults.count = 0;
    if (!POOL_LIST(pool, &inspection->faults, STRAIN_COUNT))
        return;
    for (enum strain_kind kind = 0; kind < STRAIN_COUNT; kind++) {
        const struct demand *demand = sightings[kind].demand;
        if (!demand)
            continue;
        struct report_fault *fault = &inspection->faults.items[inspection->faults.count++];
        *fault = (struct report_fault){.kind = strain_finding(kind), .saving_ns = sightings[kind].saving_ns};
        strain_describe(demand, kind, mark_sites(demand, kind, inspection, fault), fault, pool);
    }
    ARRAY_SORT(&inspection->faults, compare_faults);
    ARRAY_EACH (fault, &inspection->faults)
        fault->saving_ns = sightings[fault->kind - strain_finding(0)].is_priced ? fault->saving_ns : NAN;
}

/* A CPU's savings are proportions, which stand here for their part of the shape's time. */
static double weight_of(const struct join_shape *shape, enum strain_kind kind) {
    const struct verdict *verdict = &shape->verdict;
    double all_ns = 0;
    for (enum strain_kind each = 0; each < STRAIN_COUNT; each++)
        all_ns += verdict->savings_ns[each];
    const double scale = shape->times->device->facts.is_cpu ? share_of(verdict->time_ns, all_ns) : 1;
    return (double)shape->times->calls * verdict->savings_ns[kind] * scale;
}

void faults_of_shapes(const struct join_row *row, double calls, double time_ns, struct report_inspection *inspection,
                      struct pool *pool) {
    struct sighting sightings[STRAIN_COUNT] = {0};
    for (enum strain_kind kind = 0; kind < STRAIN_COUNT && !inspection->is_near_limit; kind++) {
        const struct join_shape *worst = NULL;
        double saving_ns = 0;
        JOIN_EACH_SHAPE (shape, row) {
            saving_ns += weight_of(shape, kind);
            worst = weight_of(shape, kind) > (worst ? weight_of(worst, kind) : 0) ? shape : worst;
        }
        const bool is_cpu = worst && worst->times->device->facts.is_cpu;
        if (worst && (is_cpu || !inspection->model_fails) && saving_ns >= LEAST_SHARE * time_ns)
            sightings[kind] = (struct sighting){&worst->source->basis.on_gpu, saving_ns / fmax(calls, 1), !is_cpu};
    }
    add_faults(sightings, inspection, pool);
}

void faults_of_counts(const struct verdict_basis *basis, struct report_inspection *inspection, struct pool *pool) {
    double savings_ns[STRAIN_COUNT] = {0};
    verdict_find_sure_faults(basis, savings_ns);
    struct sighting sightings[STRAIN_COUNT];
    for (enum strain_kind kind = 0; kind < STRAIN_COUNT; kind++)
        sightings[kind] = (struct sighting){savings_ns[kind] > 0 ? &basis->on_gpu : NULL, savings_ns[kind], false};
    add_faults(sightings, inspection, pool);
}
