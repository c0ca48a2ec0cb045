#include "settings/value.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"

/* Far beyond any use, and small enough that a few such times add up within 63 bits. */
#define LARGEST_QUANTITY 1e18

struct unit {
    const char *names;
    double scale;
};

bool value_parse_choice(const char *text, const char *choices, size_t *place) {
    const size_t bytes = strlen(text);
    for (size_t i = 0;; i++) {
        const size_t choice_bytes = strcspn(choices, "|");
        if (choice_bytes == bytes && strncasecmp(text, choices, bytes) == 0) {
            *place = i;
            return true;
        }
        if (!choices[choice_bytes])
            return false;
        choices += choice_bytes + 1;
    }
}

bool value_parse_switch(const char *text, bool *on) {
    size_t place;
    if (value_parse_choice(text, "false|true|off|on|no|yes", &place)) {
        *on = place % 2;
        return true;
    }
    char *end;
    const long long number = strtoll(text, &end, 10);
    if (end == text || *end)
        return false;
    *on = number != 0;
    return true;
}

/* A number that is not negative, then one of `units`. Only a zero gives 0, which tends to mean "no limit". */
static bool parse_quantity(const char *text, const struct unit *units, size_t unit_count, int64_t *quantity) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end;
    const double number = strtod_l(text, &end, plain);
    freelocale(plain);
    for (size_t i = 0, place; i < unit_count && end != text; i++) {
        const double scaled = number * units[i].scale + 0.5;
        if (value_parse_choice(end + strspn(end, " "), units[i].names, &place) &&
            (number == 0 || (scaled >= 1 && scaled <= LARGEST_QUANTITY))) {
            *quantity = (int64_t)scaled;
            return true;
        }
    }
    return false;
}

bool value_parse_duration(const char *text, int64_t *ns) {
    static const struct unit units[] = {{"|s|sec", 1e9}, {"ns", 1},     {"us|µs", 1e3}, {"ms", 1e6},
                                        {"m|min", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    return parse_quantity(text, units, COUNT_OF(units), ns);
}

bool value_parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {{"|M|MB", 1e6},  {"B", 1},        {"k|kB", 1e3},
                                        {"G|GB", 1e9},   {"T|TB", 1e12},  {"KiB", 0x1p10},
                                        {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    int64_t quantity;
    if (!parse_quantity(text, units, COUNT_OF(units), &quantity))
        return false;
    *bytes = quantity;
    return true;
}
