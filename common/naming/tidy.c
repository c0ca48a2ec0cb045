#include "naming/tidy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"

#define DIGITS "0123456789"
#define IDENTIFIER_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LINKER_PREFIX "_binary_" /* `ld -b binary` makes _binary_NAME_start */

struct text_piece {
    const char *text;
    size_t bytes;
};

/* Words that say what the bytes are, and not what the kernel does. */
static const char *const packaging_words[] = {"data", "spv",  "spirv", "comp",   "code",   "bytes", "bytecode",
                                              "bin",  "glsl", "hlsl",  "binary", "shader", "words", "cs"};
/* Words that may be part of a good name, but are none alone. */
static const char *const vague_words[] = {"main", "compute", "kernel", "shaders", "source", "input", "stdin", "g", "k"};

/* What the names of stock entry points are made of. A word stands before those that it starts with. */
static const char *const stock_words[] = {"_",     "main",  "cs",       "compute", "comp",   "kernel", "shader",
                                          "entry", "point", "dawn",     "tint",    "symbol", "inner",  "vertex",
                                          "vert",  "vs",    "fragment", "frag",    "fs",     "ps"};

static bool is_one_of(struct text_piece word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == word.bytes && strncasecmp(words[i], word.text, word.bytes) == 0)
            return true;
    return false;
}

static bool is_packaging(struct text_piece word) {
    return is_one_of(word, packaging_words, COUNT_OF(packaging_words));
}

static bool is_telling(struct text_piece word) {
    return word.bytes > 0 && !is_packaging(word) && !is_one_of(word, vague_words, COUNT_OF(vague_words));
}

static bool keep_if_telling(struct text_piece word, char name[NAMES_TIDY_BYTES]) {
    if (!is_telling(word))
        return false;
    snprintf(name, NAMES_TIDY_BYTES, "%.*s", (int)word.bytes, word.text);
    return true;
}

static struct text_piece strip_packaging(struct text_piece name) {
    while (name.bytes > 0 && *name.text == '_')
        name = (struct text_piece){name.text + 1, name.bytes - 1};
    for (;;) {
        const char *joint = memrchr(name.text, '_', name.bytes);
        size_t kept = joint ? (size_t)(joint - name.text) : 0;
        if (!joint || !is_packaging((struct text_piece){joint + 1, name.bytes - kept - 1}))
            return name;
        name.bytes = kept;
    }
}

/* Rust ends a path with 'h' and 16 hexadecimal digits. */
static bool is_rust_hash(struct text_piece part) {
    return part.bytes == 17 && part.text[0] == 'h' && strspn(part.text + 1, DIGITS "abcdef") >= 16;
}

/* A mangled name holds its scopes and then itself, each after its length. The innermost that tells anything wins. */
static struct text_piece innermost_part(struct text_piece mangled) {
    struct text_piece best = {mangled.text, 0};
    const char *end = mangled.text + mangled.bytes;
    for (const char *at = mangled.text, *last_end = NULL; (at += strcspn(at, DIGITS)) < end;) {
        bool is_abi_tag = at[-1] == 'B' && at - 1 == last_end;
        char *text = NULL;
        size_t bytes = strtoul(at, &text, 10);
        if (bytes > (size_t)(end - text))
            break;
        struct text_piece part = {text, bytes};
        bool is_unnamed_scope = strncmp(text, "_GLOBAL__N", strlen("_GLOBAL__N")) == 0;
        if (!is_abi_tag && !is_unnamed_scope && !is_rust_hash(part) && is_telling(strip_packaging(part)))
            best = part;
        at = last_end = text + bytes;
    }
    return best;
}

