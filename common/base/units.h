/* Numbers as people read them, whatever the locale: printf("%s", units_duration(ns).text). The text is ASCII, but for
 * the micro sign of UTF-8 in units_duration(). */
#ifndef VKLAP_BASE_UNITS_H
#define VKLAP_BASE_UNITS_H

#include <stdint.h>

struct units_text {
    char text[48];
};

struct units_text units_duration(int64_t ns);                      /* "850 ns", "2.31 µs", "45.0 ms", "1.50 s" */
struct units_text units_count(uint64_t count);                     /* "1,234,567" */
struct units_text units_bytes(double bytes);                       /* "1.50 MB", in powers of 1000 */
struct units_text units_rate(double bytes_per_s);                  /* "412 GB/s" */
struct units_text units_amount(double amount);                     /* "850", "2.31 M" */
struct units_text units_percent(double share);                     /* "12.5%" for 0.125 */
struct units_text units_counted(uint64_t count, const char *noun); /* "1 call", "1,234 dispatches"; a short noun */
const char *units_plural(uint64_t count);                          /* "s", or "" for 1 */

#endif
