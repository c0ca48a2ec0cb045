#include "render/live/prometheus_family.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"
#include "render/safe.h"

enum {
    MAX_VALUE_BYTES = 480 /* before escaping, which may double it */
};

struct prometheus_series {
    uint64_t value, sum;
    uint64_t carried; /* what an earlier file had counted and the captures no longer hold */
    bool has_sum, is_resumed;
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
    series->sum = sum_saturating(series->sum, value);
    series->has_sum = true;
    return true;
}

void prometheus_family_commit(struct prometheus_family *family) {
    size_t kept = 0;
    ARRAY_EACH (item, &family->series) {
        struct prometheus_series *series = *item;
        const uint64_t key = map_key_text(0, series->labels);
        map_remove(&family->places, key);
        if (!series->has_sum) {
            free(series);
            continue;
        }
        map_put(&family->places, key, kept); /* which cannot fail, right after a removal */
        family->series.items[kept++] = series;
        if (series->is_resumed && series->value > series->sum)
            series->carried = series->value - series->sum;
        const uint64_t value = sum_saturating(series->sum, series->carried);
        if (value > series->value || family->metric->is_gauge)
            series->value = value;
        series->sum = 0;
        series->has_sum = series->is_resumed = false;
    }
    family->series.count = kept;
}

bool prometheus_family_resume(struct prometheus_family *family, const char *line) {
    const size_t name_bytes = strlen(family->metric->name);
    const char *close = strrchr(line, '}');
    if (family->metric->is_gauge || strncmp(line, family->metric->name, name_bytes) != 0 || line[name_bytes] != '{' ||
        !close)
        return true;
    const char *labels = line + name_bytes + 1;
    struct prometheus_series *series = get_series(family, labels, close - labels);
    if (!series)
        return false;
    char *end;
    series->value = strtoull(close + 1, &end, 10);
    if (family->metric->in_billionths)
        series->value = series->value * NS_PER_S + (*end == '.' ? strtoull(end + 1, NULL, 10) : 0);
    series->is_resumed = true;
    family->is_full |= strstr(series->labels, "=\"" PROMETHEUS_OTHER "\"") != NULL;
    return true;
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
            fprintf(out, "%" PRIu64 ".%09" PRIu64 "\n", series->value / NS_PER_S, series->value % NS_PER_S);
        else
            fprintf(out, "%" PRIu64 "\n", series->value);
    }
}

void prometheus_family_free(struct prometheus_family *family) {
    ARRAY_EACH (series, &family->series)
        free(*series);
    ARRAY_FREE(&family->series);
    map_free(&family->places);
}
