#include "report/inspection/times.h"

static __attribute__((noinline)) struct shape_times *
look_up_shape(struct times *times, const struct timeline_work *work, const struct timeline_device *device) {
    const uint64_t key = (uint64_t)device->index << 32 | work->shape;
    size_t place = times->shapes.count;
    if (!map_find(&times->places, key, &place) &&
        !(ARRAY_PUSH(&times->shapes, (struct shape_times){.work = work, .device = device}) &&
          map_put(&times->places, key, place)))
        return NULL;
    if (!ARRAY_REACH(&times->latest_places, work->index))
        return NULL;
    times->latest_places.items[work->index] = (uint32_t)place + 1;
    return &times->shapes.items[place];
}

static struct shape_times *find_shape(struct times *times, const struct timeline_work *work,
                                      const struct timeline_device *device) {
    const uint32_t place = work->index < times->latest_places.count ? times->latest_places.items[work->index] : 0;
    return place && times->shapes.items[place - 1].device == device ? &times->shapes.items[place - 1]
                                                                    : look_up_shape(times, work, device);
}

static void add_sample(struct shape_times *shape, const struct launch *launch, const struct timeline_lap *lap,
                       uint32_t count) {
    const struct timeline_clocked *clocked = lap->clocked;
    const bool shares_lap = clocked && clocked->group_size > 1;
    const enum times_company company =
        shares_lap || (lap->flags & (TIMELINE_LAP_OVERLAPPED | CAPTURE_LAP_UNCERTAIN)) ? TIMES_CROWDED : TIMES_ALONE;
    if (company < shape->company)
        return;
    if (company > shape->company) {
        shape->company = company;
        shape->sampled_calls = 0;
        shape->launch_ns = shape->crowded_ns = shape->running_ns = 0;
    }
    int64_t launch_ns = launch_floor_ns(launch, lap), ns = launch_ns + launch_work_ns(launch, lap);
    if (shares_lap) {
        shape->crowded_ns += (double)ns;
        shape->running_ns += (double)clocked->own.running_ns;
    } else if (clocked) { /* a longer gap than a launch is not the kernel's doing */
        launch_ns = launch->floor_ns;
        ns = clocked->own.running_ns + min_of(clocked->empty_ns, launch_ns);
    }
    shape->floor_ns = (double)launch->floor_ns;
    shape->launch_ns += (double)launch_ns / count;
    const uint64_t seen = shape->sampled_calls++;
    const uint64_t place = seen < TIMES_SAMPLES ? seen : map_key_number(0, seen) % (seen + 1);
    if (place < TIMES_SAMPLES)
        shape->samples_ns[place] = (float)max_of(ns, 1) / (float)count;
}

static void add_working(struct shape_times *shape, const struct ledger_entry *entry, const struct timeline_lap *lap,
                        uint32_t count) {
    const int64_t bare_ns = up_to(lap->start_ns + lap->duration_ns - entry->hidden_until_ns, lap->duration_ns);
    if (!shape->watched_calls)
        shape->example = ledger_span(entry, lap->start_ns, lap->duration_ns);
    shape->watched_calls += count;
    shape->working_ns += up_to(launch_work_ns(&entry->launch, lap), bare_ns);
}

static bool add_lap(struct times *times, const struct ledger_entry *entry, const struct timeline_lap *lap,
                    uint32_t count) {
    struct shape_times *shape = NULL;
    bool is_one_shape = true;
    for (uint32_t i = 0; i < count; i++) {
        const struct timeline_work *work = lap->works[i];
        is_one_shape &= work->shape == lap->works[0]->shape && work->kernel && !work->excluded;
        if (!work->kernel || work->excluded)
            continue;
        if (!(shape = find_shape(times, work, lap->queue->device)))
            return false;
        shape->calls++;
        shape->spent_ns += lap->cost_ns / count;
    }
    if (shape && is_one_shape && entry->is_watched) {
        add_sample(shape, &entry->launch, lap, count);
        add_working(shape, entry, lap, count);
    }
    return true;
}

/* With its count as a constant, the usual lap needs neither loops nor divisions. */
__attribute__((flatten, noinline)) bool times_add(struct times *times, const struct ledger_entry *entry) {
    LEDGER_EACH_LAP (lap, entry)
        if (!(lap->work_count == 1 ? add_lap(times, entry, lap, 1) : add_lap(times, entry, lap, lap->work_count)))
            return false;
    return true;
}

static int compare_samples(const void *left, const void *right) {
    return SMALLER_FIRST(*(const float *)left, *(const float *)right);
}

struct times_typical times_typical(const struct shape_times *shape) {
    float sorted[TIMES_SAMPLES];
    const size_t count = (size_t)clamped((int64_t)shape->sampled_calls, 1, TIMES_SAMPLES);
    memcpy(sorted, shape->samples_ns, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare_samples);
    return (struct times_typical){sorted[(count - 1) / 4], sorted[(count - 1) / 2], sorted[(count - 1) * 3 / 4]};
}

void times_free(struct times *times) {
    ARRAY_FREE(&times->shapes);
    ARRAY_FREE(&times->latest_places);
    map_free(&times->places);
}
