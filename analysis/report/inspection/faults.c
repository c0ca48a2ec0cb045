#include "report/inspection/faults.h"

#include <math.h>

#include "base/numbers.h"

/* A site is marked with a fault if it wastes this share of what the worst site does. */
#define MARKED_SHARE 0.25
/* A row has a fault if that wastes this share of its time. */
#define LEAST_SHARE 0.01

/* What a row's shapes have of one fault. */
struct row_fault {
    const struct demand *demand; /* of the shape that has most of it; NULL if the row does not have the fault */
    double saving_ns;
    bool is_priced; /* or else the saving only ranks the faults */
};

/* Marks the row's sites that have a large part in the fault of `demand`, whose own sites are among them and in the same
 * order. Returns the worst of its own. */
static const struct report_site *mark_sites(const struct demand *demand, enum waste_kind kind,
                                            struct report_inspection *inspection, struct report_fault *fault) {
    const struct report_site *worst = demand->counts->sites.items;
    double worst_ns = 0;
    ARRAY_EACH (site, &demand->counts->sites) {
        const double ns = waste_of_site(demand, kind, site).most_ns;
        worst = ns > worst_ns ? site : worst;
        worst_ns = fmax(worst_ns, ns);
    }
    uint32_t place = 0;
    ARRAY_EACH (site, &demand->counts->sites) {
        const struct report_site *own = inspection->sites.items;
        while (place + 1 < inspection->sites.count &&
               (own[place].offset != site->offset || own[place].kind != site->kind))
            place++;
        if (waste_of_site(demand, kind, site).most_ns >= MARKED_SHARE * worst_ns)
            inspection->sites.items[place].faults |= 1U << fault->kind;
        fault->site = site == worst ? place : fault->site;
    }
    return worst;
}

static int compare_faults(const void *left, const void *right) {
    const struct report_fault *a = left, *b = right;
    return a->saving_ns != b->saving_ns ? LARGER_FIRST(a->saving_ns, b->saving_ns) : SMALLER_FIRST(a->kind, b->kind);
}

static void add_faults(const struct row_fault *row_faults, struct report_inspection *inspection, struct pool *pool) {
    inspection->faults.count = 0;
    if (!POOL_LIST(pool, &inspection->faults, WASTE_COUNT))
        return;
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++) {
        const struct demand *demand = row_faults[kind].demand;
        if (!demand)
            continue;
        struct report_fault *fault = &inspection->faults.items[inspection->faults.count++];
        *fault = (struct report_fault){.kind = waste_finding(kind), .saving_ns = row_faults[kind].saving_ns};
        waste_describe(demand, kind, mark_sites(demand, kind, inspection, fault), fault, pool);
    }
    ARRAY_SORT(&inspection->faults, compare_faults);
    ARRAY_EACH (fault, &inspection->faults)
        fault->saving_ns = row_faults[fault->kind - waste_finding(0)].is_priced ? fault->saving_ns : NAN;
}

/* A CPU's savings are proportions, which stand here for their part of the shape's time. */
static double weight_of(const struct join_shape *shape, enum waste_kind kind) {
    const struct verdict *verdict = &shape->verdict;
    double all_ns = 0;
    for (enum waste_kind each = 0; each < WASTE_COUNT; each++)
        all_ns += verdict->savings_ns[each];
    const double scale = shape->times->device->facts.is_cpu ? share_of(verdict->time_ns, all_ns) : 1;
    return (double)shape->times->calls * verdict->savings_ns[kind] * scale;
}

void faults_of_shapes(const struct join_row *row, double calls, double time_ns, struct report_inspection *inspection,
                      struct pool *pool) {
    struct row_fault row_faults[WASTE_COUNT] = {0};
    for (enum waste_kind kind = 0; kind < WASTE_COUNT && !inspection->is_near_limit; kind++) {
        const struct join_shape *worst = NULL;
        double saving_ns = 0;
        JOIN_EACH_SHAPE (shape, row) {
            saving_ns += weight_of(shape, kind);
            worst = weight_of(shape, kind) > (worst ? weight_of(worst, kind) : 0) ? shape : worst;
        }
        const bool is_cpu = worst && worst->times->device->facts.is_cpu;
        if (worst && (is_cpu || !inspection->model_fails) && saving_ns >= LEAST_SHARE * time_ns)
            row_faults[kind] = (struct row_fault){&worst->source->basis.on_gpu, saving_ns / fmax(calls, 1), !is_cpu};
    }
    add_faults(row_faults, inspection, pool);
}

void faults_of_counts(const struct verdict_basis *basis, struct report_inspection *inspection, struct pool *pool) {
    double savings_ns[WASTE_COUNT] = {0};
    verdict_find_sure_faults(basis, savings_ns);
    struct row_fault row_faults[WASTE_COUNT];
    for (enum waste_kind kind = 0; kind < WASTE_COUNT; kind++)
        row_faults[kind] = (struct row_fault){savings_ns[kind] > 0 ? &basis->on_gpu : NULL, savings_ns[kind], false};
    add_faults(row_faults, inspection, pool);
}
