#include "report/inspection/compiler.h"

#include <math.h>

#include "base/shell.h"

enum {
    MAX_NAMED_KERNELS = 3,
    MAX_PATTERN_BYTES = 100,
};

#define LEAST_NAMED_SHARE 0.02

static const char *compare_twin(const struct capture_compiler *facts, struct pool *pool) {
    if (facts->spill_bytes != CAPTURE_UNKNOWN_FIGURE && facts->twin_spill_bytes > facts->spill_bytes)
        return pool_format(pool, "spills %u bytes, and the original %u", facts->twin_spill_bytes, facts->spill_bytes);
    const uint64_t own = facts->core_subgroups, twins = facts->twin_core_subgroups;
    if (own && twins && (twins * 5 <= own * 4 || own * 5 <= twins * 4)) /* by a fifth, either way */
        return pool_format(pool, "fits %u subgroups on a core, and the original %u", facts->twin_core_subgroups,
                           facts->core_subgroups);
    return NULL;
}

void compiler_judge(struct report_compiler *compiler, const struct capture_size *size, struct pool *pool) {
    static const struct {
        const char *key, *words;
    } scarcities[] = {
#define X(name, key, words) {key, words},
        CAPTURE_SCARCITIES(X)
#undef X
    };
    const struct capture_compiler *facts = &compiler->facts;
    const bool is_known = facts->core_subgroups && facts->core_subgroups <= size->core_subgroups;
    compiler->occupancy = is_known ? (double)facts->core_subgroups / size->core_subgroups : NAN;
    compiler->limiter_key = facts->scarcity ? scarcities[facts->scarcity].key : NULL;
    compiler->limiter_words = facts->scarcity ? scarcities[facts->scarcity].words : NULL;
    compiler->twin_difference = compare_twin(facts, pool);
}

static int64_t time_of(const struct report_row *row) {
    return row->total_ns + row->shared_ns;
}

/* A pattern that finds the name, and that no shell, terminal or list of patterns can misread. */
static const char *pattern_of(const char *name, struct pool *pool) {
    char pattern[MAX_PATTERN_BYTES + 2];
    size_t length = 0;
    for (; *name && length < MAX_PATTERN_BYTES; name++) {
        const char letter = strchr(SHELL_PLAIN_LETTERS "@", *name) ? *name : '*';
        if (letter != '*' || !length || pattern[length - 1] != '*')
            pattern[length++] = letter;
    }
    if (*name)
        pattern[length++] = '*';
    return pool_format(pool, "%.*s", (int)length, pattern);
}

/* The largest kernel that has none of the names, or NULL. The rows may be in any order. */
static const struct report_row *largest_other(const struct report *report, const char *const *names, size_t count) {
    const struct report_row *largest = NULL;
    ARRAY_EACH (row, &report->kernels) {
        bool is_wanted = (!largest || time_of(row) > time_of(largest)) && row->kernel->facts.workgroup[0];
        for (size_t i = 0; is_wanted && i < count; i++)
            is_wanted = strcmp(names[i], names_to_type(row->kernel)) != 0;
        largest = is_wanted ? row : largest;
    }
    return largest;
}

const char *compiler_inspect_command(const struct report *report, struct pool *pool) {
    const char *names[MAX_NAMED_KERNELS], *patterns = "";
    for (size_t count = 0; count < MAX_NAMED_KERNELS; count++) {
        const struct report_row *row = largest_other(report, names, count);
        if (!row || (count && (double)time_of(row) < LEAST_NAMED_SHARE * (double)report->grouped_ns))
            break;
        names[count] = names_to_type(row->kernel);
        patterns = pool_format(pool, "%s%s%s", patterns, count ? "," : "", pattern_of(names[count], pool));
    }
    return *patterns ? pool_format(pool, "vklap inspect -k '%s' -- COMMAND", patterns) : NULL;
}

const char *compiler_warn_of_twins(const struct report *report, struct pool *pool) {
    const struct report_row *largest = NULL;
    size_t count = 0;
    ARRAY_EACH (row, &report->kernels) {
        if (!row->compiler || !row->compiler->twin_difference || !row->running_count ||
            (double)time_of(row) < LEAST_NAMED_SHARE * (double)report->grouped_ns)
            continue;
        count++;
        largest = !largest || time_of(row) > time_of(largest) ? row : largest;
    }
    if (!largest)
        return NULL;
    return pool_format(pool,
                       "The twin that timed %.200s %s, so its time may differ from the original's%s. `--mode auto` "
                       "times the originals.",
                       largest->name, largest->compiler->twin_difference,
                       count > 1 ? pool_format(pool, "; so may that of %zu more", count - 1) : "");
}
