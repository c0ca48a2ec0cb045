#include "report/ledger/one_offs.h"

bool heaviest_add(struct heaviest *heaviest, struct evidence_sum sum) {
    if (heaviest->cases.count < ONE_OFFS_KEPT && !ARRAY_PUSH(&heaviest->cases, sum))
        return false;
    struct evidence_sum *cases = heaviest->cases.items;
    size_t place = heaviest->cases.count - 1;
    for (; place && cases[place - 1].ns < sum.ns; place--)
        cases[place] = cases[place - 1];
    cases[place] = sum;
    if (heaviest->cases.count == ONE_OFFS_KEPT)
        heaviest->least_ns = cases[ONE_OFFS_KEPT - 1].ns;
    return true;
}

/* A tenth of the cases can be rare, and in a short run one or two. */
struct one_offs one_offs_find(const struct evidence_sum *heaviest, size_t count, size_t kept_at_most,
                              uint64_t case_count) {
    const int64_t all = (int64_t)case_count;
    const size_t most = (size_t)min_of(max_of(all / 10, min_of(all / 3, 2)), (int64_t)kept_at_most - 1);
    const int64_t usual_ns = most < count ? heaviest[most].ns : 0;
    struct one_offs rare = {0};
    for (; rare.case_count < count && heaviest[rare.case_count].ns / ONE_OFFS_FACTOR > usual_ns; rare.case_count++) {
        rare.sum.count += heaviest[rare.case_count].count;
        rare.sum.ns += heaviest[rare.case_count].ns;
    }
    return rare;
}
