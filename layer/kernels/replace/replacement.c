#include "kernels/replace/replacement.h"

#include <stdio.h>

#include "base/hash.h"
#include "kernels/heap_use.h"
#include "kernels/replace/fit.h"
#include "kernels/twin.h"

/* Gives NULL, or why the code cannot run. */
static const char *compile(struct device *device, const struct kernel *own, const struct replace_order *order,
                           struct fitting *fitting, struct replacement *made) {
    const struct kernel_source *source = fitting->source;
    if (!order->words)
        return order->problem;
    if (!source || !source_has_code(source))
        return "the program gave the kernel as a binary or an identifier, so its interface is unknown";
    if (source->is_bound_by_device)
        return "the device may bind the kernel itself, where vklap cannot swap it";
    if (spirv_interface_read(&fitting->own, source->module->words, source->module->word_count, source->entry_point,
                             own->record.constants, own->record.constant_count))
        return "the kernel's own interface cannot be read";
    const enum spirv_refusal refusal =
        spirv_interface_read(&fitting->other, order->words, order->word_count, source->entry_point,
                             own->record.constants, own->record.constant_count);
    if (refusal == SPIRV_REFUSED_NO_ENTRY_POINT) {
        snprintf(fitting->misfit, sizeof fitting->misfit, "it has no compute entry point named '%s'",
                 source->entry_point);
        return fitting->misfit;
    }
    if (refusal)
        return spirv_refusal_text(refusal);
    made->source = *source;
    made->source.module = module_create(device, order->words, order->word_count * sizeof *order->words);
    made->source.owns_module = true;
    made->kernel = kernel_intern(device, &made->source);
    fitting->other_workgroup = made->kernel->record.workgroup;
    if (!fitting_holds(fitting))
        return fitting->misfit;
    if (source->uses_heaps) { /* its mapped blocks may be longer; its shapes stay the kernel's */
        heap_use_read(&made->source);
        made->source.push = source->push;
    }
    made->handle = twin_compile(device, &made->source, order->words, order->word_count);
    return made->handle ? NULL : "the driver did not compile it";
}

struct replacement replacement_make(struct device *device, const struct kernel_source *source, const struct kernel *own,
                                    const struct replace_order *order) {
    struct replacement made = {0};
    struct fitting fitting = {.device = device, .source = source, .own_workgroup = own->record.workgroup};
    const char *refusal = compile(device, own, order, &fitting, &made);
    const char *slash = strrchr(order->request.file, '/'), *file = slash ? slash + 1 : order->request.file;
    char words[CAPTURE_MAX_TEXT_BYTES];
    struct capture_kernel record = own->record;
    record.replace_kernel = order->request.kernel;
    record.replace_words = words;
    if (!made.handle) {
        snprintf(words, sizeof words, "%.255s was refused: %s.", file, refusal);
        replace_say_refusal(order, words);
        made.kernel = kernel_described(own, &record);
    } else {
        const uint32_t *from = own->record.workgroup, *to = made.kernel->record.workgroup;
        const int used = snprintf(words, sizeof words, "%.255s ran in its place.", file);
        if (memcmp(from, to, sizeof record.workgroup) != 0)
            snprintf(
                words + used, sizeof words - (size_t)used,
                " Its workgroup is %ux%ux%u, and not %ux%ux%u, while the program's grid of workgroups stays: check "
                "the results.",
                to[0], to[1], to[2], from[0], from[1], from[2]);
        memcpy(record.workgroup, to, sizeof record.workgroup);
        record.spirv = made.kernel->record.spirv;
        record.replacement_hash = XXH3_64bits(order->words, order->word_count * sizeof *order->words) | 1;
        made.kernel = kernel_described(made.kernel, &record);
    }
    spirv_interface_free(&fitting.own);
    spirv_interface_free(&fitting.other);
    return made;
}
