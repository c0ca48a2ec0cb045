#include "render/live/prometheus_family.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"
#include "render/safe.h"

enum {
    MAX_VALUE_BYTES = 480 /* before escaping, which may double it */
};

#define CARRIED_PREFIX "# vklap carried "
#define MAX_COUNT (INT64_MAX / 4) /* so that three add up; in nanoseconds, 73 years */

struct prometheus_series {
    int64_t value, sum;
    /* What is added to the sum. It is negative if part of the sum was counted under another name. */
    int64_t carried;
    bool has_sum, had_sum; /* in this update and in the one before */
    bool carries;          /* perhaps 0 */
    char labels[];
};

void prometheus_labels_add(struct prometheus_labels *labels, const char *name, const char *value) {
    struct safe_text safe = safe_fitted(value, PROMETHEUS_MAX_LABEL_COLUMNS);
    const size_t length = text_cut_bytes(safe.text, MAX_VALUE_BYTES);
    char *next = labels->text + strlen(labels->text);
    next += sprintf(next, "%s%s=\"", next == labels->text ? "" : ",", name);
    for (size_t i = 0; i < length; i++) {
        if (safe.text[i] == '"' || safe.text[i] == '\\')
            *next++ = '\\';
        *next++ = safe.text[i];
    }
    memcpy(next, "\"", sizeof "\"");
}

static struct prometheus_series *get_series(struct prometheus_family *family, const char *labels, size_t bytes) {
    const uint64_t key = map_key_bytes(0, labels, bytes);
    size_t place = family->series.count;
    if (map_find(&family->places, key, &place))
        return family->series.items[place];
    struct prometheus_series *series = calloc(1, sizeof *series + bytes + 1);
    if (!series || !ARRAY_RESERVE(&family->series, 1) || !map_put(&family->places, key, place)) {
        free(series);
        return NULL;
    }
    memcpy(series->labels, labels, bytes);
    return family->series.items[family->series.count++] = series;
}

bool prometheus_family_add(struct prometheus_family *family, const char *labels, const char *overflow, uint64_t value) {
    size_t place;
    if (!map_find(&family->places, map_key_text(0, labels), &place)) {
        family->is_full |= family->series.count >= family->metric->max_series;
        labels = family->is_full ? overflow : labels;
    }
    struct prometheus_series *series = get_series(family, labels, strlen(labels));
    if (!series)
        return false;
    series->sum = min_of(series->sum + (int64_t)(value < MAX_COUNT ? value : MAX_COUNT), MAX_COUNT);
    series->has_sum = true;
    return true;
}

/* Keeps the series at its value, whatever its sum has become. */
static void hold(struct prometheus_series *series) {
    series->carried = series->value - series->sum;
    series->carries = true;
}

/* A series loses its sum when its kernel gets another name. If it cannot be dropped, it keeps what it has counted, and
 * the series that are new start lower by as much. */
static void carry(struct prometheus_family *family, enum prometheus_change change) {
    int64_t moved = 0;
    ARRAY_EACH (item, &family->series) {
        struct prometheus_series *series = *item;
        const int64_t fall = series->value - series->sum - series->carried;
        const bool stays = series->carries || change == PROMETHEUS_RESUMED;
        if (change == PROMETHEUS_RETIRED || (change == PROMETHEUS_RESUMED && fall > 0))
            hold(series);
        if (change != PROMETHEUS_RETIRED && !series->has_sum && stays) {
            moved = min_of(moved + clamped(fall, 0, MAX_COUNT), MAX_COUNT);
            hold(series);
        }
    }
    ARRAY_EACH (item, &family->series) {
        struct prometheus_series *series = *item;
        const int64_t taken = series->had_sum ? 0 : min_of(moved, series->sum);
        series->carried -= taken;
        series->carries |= taken > 0;
        moved -= taken;
    }
}

void prometheus_family_commit(struct prometheus_family *family, enum prometheus_change change) {
    if (!family->metric->is_gauge)
        carry(family, change);
    size_t kept = 0;
    ARRAY_EACH (item, &family->series) {
        struct prometheus_series *series = *item;
        const uint64_t key = map_key_text(0, series->labels);
        map_remove(&family->places, key);
        if (!series->has_sum && !series->carries) {
            free(series);
            continue;
        }
        map_put(&family->places, key, kept); /* which cannot fail, right after a removal */
        family->series.items[kept++] = series;
        series->value =
            family->metric->is_gauge ? series->sum : clamped(series->sum + series->carried, series->value, MAX_COUNT);
        series->sum = 0;
        series->had_sum = series->has_sum;
        series->has_sum = false;
    }
    family->series.count = kept;
}

double prometheus_family_total(const struct prometheus_family *family) {
    double total = 0;
    ARRAY_EACH (series, &family->series)
        total += (double)(*series)->value;
    return total;
}

static int64_t read_value(const struct prometheus_metric *metric, const char *text) {
    char *end;
    const int64_t whole = strtoll(text, &end, 10);
    if (!metric->in_billionths)
        return clamped(whole, 0, MAX_COUNT);
    return clamped(whole, 0, MAX_COUNT / NS_PER_S - 1) * NS_PER_S +
           (*end == '.' ? clamped(strtoll(end + 1, NULL, 10), 0, NS_PER_S) : 0);
}

bool prometheus_family_resume(struct prometheus_family *family, const char *line) {
    const bool is_carried = strncmp(line, CARRIED_PREFIX, strlen(CARRIED_PREFIX)) == 0;
    line += is_carried ? strlen(CARRIED_PREFIX) : 0;
    const size_t name_bytes = strlen(family->metric->name);
    const char *close = strrchr(line, '}');
    if (family->metric->is_gauge || strncmp(line, family->metric->name, name_bytes) != 0 || line[name_bytes] != '{' ||
        !close)
        return true;
    const char *labels = line + name_bytes + 1;
    struct prometheus_series *series = get_series(family, labels, close - labels);
    if (!series)
        return false;
    if (is_carried)
        series->carried = clamped(strtoll(close + 1, NULL, 10), -MAX_COUNT, MAX_COUNT);
    else
        series->value = read_value(family->metric, close + 1);
    series->carries |= is_carried;
    series->had_sum = series->value != series->carried;
    family->is_full |= strstr(series->labels, "=\"" PROMETHEUS_OTHER "\"") != NULL;
    return true;
}

void prometheus_family_write_carried(const struct prometheus_family *family, FILE *out) {
    ARRAY_EACH (series, &family->series)
        if ((*series)->carries)
            fprintf(out, CARRIED_PREFIX "%s{%s} %" PRId64 "\n", family->metric->name, (*series)->labels,
                    (*series)->carried);
}

void prometheus_family_write(const struct prometheus_family *family, FILE *out) {
    const struct prometheus_metric *metric = family->metric;
    if (family->series.count)
        fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
                metric->is_gauge ? "gauge" : "counter");
    ARRAY_EACH (item, &family->series) {
        const struct prometheus_series *series = *item;
        fprintf(out, "%s{%s} ", metric->name, series->labels);
        if (metric->in_billionths)
            fprintf(out, "%" PRId64 ".%09" PRId64 "\n", series->value / NS_PER_S, series->value % NS_PER_S);
        else
            fprintf(out, "%" PRId64 "\n", series->value);
    }
}

void prometheus_family_free(struct prometheus_family *family) {
    ARRAY_EACH (series, &family->series)
        free(*series);
    ARRAY_FREE(&family->series);
    map_free(&family->places);
}
