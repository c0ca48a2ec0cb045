/* Which render passes share a row, and what that is called. */
#include <stdio.h>

#include "capture/format/label.h"
#include "settings/settings.h"
#include "timeline/catalog.h"

/* "draw LABEL: SHADER", less what the pass lacks. Its text is made anew only when it changes. */
void catalog_name_pass(struct catalog *catalog, struct timeline_pass *pass) {
    char name[3 * CAPTURE_MAX_TEXT_BYTES];
    snprintf(name, sizeof name, "draw %s%s%s%s", pass->label, *pass->label && pass->shader ? ": " : "",
             pass->shader ? pass->shader->name : "", pass->has_more_shaders ? " and others" : "");
    if (!pass->name || strcmp(pass->name, name) != 0)
        pass->name = pool_text(&catalog->pool, name);
}

const struct timeline_pass *catalog_pass(struct catalog *catalog, const struct timeline_label *label,
                                         const struct names_kernel *shader, bool has_more_shaders) {
    char general[CAPTURE_MAX_TEXT_BYTES + 1];
    capture_label_generalise(label ? label->name : "", general);
    struct timeline_pass pass = {.shader = *general && has_more_shaders ? NULL : shader,
                                 .has_more_shaders = !*general && has_more_shaders};
    const uint64_t key =
        map_key_text(pass.shader ? 2 * (uint64_t)shader->index + 1 + pass.has_more_shaders : 0, general);
    size_t index;
    if (map_find(&catalog->passes, key, &index))
        return catalog->run.passes.items[index];
    catalog_will_change(catalog);
    const char *filter = catalog->options.kernel_filter;
    bool has_wanted_shader = false;
    if (pass.shader &&
        !(names_add_label(catalog->names, shader->index, "") && names_resolve_one(catalog->names, shader->index) &&
          catalog_filter_finds(catalog, shader, filter, &has_wanted_shader)))
        return NULL;
    pass.label = pool_text(&catalog->pool, general);
    catalog_name_pass(catalog, &pass);
    pass.is_wanted = !filter || settings_filter_matches(filter, "draw") || has_wanted_shader ||
                     settings_filter_matches(filter, pass.name);
    pass.index = (uint32_t)catalog->run.passes.count;
    struct timeline_pass *kept = pool_copy(&catalog->pool, &pass, sizeof pass);
    return !catalog->pool.failed && ARRAY_PUSH(&catalog->run.passes, kept) && map_put(&catalog->passes, key, pass.index)
               ? kept
               : NULL;
}
