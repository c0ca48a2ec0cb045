#include "kernels/replace/requests.h"

#include "base/folder.h"
#include "base/guest.h"
#include "naming/choice.h"
#include "naming/loaded_symbols.h"
#include "settings/user_names.h"
#include "spirv/file.h"
#include "spirv/spirv.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool is_loaded;
    ARRAY(struct replace_order) orders;
    struct user_names user;
    struct loaded_symbols symbols;
} asked;

void replace_add_object(const struct loaded_object *object) {
    pthread_mutex_lock(&lock);
    loaded_symbols_add(&asked.symbols, &(struct capture_object){object->path, object->build_id});
    pthread_mutex_unlock(&lock);
}

/* The report warns of faults in files of names. */
static void load(void) {
    struct replace_order order = {0};
    for (const char *rest = run.settings.replace; replace_next(&rest, &order.request);) {
        order.words = spirv_file_read(order.request.file, &order.word_count, &order.problem);
        order.module = spirv_module_parse(order.words, order.word_count);
        if (!ARRAY_PUSH(&asked.orders, order)) {
            free(order.words);
            spirv_module_free(order.module);
        }
    }
    char path[PATH_MAX];
    const char *file = secure_getenv(NAMES_VARIABLE);
    struct names_warnings warnings = {0};
    if (*run.settings.output_dir && folder_join(run.settings.output_dir, NAMES_FILE, path))
        user_names_load(&asked.user, path, false, &warnings);
    if (file && *file)
        user_names_load(&asked.user, file, false, &warnings);
    names_warnings_cut(&warnings, 0);
    asked.is_loaded = true;
}

/* The file sum.hlsl may hold the kernels `sum` and `clear`, or only a `run` that a report calls sum. The user's code
 * shows which is meant: it must be for this kernel's entry function, and for none of the file's name. */
static bool is_written_for(const struct replace_order *order, const struct capture_kernel *kernel, const char *name) {
    struct spirv_kernel code;
    return order->module && !spirv_module_kernel(order->module, name, NULL, 0, &code) &&
           spirv_module_kernel(order->module, kernel->entry_point, NULL, 0, &code) &&
           (!names_is_stock(kernel->entry_point) || strcmp(code.function_name, kernel->function_name) == 0);
}

static bool is_meant(const struct replace_order *order, const struct capture_kernel *kernel,
                     const struct names_clue *clue) {
    const char *users = user_names_find(&asked.user, kernel, clue->name);
    return clue->claim != NAMES_CLAIM_WEAK &&
           (names_is_meant(order->request.kernel, kernel, clue->name) ||
            (users && names_is_meant(order->request.kernel, kernel, users))) &&
           (clue->claim == NAMES_CLAIM_SURE || is_written_for(order, kernel, clue->name));
}

const struct replace_order *replace_find_order(const struct capture_kernel *kernel) {
    pthread_mutex_lock(&lock);
    if (!asked.is_loaded)
        load();
    struct names_clues clues;
    names_list(kernel, false, loaded_symbols_find, &asked.symbols, &clues);
    struct replace_order *found = NULL;
    ARRAY_EACH (clue, &clues) {
        ARRAY_EACH (order, &asked.orders) {
            if (!found && is_meant(order, kernel, clue)) {
                found = order;
                found->is_matched = true;
            }
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void replace_say_refusal(const struct replace_order *order, const char *words) {
    pthread_mutex_lock(&lock);
    if (!order->is_refused && !run.settings.quiet)
        guest_say("'%s' runs its own code. %s", order->request.kernel, words);
    asked.orders.items[order - asked.orders.items].is_refused = true;
    pthread_mutex_unlock(&lock);
}

/* A process may end while another thread makes a kernel, or be a fork of one that did. */
void replace_say_unmatched(void) {
    if (run.settings.quiet || pthread_mutex_trylock(&lock) != 0)
        return;
    ARRAY_EACH (order, &asked.orders)
        if (!order->is_matched)
            guest_say("nothing was replaced for '%s': this process made no kernel of that name", order->request.kernel);
    pthread_mutex_unlock(&lock);
}
