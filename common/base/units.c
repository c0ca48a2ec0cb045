#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"

/* printf's own decimal point would follow the locale of the program that libvklap lives in. */
static struct units_text with_decimals(double value, int decimals, const char *gap, const char *unit) {
    struct units_text result;
    const char *sign = value < 0 ? "-" : "";
    const double size = value < 0 ? -value : value;
    const int scale = decimals == 2 ? 100 : 10;
    if (!decimals || !(size < 1e15)) {
        snprintf(result.text, sizeof result.text, "%.0f%s%s", value, gap, unit);
        return result;
    }
    const int64_t scaled = (int64_t)(size * scale * 2 + 1) / 2;
    snprintf(result.text, sizeof result.text, "%s%" PRId64 ".%0*d%s%s", sign, scaled / scale, decimals == 2 ? 2 : 1,
             (int)(scaled % scale), gap, unit);
    return result;
}

/* Three significant digits, in the first of the units, each 1000 times the last, that leaves under 1000. */
static struct units_text scaled(double value, const char *const *units, size_t unit_count) {
    const double sign = value < 0 ? -1 : 1;
    double size = value * sign;
    size_t unit = 0;
    for (; size >= 999.5 && unit + 1 < unit_count; unit++)
        size /= 1000;
    const int decimals = !unit || size >= 99.95 ? 0 : 1 + (size < 9.995);
    return with_decimals(size * sign, decimals, " ", units[unit]);
}

struct units_text units_duration(int64_t ns) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return scaled((double)ns, units, COUNT_OF(units));
}

struct units_text units_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    return scaled(bytes, units, COUNT_OF(units));
}

struct units_text units_rate(double bytes_per_s) {
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s"};
    return scaled(bytes_per_s, units, COUNT_OF(units));
}

struct units_text units_amount(double amount) {
    static const char *const units[] = {"", "k", "M", "G", "T", "P"};
    return amount < 999.5 ? with_decimals(amount, 0, "", "") : scaled(amount, units, COUNT_OF(units));
}

struct units_text units_percent(double share) {
    return with_decimals(share * 100, 1, "", "%");
}

struct units_text units_count(uint64_t count) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct units_text result = {{0}};
    char *next = result.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

struct units_text units_counted(uint64_t count, const char *noun) {
    struct units_text result = units_count(count);
    const size_t used = strlen(result.text), noun_bytes = strlen(noun);
    const bool takes_es = noun_bytes >= 2 && strcmp(noun + noun_bytes - 2, "ch") == 0;
    snprintf(result.text + used, sizeof result.text - used, " %s%s", noun,
             count != 1 && takes_es ? "es" : units_plural(count));
    return result;
}

const char *units_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
