/* Values as people type them. Letter case never matters, nor does the program's locale. False for a bad value. */
#ifndef VKLAP_SETTINGS_VALUE_H
#define VKLAP_SETTINGS_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What each kind of value looks like, to complete "expected ...". */
#define VALUE_SWITCH_WORDS "true|false|on|off|1|0"
#define VALUE_DURATION_WORDS "seconds, or a time such as 250ms, 1.5s, 10min or 2h"
#define VALUE_SIZE_WORDS "megabytes, or a size such as 500kB, 64MB or 2GB"

/* `choices` is "a|b|c". */
bool value_parse_choice(const char *text, const char *choices, size_t *place);
bool value_parse_switch(const char *text, bool *on);
bool value_parse_duration(const char *text, int64_t *ns);
bool value_parse_size(const char *text, uint64_t *bytes);

#endif
