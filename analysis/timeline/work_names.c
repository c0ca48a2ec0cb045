/* What a work, and a lap of several, is called. */
#include <stdio.h>
#include <string.h>

#include "timeline/events.h"

enum {
    MAX_JOINED_NAMES = 6
};

const char *timeline_kind_key(enum capture_work_kind kind) {
    static const char *const keys[CAPTURE_WORK_KIND_COUNT] = {"dispatch", "generated", "upload", "download", "copy",
                                                              "fill",     "draw",      "other",  "session"};
    return keys[kind];
}

const char *timeline_mode_key(enum capture_mode mode) {
    static const char *const keys[] = {"auto", "isolate", "inside"};
    return keys[mode];
}

const char *timeline_placement_key(enum capture_placement placement) {
    static const char *const keys[] = {"end", "launch", "buffer", "before_barrier"};
    return keys[placement];
}

const char *timeline_work_name(const struct timeline_work *work) {
    if (work->kernel)
        return work->kernel->name;
    if (work->pass)
        return work->pass->name;
    return work->facts.kind == CAPTURE_WORK_SESSION && work->label ? work->label->path
                                                                   : timeline_kind_key(work->facts.kind);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

char *timeline_join_names(const char **names, size_t count, bool is_ordered) {
    const char *between = is_ordered ? ", " : " + ";
    char *text = NULL;
    size_t bytes, distinct = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++)
        if ((!i || strcmp(names[i], names[i - 1]) != 0) && distinct++ < MAX_JOINED_NAMES)
            fprintf(out, "%s%s", i ? between : "", names[i]);
    if (distinct > MAX_JOINED_NAMES)
        fprintf(out, "%s%zu more", between, distinct - MAX_JOINED_NAMES);
    if (is_ordered && distinct > 1)
        fputs(" (in turn)", out);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

char *timeline_lap_name(const struct timeline_lap *lap) {
    const char **names = calloc(lap->work_count, sizeof *names);
    if (!names)
        return NULL;
    for (uint32_t i = 0; i < lap->work_count; i++)
        names[i] = timeline_work_name(lap->works[i]);
    char *name = timeline_join_names(names, lap->work_count, lap->group_count > 1);
    free(names);
    return name;
}
