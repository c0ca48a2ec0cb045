/* The grids that a kernel ran on, with the push constants of each. A report has no such sums, which would cost every
 * lap some time, so the run is read again for them. */
#include "base/numbers.h"
#include "capture/format/counters.h"
#include "naming/values.h"
#include "render/text/text.h"

enum {
    USUAL_GRIDS = 8,
    MAX_VALUES = 3, /* shown for one push constant */
};

struct grid_sum {
    const struct timeline_work *work; /* any one of them */
    uint64_t calls, alone_count, alone_ns;
    uint64_t sized_count; /* the calls in `bytes` */
    double bytes;
    size_t first, end; /* the places of its works, once they are sorted */
};

struct text_grids {
    ARRAY(struct grid_sum) works; /* by index, then sorted by kernel and grid */
};

static bool count_lap(void *context, const struct timeline_lap *lap) {
    struct text_grids *grids = context;
    for (uint32_t i = 0; i < lap->work_count; i++) {
        const struct timeline_work *work = lap->works[i];
        if (!work->kernel || work->excluded)
            continue;
        if (!ARRAY_REACH(&grids->works, work->index))
            return false;
        struct grid_sum *sum = &grids->works.items[work->index];
        sum->work = work;
        sum->calls++;
        const bool is_alone = lap->work_count == 1 && !(lap->flags & CAPTURE_LAP_OUTSIDE_SAMPLE);
        sum->alone_count += is_alone;
        sum->alone_ns = sum_saturating(sum->alone_ns, is_alone ? (uint64_t)lap->cost_ns : 0);
    }
    return true;
}

static uint64_t kernel_of(const struct grid_sum *sum) {
    return sum->work ? sum->work->kernel->index : UINT64_MAX;
}

static int compare_grids(const struct grid_sum *a, const struct grid_sum *b) {
    if (kernel_of(a) != kernel_of(b) || !a->work)
        return SMALLER_FIRST(kernel_of(a), kernel_of(b));
    return memcmp(a->work->facts.grid, b->work->facts.grid, sizeof a->work->facts.grid);
}

static int compare_works(const void *left, const void *right) {
    const struct grid_sum *a = left, *b = right;
    const int order = compare_grids(a, b);
    return order || !a->work ? order : SMALLER_FIRST(a->work->index, b->work->index);
}

static int compare_weights(const void *left, const void *right) {
    const struct grid_sum *a = left, *b = right;
    if (a->alone_ns != b->alone_ns)
        return LARGER_FIRST(a->alone_ns, b->alone_ns);
    return a->calls != b->calls ? LARGER_FIRST(a->calls, b->calls) : SMALLER_FIRST(a->first, b->first);
}

const struct text_grids *text_grids_read(struct screen *screen, struct timeline *timeline) {
    struct text_grids *grids = pool_zeroed(&screen->pool, 1, sizeof *grids);
    if (!grids || !timeline)
        return grids;
    screen->pool.failed |= !timeline_replay(timeline, &(struct timeline_visitor){.context = grids, .lap = count_lap});
    ARRAY_SORT(&grids->works, compare_works);
    return !grids->works.items || pool_adopt(&screen->pool, grids->works.items) ? grids : NULL;
}

static void write_push_value(struct screen *screen, const struct text_grids *grids, const struct grid_sum *grid,
                             uint32_t place) {
    struct units_text values[MAX_VALUES + 1];
    const char *text = "";
    size_t count = 0;
    for (size_t i = grid->first; i < grid->end && count <= MAX_VALUES; i++) {
        const struct capture_work *facts = &grids->works.items[i].work->facts;
        if (place * sizeof(uint32_t) >= facts->push_bytes || (facts->counter_words >> place & 1))
            continue;
        values[count] = values_push(&grid->work->kernel->facts, facts, place);
        size_t same = 0;
        while (strcmp(values[same].text, values[count].text) != 0)
            same++;
        if (same < count)
            continue;
        text = pool_format(&screen->pool, "%s%s%s", text, count ? "|" : "",
                           count < MAX_VALUES ? values[count].text : "...");
        count++;
    }
    screen_say(screen, SCREEN_PLAIN, " @%u=%s", place * 4, count ? text : "...");
}

static void write_grid(struct screen *screen, const struct text_grids *grids, const struct grid_sum *grid) {
    const struct capture_work *facts = &grid->work->facts;
    text_fact(screen, "grid");
    if (facts->flags & CAPTURE_WORK_INDIRECT)
        screen_say(screen, SCREEN_PLAIN, "unknown");
    else
        screen_say(screen, SCREEN_PLAIN, "%ux%ux%u", facts->grid[0], facts->grid[1], facts->grid[2]);
    screen_say(screen, SCREEN_PLAIN, ": %s", units_counted(grid->calls, "call").text);
    if (grid->alone_count)
        screen_say(screen, SCREEN_PLAIN, ", %s on average%s",
                   units_duration((int64_t)(grid->alone_ns / grid->alone_count & INT64_MAX)).text,
                   grid->alone_count < grid->calls ? " when alone" : "");
    if (grid->bytes > 0)
        screen_say(screen, SCREEN_PLAIN, ", at most %s a call",
                   units_bytes(grid->bytes / (double)grid->sized_count).text);
    uint64_t words = 0;
    for (size_t i = grid->first; i < grid->end; i++)
        for (uint32_t at = 0; at < grids->works.items[i].work->facts.push_bytes; at += sizeof(uint32_t))
            words |= UINT64_C(1) << at / sizeof(uint32_t);
    if (words) {
        screen_line(screen, screen->indent);
        screen_say(screen, SCREEN_DIM, "push");
    }
    for (words = values_push_starts(&grid->work->kernel->facts, words); words; words &= words - 1)
        write_push_value(screen, grids, grid, (uint32_t)__builtin_ctzll(words));
}

static size_t find_first(const struct text_grids *grids, uint32_t kernel) {
    size_t low = 0;
    for (size_t high = grids->works.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (kernel_of(&grids->works.items[middle]) < kernel)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void text_grids(struct screen *screen, const struct text_grids *grids, const struct names_kernel *kernel) {
    ARRAY(struct grid_sum) sums = {0};
    for (size_t i = find_first(grids, kernel->index);
         i < grids->works.count && kernel_of(&grids->works.items[i]) == kernel->index; i++) {
        const struct grid_sum *one = &grids->works.items[i];
        if ((!sums.count || compare_grids(one, &sums.items[sums.count - 1]) != 0) &&
            !ARRAY_PUSH(&sums, (struct grid_sum){.work = one->work, .first = i})) {
            screen->pool.failed = true;
            break;
        }
        struct grid_sum *sum = &sums.items[sums.count - 1];
        sum->end = i + 1;
        sum->calls += one->calls;
        sum->alone_count += one->alone_count;
        sum->alone_ns = sum_saturating(sum->alone_ns, one->alone_ns);
        if (one->work->facts.memory_bytes != CAPTURE_UNKNOWN_BYTES) {
            sum->sized_count += one->calls;
            sum->bytes += (double)one->work->facts.memory_bytes * (double)one->calls;
        }
    }
    ARRAY_SORT(&sums, compare_weights);
    const size_t top = screen->options->verbose ? SIZE_MAX : screen->options->top ? screen->options->top : USUAL_GRIDS;
    for (size_t i = 0; i < sums.count && i < top; i++)
        write_grid(screen, grids, &sums.items[i]);
    if (sums.count > top) {
        text_fact(screen, "grid");
        screen_say(screen, SCREEN_DIM, "%zu more: --top all shows them", sums.count - top);
    }
    ARRAY_FREE(&sums);
}
