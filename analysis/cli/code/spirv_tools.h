/* SPIRV-Tools, which only the command links. The one that it was built with may be older than a module. */
#ifndef VKLAP_CLI_CODE_SPIRV_TOOLS_H
#define VKLAP_CLI_CODE_SPIRV_TOOLS_H

#include "render/render.h"

/* Whether the module has instructions or operands of extensions that the tools do not know. */
bool spirv_tools_are_too_old(const uint32_t *words, size_t word_count);

/* Why the module is not valid for Vulkan, in the pool; or NULL. */
const char *spirv_tools_fault(const uint32_t *words, size_t word_count, struct pool *pool);

/* The whole module as spirv-as takes it, in the pool; or NULL. */
const char *spirv_tools_text(const uint32_t *words, size_t word_count, struct pool *pool);

render_disassembler spirv_tools_disassemble;

#endif
