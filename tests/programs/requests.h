/* Lets a test or a benchmark steer a program, one request at a time.
 *
 * With requests as arguments, the program does each and prints only its checksum. With none, it prints
 * "@ pid=N", then takes a request from each line of stdin, and answers with a line "@ KEY=NUMBER ...". */
#ifndef VKLAP_PROGRAMS_REQUESTS_H
#define VKLAP_PROGRAMS_REQUESTS_H

#include <stddef.h>
#include <stdint.h>

/* A request is a verb and up to this many numbers. Those left out are 0. */
enum {
    REQUEST_MAX_NUMBERS = 8
};

/* Times are per unit of work, and 0 where they do not apply. */
struct answer {
    double wall_ns, gpu_ns;
    uint32_t checksum; /* of the results */
};

struct request_kind {
    const char *verb;
    struct answer (*run)(void *context, const uint32_t *numbers);
};

/* `kinds` ends with a zeroed one, and `arguments` with NULL. An unknown request ends the program. */
void requests_serve(const struct request_kind *kinds, void *context, char **arguments);

/* Sends Vulkan calls through vklap or past it: see tests/bench/bypass.c. So does the request "route N". */
void requests_take_route(uint32_t route);

uint32_t requests_checksum(const void *bytes, size_t size_bytes);

#endif
