#include "report/rows/titles.h"

#include <stdio.h>

#include "base/map.h"
#include "base/units.h"
#include "naming/values.h"

enum {
    MAX_SHOWN_WORDS = 8,
};

const char *titles_shape(struct pool *pool, const struct timeline_work *work, uint64_t shown_words) {
    const struct capture_work *facts = &work->facts;
    const char *name = timeline_work_name(work);
    if (!work->kernel)
        return facts->kind == CAPTURE_WORK_SESSION || facts->memory_bytes == CAPTURE_UNKNOWN_BYTES
                   ? pool_text(pool, name)
                   : pool_format(pool, "%s %s B", name, units_count(facts->memory_bytes).text);
    char shape[64 + MAX_SHOWN_WORDS * (8 + sizeof(struct units_text))] = "unknown grid";
    if (!(facts->flags & CAPTURE_WORK_INDIRECT))
        snprintf(shape, sizeof shape, "%ux%ux%u", facts->grid[0], facts->grid[1], facts->grid[2]);
    char *end = shape + strlen(shape);
    if (facts->flags & CAPTURE_WORK_PUSH_OMITTED)
        return pool_format(pool, "%s %s (push constants not kept)", name, shape);
    shown_words = values_push_starts(&work->kernel->facts, shown_words);
    for (int shown = 0; shown_words && shown < MAX_SHOWN_WORDS; shown++, shown_words &= shown_words - 1) {
        const uint32_t place = (uint32_t)__builtin_ctzll(shown_words);
        end += sprintf(end, " @%u=%s", place * 4, values_push(&work->kernel->facts, facts, place).text);
    }
    return pool_format(pool, "%s %s%s", name, shape, shown_words ? " ..." : "");
}

bool titles_need_hosts(const struct timeline_run *run) {
    ARRAY_EACH (process, &run->processes)
        if (strcmp((*process)->host, run->processes.items[0]->host) != 0)
            return true;
    return false;
}

const char **titles_devices(struct pool *pool, const struct timeline_run *run) {
    const char **titles = pool_zeroed(pool, run->devices.count, sizeof *titles);
    const bool with_host = titles_need_hosts(run);
    struct map seen = {0};
    for (size_t i = 0; titles && i < run->devices.count; i++) {
        const struct timeline_device *device = run->devices.items[i];
        const uint64_t key = map_key_text(map_key_text(0, device->host), device->facts.name);
        size_t earlier = 0;
        map_find(&seen, key, &earlier);
        pool->failed |= !map_put(&seen, key, earlier + 1);
        titles[i] =
            pool_format(pool, "%s%s%s", with_host ? device->host : "", with_host ? ": " : "", device->facts.name);
        if (earlier)
            titles[i] = pool_format(pool, "%s #%zu", titles[i], earlier + 1);
    }
    map_free(&seen);
    return titles;
}

const char *titles_process(struct pool *pool, const struct timeline_process *process, bool with_host) {
    return pool_format(pool, "%s%s%s[%u]", with_host ? process->host : "", with_host ? ": " : "", process->program,
                       process->pid);
}
