/* Writes a LLaMA model of noise, for timing: llama_model tiny|1b|7b f16|q4_0|q4_K FILE */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <ggml.h>
#include <gguf.h>

#include "base/array.h"

enum {
    MAX_TENSORS = 512,
    NOISE_RUN = 256,   /* a whole number of blocks of every type */
    NOISE_RUNS = 4099, /* a prime, so that no two rows of a matrix are alike */
};

static const struct shape {
    const char *name;
    uint32_t layers, width, hidden_width, heads, key_heads, vocabulary;
} shapes[] = {
    {"tiny", 2, 256, 512, 4, 2, 512},
    {"1b", 22, 2048, 5632, 32, 4, 32000},   /* as TinyLlama */
    {"7b", 32, 4096, 11008, 32, 32, 32000}, /* as Llama 2 */
};

struct model {
    const struct shape *shape;
    enum ggml_type type;
    struct ggml_context *tensors;
    struct gguf_context *file;
};

static const struct shape *find_shape(const char *name) {
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    errx(EXIT_FAILURE, "unknown size %s", name);
}

static enum ggml_type find_type(const char *name) {
    const enum ggml_type types[] = {GGML_TYPE_F16, GGML_TYPE_Q4_0, GGML_TYPE_Q4_K};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcasecmp(ggml_type_name(types[i]), name) == 0)
            return types[i];
    errx(EXIT_FAILURE, "unknown type %s", name);
}

static void describe_settings(const struct model *model) {
    const struct shape *shape = model->shape;
    gguf_set_val_str(model->file, "general.architecture", "llama");
    gguf_set_val_str(model->file, "tokenizer.ggml.model", "none");
    gguf_set_val_u32(model->file, "llama.vocab_size", shape->vocabulary);
    gguf_set_val_u32(model->file, "llama.context_length", 2048);
    gguf_set_val_u32(model->file, "llama.block_count", shape->layers);
    gguf_set_val_u32(model->file, "llama.embedding_length", shape->width);
    gguf_set_val_u32(model->file, "llama.feed_forward_length", shape->hidden_width);
    gguf_set_val_u32(model->file, "llama.attention.head_count", shape->heads);
    gguf_set_val_u32(model->file, "llama.attention.head_count_kv", shape->key_heads);
    gguf_set_val_f32(model->file, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
}

/* A tensor of one row holds a norm's weights, which are never quantised. */
static void describe_tensor(const struct model *model, const char *scope, const char *name, int64_t columns,
                            int64_t rows) {
    struct ggml_tensor *tensor =
        ggml_new_tensor_2d(model->tensors, rows == 1 ? GGML_TYPE_F32 : model->type, columns, rows);
    gguf_add_tensor(model->file, ggml_format_name(tensor, "%s%s.weight", scope, name));
}

static void describe_tensors(const struct model *model) {
    const struct shape *shape = model->shape;
    const uint32_t width = shape->width, key_width = width / shape->heads * shape->key_heads;
    describe_tensor(model, "", "token_embd", width, shape->vocabulary);
    for (uint32_t layer = 0; layer < shape->layers; layer++) {
        char scope[32];
        snprintf(scope, sizeof scope, "blk.%u.", layer);
        describe_tensor(model, scope, "attn_norm", width, 1);
        describe_tensor(model, scope, "attn_q", width, width);
        describe_tensor(model, scope, "attn_k", width, key_width);
        describe_tensor(model, scope, "attn_v", width, key_width);
        describe_tensor(model, scope, "attn_output", width, width);
        describe_tensor(model, scope, "ffn_norm", width, 1);
        describe_tensor(model, scope, "ffn_gate", width, shape->hidden_width);
        describe_tensor(model, scope, "ffn_up", width, shape->hidden_width);
        describe_tensor(model, scope, "ffn_down", shape->hidden_width, width);
    }
    describe_tensor(model, "", "output_norm", width, 1);
    describe_tensor(model, "", "output", width, shape->vocabulary);
}

/* Bytes that are handed out round and round. */
struct ring {
    const char *bytes;
    size_t size_bytes, position;
};

static void write_from(struct ring *ring, size_t size_bytes, FILE *out) {
    while (size_bytes > 0) {
        size_t rest = ring->size_bytes - ring->position, taken = size_bytes < rest ? size_bytes : rest;
        fwrite(ring->bytes + ring->position, 1, taken, out);
        ring->position = (ring->position + taken) % ring->size_bytes;
        size_bytes -= taken;
    }
}

/* Scaled so that a row's product keeps its input's size, and nothing overflows in 32 layers. */
static struct ring make_noise(const struct model *model) {
    static float weights[NOISE_RUNS * NOISE_RUN], encoded[NOISE_RUNS * NOISE_RUN];
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = (float)((2 * erand48(seed) - 1) * sqrt(3.0 / model->shape->width));
    size_t size_bytes = ggml_quantize_chunk(model->type, weights, encoded, 0, NOISE_RUNS, NOISE_RUN, NULL);
    return (struct ring){(const char *)encoded, size_bytes, 0};
}

/* Every tensor's size is a multiple of the file's alignment, so none needs padding. */
static void append_weights(const struct model *model, const char *path) {
    FILE *out = fopen(path, "ab");
    if (!out)
        err(EXIT_FAILURE, "%s", path);
    const float one = 1;
    struct ring noise = make_noise(model), ones = {(const char *)&one, sizeof one, 0};
    for (int64_t i = 0; i < gguf_get_n_tensors(model->file); i++)
        write_from(gguf_get_tensor_type(model->file, i) == GGML_TYPE_F32 ? &ones : &noise,
                   gguf_get_tensor_size(model->file, i), out);
    if (ferror(out) || fclose(out) != 0)
        err(EXIT_FAILURE, "%s", path);
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: llama_model tiny|1b|7b f16|q4_0|q4_K FILE");
    const struct ggml_init_params room = {.mem_size = MAX_TENSORS * ggml_tensor_overhead(), .no_alloc = true};
    const struct model model = {find_shape(argv[1]), find_type(argv[2]), ggml_init(room), gguf_init_empty()};
    describe_settings(&model);
    describe_tensors(&model);
    if (!gguf_write_to_file(model.file, argv[3], true))
        errx(EXIT_FAILURE, "cannot write %s", argv[3]);
    append_weights(&model, argv[3]);
    gguf_free(model.file);
    ggml_free(model.tensors);
    return EXIT_SUCCESS;
}
