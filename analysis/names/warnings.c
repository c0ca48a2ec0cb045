#include "names/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void names_warn(struct names_warnings *warnings, const char *format, ...) {
    if (warnings->count == NAMES_MAX_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&warnings->texts[warnings->count], format, arguments) >= 0)
        warnings->count++;
    va_end(arguments);
}

void names_warnings_cut(struct names_warnings *warnings, uint32_t kept_count) {
    while (warnings->count > kept_count)
        free(warnings->texts[--warnings->count]);
}
