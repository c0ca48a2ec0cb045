/* Finds the request of the setting `replace` that names a kernel as a report would. Thread-safe. */
#ifndef VKLAP_LAYER_KERNELS_REPLACE_REQUESTS_H
#define VKLAP_LAYER_KERNELS_REPLACE_REQUESTS_H

#include "core/host_log.h"
#include "core/run.h"

/* It lasts as long as the process. Its file is read once, when the first kernel is made. */
struct replace_order {
    struct replace_request request;
    uint32_t *words; /* NULL if the file is no use */
    size_t word_count;
    struct spirv_module *module; /* of the words, or NULL */
    const char *problem;
    bool is_matched, is_refused;
};

static inline bool replace_is_asked(void) {
    return *run.settings.replace;
}

/* The file's symbols are read only once a kernel has no better name. */
void replace_add_object(const struct loaded_object *object);

/* The first that fits, or NULL. */
const struct replace_order *replace_find_order(const struct capture_kernel *kernel);

/* Tells the user, once for each order, that its file was refused. Under `vklap run` the report does that. */
void replace_say_refusal(const struct replace_order *order, const char *words);

/* For the end of the process: tells the user of requests that named none of its kernels. */
void replace_say_unmatched(void);

#endif
