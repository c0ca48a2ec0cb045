#include "oracle.h"

#include <err.h>
#include <spirv-tools/libspirv.h>

#include "scratch.h"

enum {
    VERSION_COUNT = 7
};

static uint32_t minor_of(uint32_t version) {
    return (version >> 8 & 0xff) % VERSION_COUNT;
}

struct loaded_module oracle_assemble(uint32_t version, const char *text) {
    static const spv_target_env targets[VERSION_COUNT] = {
        SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2, SPV_ENV_UNIVERSAL_1_3,
        SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5, SPV_ENV_UNIVERSAL_1_6};
    spv_context context = spvContextCreate(targets[minor_of(version)]);
    spv_binary binary = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvTextToBinary(context, text, strlen(text), &binary, &diagnostic) != SPV_SUCCESS)
        errx(EXIT_FAILURE, "%s, in:\n%s", diagnostic->error, text);
    struct loaded_module module = {"assembly", calloc(binary->wordCount, sizeof(uint32_t)), binary->wordCount};
    if (!module.words)
        err(EXIT_FAILURE, "assembly");
    memcpy(module.words, binary->code, module.word_count * sizeof *module.words);
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return module;
}

static bool is_valid(const uint32_t *words, size_t word_count, enum oracle_rules rules, bool says_why) {
    static const spv_target_env targets[VERSION_COUNT] = {
        SPV_ENV_VULKAN_1_0,           SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1,
        SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_VULKAN_1_2, SPV_ENV_VULKAN_1_3};
    spv_context context = spvContextCreate(targets[word_count > 1 ? minor_of(words[1]) : 0]);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, rules == ORACLE_SCALAR_LAYOUT);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, rules == ORACLE_SCALAR_LAYOUT);
    spvValidatorOptionsSetFriendlyNames(options, says_why);
    spv_diagnostic diagnostic = NULL;
    spv_result_t result =
        spvValidateWithOptions(context, options, &(spv_const_binary_t){words, word_count}, &diagnostic);
    if (result != SPV_SUCCESS && says_why && diagnostic)
        warnx("%s", diagnostic->error);
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}

enum oracle_rules oracle_judge(const struct loaded_module *module) {
    if (is_valid(module->words, module->word_count, ORACLE_STANDARD_LAYOUT, false))
        return ORACLE_STANDARD_LAYOUT;
    return is_valid(module->words, module->word_count, ORACLE_SCALAR_LAYOUT, false) ? ORACLE_SCALAR_LAYOUT
                                                                                    : ORACLE_INVALID;
}

/* Takes the words of two tries, which have none after a refusal, and frees them. */
static void judge_twin(const struct loaded_module *module, enum oracle_rules rules, const char *entry_point,
                       uint32_t push_offset_bytes, struct loaded_module twin, struct loaded_module again) {
    const char *fault = NULL;
    if (again.word_count != twin.word_count ||
        (twin.words && memcmp(again.words, twin.words, twin.word_count * sizeof *twin.words) != 0))
        fault = "is not always the same";
    else if (twin.words && rules != ORACLE_INVALID && !is_valid(twin.words, twin.word_count, rules, false) &&
             !is_valid(twin.words, twin.word_count, rules, true))
        fault = "is not valid";
    if (fault) {
        scratch_write("./failed.spv", module->words, module->word_count * sizeof *module->words);
        errx(EXIT_FAILURE, "%s (saved as failed.spv), entry point %s, push offset %u: the %s %s", module->path,
             entry_point, push_offset_bytes, twin.path, fault);
    }
    free(again.words);
    free(twin.words);
}

enum spirv_refusal oracle_rewrite(const struct loaded_module *module, enum oracle_rules rules,
                                  const struct spirv_clocks_options *options, struct spirv_clocks_result *result) {
    struct spirv_clocks_result again;
    enum spirv_refusal refusal = spirv_clocks_add(module->words, module->word_count, options, result);
    spirv_clocks_add(module->words, module->word_count, options, &again);
    judge_twin(module, rules, options->entry_point, options->push_offset_bytes,
               (struct loaded_module){"twin", result->words, result->word_count},
               (struct loaded_module){"twin", again.words, again.word_count});
    result->words = NULL;
    return refusal;
}

enum spirv_refusal oracle_count(const struct loaded_module *module, enum oracle_rules rules,
                                const struct spirv_count_options *options) {
    struct loaded_module twins[2];
    enum spirv_refusal refusal = SPIRV_ACCEPTED;
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        struct spirv_count_result result;
        refusal = spirv_count_add(module->words, module->word_count, options, &result);
        twins[i] = (struct loaded_module){"counter twin", result.words, result.word_count};
        spirv_count_plan_free(result.plan);
    }
    judge_twin(module, rules, options->entry_point, options->push_offset_bytes, twins[0], twins[1]);
    return refusal;
}
