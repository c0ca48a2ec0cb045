/* Runs a model on llama.cpp's first Vulkan device: llama MODEL [REQUEST]...
 * Requests are "generate TOKENS", "prompt TOKENS" and "turns TOKENS ROUTE...", each from an empty context. Times are
 * per token. */
#include <dlfcn.h>
#include <err.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <llama.h>

#include "base/clock.h"
#include "requests.h"

enum {
    MAX_TOKENS = 512
};

static void log_errors(enum ggml_log_level level, const char *text, void *context) {
    (void)context;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

/* Puts `count` more tokens through the model, which has had `done`. */
static void decode_batch(struct llama_context *context, uint32_t done, uint32_t count, struct answer *answer) {
    if (count == 0 || done + count > MAX_TOKENS)
        errx(EXIT_FAILURE, "a request takes 1 to %d tokens", MAX_TOKENS);
    const uint32_t vocabulary = (uint32_t)llama_vocab_n_tokens(llama_model_get_vocab(llama_get_model(context)));
    llama_token tokens[MAX_TOKENS];
    for (uint32_t i = 0; i < count; i++)
        tokens[i] = (llama_token)((done + i) * 7919 % vocabulary);
    if (done == 0)
        llama_memory_clear(llama_get_memory(context), false);

    const int64_t start_ns = clock_now_ns();
    if (llama_decode(context, llama_batch_get_one(tokens, (int32_t)count)) != 0)
        errx(EXIT_FAILURE, "llama_decode failed");
    llama_synchronize(context);
    answer->wall_ns += (double)(clock_now_ns() - start_ns);

    const float *logits = llama_get_logits_ith(context, -1);
    if (!isfinite(logits[0]))
        errx(EXIT_FAILURE, "the first logit is %g", logits[0]);
    answer->checksum = answer->checksum * 31 + requests_checksum(logits, vocabulary * sizeof *logits);
}

static struct answer generate(void *context, const uint32_t *numbers) {
    struct answer answer = {0};
    for (uint32_t done = 0; done < numbers[0]; done++)
        decode_batch(context, done, 1, &answer);
    answer.wall_ns /= numbers[0];
    return answer;
}

static struct answer prompt(void *context, const uint32_t *numbers) {
    struct answer answer = {0};
    decode_batch(context, 0, numbers[0], &answer);
    answer.wall_ns /= numbers[0];
    return answer;
}

/* Generates TOKENS by each of the routes of tests/bench/bypass.c in turn, up to the first 0. Before its own answer it
 * gives one for each token. */
static struct answer turns(void *context, const uint32_t *numbers) {
    struct answer answer = {0};
    for (uint32_t turn = 1, done = 0; turn < REQUEST_MAX_NUMBERS && numbers[turn]; turn++) {
        requests_take_route(numbers[turn]);
        for (uint32_t i = 0; i < numbers[0]; i++) {
            answer.wall_ns = 0;
            decode_batch(context, done++, 1, &answer);
            printf("@ wall_ns=%.0f\n", answer.wall_ns);
        }
    }
    return answer;
}

/* The back ends lie beside libllama. */
static ggml_backend_dev_t load_device(void) {
    Dl_info library;
    char *path = dladdr(dlsym(RTLD_NEXT, "llama_decode"), &library) ? strdup(library.dli_fname) : NULL;
    if (path)
        ggml_backend_load_all_from_path(dirname(path));
    free(path);
    ggml_backend_dev_t device = ggml_backend_dev_by_name("Vulkan0");
    if (!device)
        errx(EXIT_FAILURE, "llama.cpp found no Vulkan device; for lavapipe, set GGML_VK_VISIBLE_DEVICES=0");
    return device;
}

int main(int argc, char **argv) {
    if (argc < 2)
        errx(EXIT_FAILURE, "usage: llama MODEL [REQUEST]...");
    llama_log_set(log_errors, NULL);
    ggml_backend_dev_t devices[] = {load_device(), NULL};
    llama_backend_init();

    struct llama_model_params placement = llama_model_default_params();
    placement.devices = devices;
    placement.n_gpu_layers = -1;
    struct llama_model *model = llama_model_load_from_file(argv[1], placement);
    struct llama_context_params sizes = llama_context_default_params();
    sizes.n_ctx = sizes.n_batch = sizes.n_ubatch = MAX_TOKENS;
    sizes.n_threads = sizes.n_threads_batch = 1; /* the host only looks up embeddings */
    struct llama_context *context = model ? llama_init_from_model(model, sizes) : NULL;
    if (!context)
        errx(EXIT_FAILURE, "cannot load %s", argv[1]);

    requests_serve((const struct request_kind[]){{"generate", generate}, {"prompt", prompt}, {"turns", turns}, {0}},
                   context, argv + 2);
    llama_free(context);
    llama_model_free(model);
    llama_backend_free();
    return EXIT_SUCCESS;
}
