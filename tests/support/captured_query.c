/* Questions that tests ask of a recording. */
#include "captured.h"

#include <stdio.h>
#include <string.h>

#include "gpu_owned.h"
#include "median.h"

size_t captured_count(const struct captured *captured, const char *name) {
    size_t count = 0;
    ARRAY_EACH (work, &captured->works)
        count += strcmp(work->name, name) == 0;
    return count;
}

const struct captured_work *captured_find(const struct captured *captured, const char *name, size_t skipped) {
    ARRAY_EACH (work, &captured->works)
        if (strcmp(work->name, name) == 0 && skipped-- == 0)
            return work;
    return NULL;
}

int64_t captured_median_ns(const struct captured *captured, const char *name) {
    int64_t *durations = gpu_zeroed(captured->laps.count, sizeof *durations);
    size_t count = 0;
    ARRAY_EACH (lap, &captured->laps)
        if (lap->work_count == 1 && strcmp(captured->works.items[lap->first_work].name, name) == 0)
            durations[count++] = lap->duration_ns;
    int64_t median_ns = count ? median_of(durations, count) : -1;
    free(durations);
    return median_ns;
}

static bool laps_are_alike(const struct captured *captured, const struct captured_lap *a,
                           const struct captured_lap *b) {
    bool alike = a->submission == b->submission && a->work_count == b->work_count;
    for (size_t i = 0; alike && i < a->work_count; i++)
        alike = !strcmp(captured->works.items[a->first_work + i].name, captured->works.items[b->first_work + i].name);
    return alike;
}

char *captured_describe(const struct captured *captured) {
    char *text;
    size_t text_bytes;
    FILE *stream = open_memstream(&text, &text_bytes);
    if (!stream)
        gpu_fail("out of memory");
    const struct captured_lap *laps = captured->laps.items;
    for (size_t first = 0, next = 0; first < captured->laps.count; first = next) {
        while (next < captured->laps.count && laps_are_alike(captured, &laps[first], &laps[next]))
            next++;
        if (first > 0)
            fputs(laps[first].submission == laps[first - 1].submission ? " " : " | ", stream);
        for (size_t i = 0; i < laps[first].work_count; i++)
            fprintf(stream, "%s%s", i ? "+" : "", captured->works.items[laps[first].first_work + i].name);
        if (next - first > 1)
            fprintf(stream, "*%zu", next - first);
    }
    fclose(stream);
    return text;
}
