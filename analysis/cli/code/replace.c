#include "cli/code/replace.h"

#include "base/guest.h"
#include "cli/code/spirv_tools.h"
#include "cli/launch/layer_env.h"
#include "spirv/file.h"

/* Line ends stand between the pairs, so a comma is part of a name. */
void cli_replace_take(const struct cli_parser *parser) {
    static char setting[REPLACE_SETTING_BYTES];
    char typed[2 * REPLACE_SETTING_BYTES];
    if (!*parser->value || (size_t)snprintf(typed, sizeof typed, "%s%s\n", setting, parser->value) >= sizeof typed ||
        !replace_parse(typed, setting))
        cli_refuse_value(parser, REPLACE_WORDS);
    layer_env_set(SETTING_REPLACE, setting);
}

static bool check_file(const struct replace_request *request) {
    struct pool pool = {0};
    size_t word_count;
    const char *problem, *fault = NULL;
    uint32_t *words = spirv_file_read(request->file, &word_count, &problem);
    if (words && spirv_tools_are_too_old(words, word_count))
        guest_say("%s was not validated: it uses an extension that is newer than vklap's SPIRV-Tools", request->file);
    else if (words && (fault = spirv_tools_fault(words, word_count, &pool)))
        problem = pool_format(&pool, "it is not valid SPIR-V for Vulkan: %s", fault);
    if (problem)
        guest_say("cannot replace '%s' with %s: %s", request->kernel, request->file, problem);
    free(words);
    pool_free(&pool);
    return !problem;
}

bool cli_replace_check_files(const char *setting) {
    bool are_valid = true;
    for (struct replace_request request; replace_next(&setting, &request);)
        are_valid &= check_file(&request);
    return are_valid;
}

static bool check_request(const struct replace_request *request, const struct report *report, bool says_refusal) {
    const report_rows *kernels = report ? &report->kernels : &(report_rows){0};
    bool is_matched = false, is_refused = false;
    ARRAY_EACH (row, kernels) {
        const struct capture_kernel *facts = row->kernel ? &row->kernel->facts : NULL;
        if (!facts || strcmp(facts->replace_kernel, request->kernel) != 0)
            continue;
        is_matched = true;
        if (says_refusal && !facts->replacement_hash && !is_refused)
            guest_say("'%s' was not replaced. %s", row->name, facts->replace_words);
        is_refused |= !facts->replacement_hash;
    }
    if (!is_matched && report && report->counts.missed[CAPTURE_MISS_PAUSED])
        guest_say("cannot tell whether '%s' was replaced: no kernel of that name or hash ran outside a pause",
                  request->kernel);
    else if (!is_matched)
        guest_say("nothing was replaced for '%s': the run recorded no kernel of that name or hash", request->kernel);
    return is_matched && !is_refused;
}

bool cli_replace_check_run(const struct settings *settings, const struct report *report) {
    const char *setting = settings->replace;
    bool are_done = true;
    for (struct replace_request request; replace_next(&setting, &request);)
        are_done &= check_request(&request, report, settings->quiet);
    return are_done;
}
