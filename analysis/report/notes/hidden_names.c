#include "report/notes/hidden_names.h"

#define DAWN_ENTRY_POINT "dawn_entry_point"

static bool is_dawns(const struct names_kernel *kernel) {
    return strncmp(kernel->facts.entry_point, DAWN_ENTRY_POINT, strlen(DAWN_ENTRY_POINT)) == 0;
}

bool hidden_names_show_dawn(const struct report *report) {
    ARRAY_EACH (row, &report->kernels)
        if (is_dawns(row->kernel))
            return true;
    return false;
}

/* The switch that would give the kernel more names. */
static const char *advise(const struct names_kernel *kernel, bool is_vague) {
    const struct capture_kernel *facts = &kernel->facts;
    if (facts->flags & CAPTURE_KERNEL_WGPU_HIDES_LABELS)
        return "wgpu hides the labels of pipelines, shaders and passes. To see them, give its instance the debug flag: "
               "InstanceFlags::DEBUG in Rust, WGPUInstanceFlag_Debug in C, set_instance_extras(flags=[\"Debug\"]) in "
               "Python, or WGPU_DEBUG=1 if the program reads it.";
    if (!is_vague || !is_dawns(kernel))
        return NULL;
    if (!*facts->module_name && !*facts->debug_name)
        return "Dawn hides the kernels' names. To see them, switch on its toggles: pass "
               "enable-dawn-features=use_user_defined_labels_in_backend,disable_symbol_renaming to create() in "
               "Node.js, or to Chrome after two dashes.";
    return *facts->function_name ? NULL
                                 : "Dawn hides the names of entry points. To see them, add disable_symbol_renaming to "
                                   "its toggles (enable-dawn-features), or give each shader module a label of its own.";
}

const char *hidden_names_advice(const struct report *report, bool *is_urgent) {
    const char *found = NULL;
    *is_urgent = false;
    ARRAY_EACH (row, &report->kernels) {
        const struct names_kernel *kernel = row->kernel;
        const bool is_vague = kernel->source == NAMES_SOURCE_HASH || kernel->shows_hash ||
                              (kernel->source == NAMES_SOURCE_ENTRY_POINT && names_is_stock(kernel->base_name));
        const char *advice = advise(kernel, is_vague);
        if (advice && !*is_urgent) {
            found = advice;
            *is_urgent = is_vague;
        }
    }
    return found;
}