bool names_tidy_symbol(const char *symbol, char name[NAMES_TIDY_BYTES]) {
    /* Compilers append ".0" or ".lto_priv.1" to local names. */
    struct text_piece whole = {symbol, strspn(symbol, IDENTIFIER_CHARACTERS)};
    const size_t prefix_bytes = strlen(LINKER_PREFIX), suffix_bytes = strlen("_start");
    if (strncmp(symbol, "_Z", 2) == 0)
        whole = innermost_part(whole);
    else if (whole.bytes >= prefix_bytes + suffix_bytes && strncmp(symbol, LINKER_PREFIX, prefix_bytes) == 0 &&
             strncmp(symbol + whole.bytes - suffix_bytes, "_start", suffix_bytes) == 0)
        whole = (struct text_piece){symbol + prefix_bytes, whole.bytes - prefix_bytes - suffix_bytes};
    return keep_if_telling(strip_packaging(whole), name);
}

bool names_tidy_path(const char *path, char name[NAMES_TIDY_BYTES]) {
    const char *file = path;
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            file = at + 1;
    return *file != '<' && keep_if_telling((struct text_piece){file, strcspn(file, ".")}, name);
}

void names_tidy_spirv_path(const char *path, char name[NAMES_TIDY_BYTES]) {
    const char *file = strrchr(path, '/') + 1, *folder = memrchr(path, '/', (size_t)(file - 1 - path));
    struct text_piece stem = {file, strlen(file)};
    for (const char *dot; (dot = memrchr(file, '.', stem.bytes)); stem.bytes = (size_t)(dot - file))
        if (!is_packaging((struct text_piece){dot + 1, stem.bytes - (size_t)(dot + 1 - file)}))
            break;
    if (!keep_if_telling(stem, name) &&
        !(folder && keep_if_telling((struct text_piece){folder + 1, (size_t)(file - folder - 2)}, name)))
        snprintf(name, NAMES_TIDY_BYTES, "%.*s", (int)stem.bytes, file);
}

static bool skip(const char **text, const char *start) {
    const bool is_there = strncmp(*text, start, strlen(start)) == 0;
    *text += is_there ? strlen(start) : 0;
    return is_there;
}

/* Dawn writes "DawnDbg=DEVICE;Dawn_KIND_LABEL", or stops after KIND. TensorFlow.js gives it labels that all end so. */
const char *names_tidy_label(const char *label, char scratch[NAMES_TIDY_BYTES]) {
    static const char ending[] = "Program";
    const char *rest = label;
    if (skip(&rest, "DawnDbg=")) {
        rest += strspn(rest, DIGITS);
        skip(&rest, ";");
    } else if (strncmp(rest, "Dawn_ShaderModule", strlen("Dawn_ShaderModule")) != 0 &&
               strncmp(rest, "Dawn_Compute", strlen("Dawn_Compute")) != 0) {
        return label;
    }
    if (skip(&rest, "Dawn_")) {
        rest += strcspn(rest, "_");
        skip(&rest, "_");
    }
    const size_t bytes = strlen(rest), kept_bytes = bytes - strlen(ending);
    if (bytes <= strlen(ending) || bytes >= NAMES_TIDY_BYTES || strcmp(rest + kept_bytes, ending) != 0 ||
        strspn(rest, IDENTIFIER_CHARACTERS) < bytes)
        return rest;
    snprintf(scratch, NAMES_TIDY_BYTES, "%.*s", (int)kept_bytes, rest);
    return scratch;
}

bool names_is_stock(const char *name) {
    for (size_t i = 0; *name && i < COUNT_OF(stock_words);) {
        const size_t bytes = strlen(stock_words[i]);
        const bool fits = strncasecmp(name, stock_words[i], bytes) == 0;
        name += fits ? bytes : 0;
        i = fits ? 0 : i + 1;
    }
    return !*name;
}

void names_of_hash(const struct capture_kernel *kernel, char name[NAMES_TIDY_BYTES]) {
    snprintf(name, NAMES_TIDY_BYTES, "kernel_%08" PRIx32,
             names_short_hash(kernel->code_hash ? kernel->code_hash : kernel->hash));
}
