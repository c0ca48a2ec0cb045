/* The lists of a report, which never change once it is made. */
#ifndef VKLAP_REPORT_LIST_H
#define VKLAP_REPORT_LIST_H

#include <stddef.h>
#include <stdint.h>

#define REPORT_LIST(type)                                                                                              \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
    } /* for ARRAY_EACH */

#define REPORT_NO_INDEX UINT32_MAX
#define REPORT_NO_TIME (-1)

#endif
