#include "report/inspection/figures.h"

const char *report_limiter_key(enum report_limiter limiter) {
#define X(name, key) key,
    static const char *const keys[] = {REPORT_LIMITERS(X) NULL};
    return keys[limiter];
}

const char *report_arithmetic_key(enum capture_arithmetic arithmetic) {
    static const char *const keys[] = {CAPTURE_ARITHMETICS(X)};
#undef X
    return keys[arithmetic];
}

const char *report_space_key(enum capture_space space) {
    static const char *const keys[CAPTURE_SPACE_COUNT] = {"buffer", "uniform", "address", "image", "shared"};
    return keys[space];
}
