#include "requests.h"

#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"

void requests_take_route(uint32_t route) {
    void *layer = dlopen("libbypass_layer.so", RTLD_NOW | RTLD_NOLOAD);
    if (!layer)
        errx(EXIT_FAILURE, "the bypass layer is not loaded");
    ((void (*)(uint32_t))dlsym(layer, "bypass_route"))(route);
}

static struct answer run_request(const struct request_kind *kinds, void *context, char *request) {
    char *rest = request + strcspn(request, " \n");
    size_t verb_bytes = (size_t)(rest - request);
    uint32_t numbers[REQUEST_MAX_NUMBERS];
    for (size_t i = 0; i < REQUEST_MAX_NUMBERS; i++)
        numbers[i] = (uint32_t)strtoul(rest, &rest, 10);
    if (strncmp(request, "route ", strlen("route ")) == 0) {
        requests_take_route(numbers[0]);
        return (struct answer){0};
    }
    for (; kinds->verb; kinds++)
        if (strlen(kinds->verb) == verb_bytes && strncmp(kinds->verb, request, verb_bytes) == 0)
            return kinds->run(context, numbers);
    errx(EXIT_FAILURE, "unknown request: %s", request);
}

void requests_serve(const struct request_kind *kinds, void *context, char **arguments) {
    if (*arguments) {
        for (; *arguments; arguments++)
            printf("%08" PRIx32 "\n", run_request(kinds, context, *arguments).checksum);
        return;
    }
    printf("@ pid=%d\n", getpid());
    for (char line[256]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        struct answer answer = run_request(kinds, context, line);
        printf("@ wall_ns=%.3f gpu_ns=%.3f checksum=%" PRIu32 "\n", answer.wall_ns, answer.gpu_ns, answer.checksum);
    }
}

uint32_t requests_checksum(const void *bytes, size_t size_bytes) {
    return (uint32_t)XXH3_64bits(bytes, size_bytes);
}
