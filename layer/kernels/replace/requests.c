#include "kernels/replace/requests.h"

#include "base/folder.h"
#include "base/guest.h"
#include "base/map.h"
#include "base/pool.h"
#include "naming/choice.h"
#include "settings/user_names.h"
#include "spirv/file.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool is_loaded;
    ARRAY(struct replace_order) orders;
    struct user_names user;
    ARRAY(struct loaded_object) unread;
    struct map objects; /* by a hash of their paths */
    struct map symbols; /* their names, by the hash of the module that they hold */
    struct pool pool;
} asked;

void replace_add_object(const struct loaded_object *object) {
    const uint64_t key = map_key_text(0, object->path);
    pthread_mutex_lock(&lock);
    if (!map_find(&asked.objects, key, &(size_t){0}) && map_put(&asked.objects, key, 0)) {
        struct loaded_object copy = *object;
        copy.path = (char *)pool_text(&asked.pool, object->path);
        (void)ARRAY_PUSH(&asked.unread, copy);
    }
    pthread_mutex_unlock(&lock);
}

static const char *known_symbol(uint64_t body_hash) {
    size_t name;
    return map_find(&asked.symbols, body_hash, &name) ? (const char *)name : "";
}

static bool take_symbol(void *unused, const char *symbol, uint64_t body_hash) {
    (void)unused;
    char name[NAMES_TIDY_BYTES];
    return !names_tidy_symbol(symbol, name) || !names_is_better_symbol(name, known_symbol(body_hash)) ||
           map_put(&asked.symbols, body_hash, (size_t)pool_text(&asked.pool, name));
}

static const char *find_symbol(void *unused, uint64_t body_hash) {
    (void)unused;
    ARRAY_EACH (object, &asked.unread)
        elf_scan(&(struct capture_object){object->path, object->build_id}, take_symbol, NULL);
    asked.unread.count = 0;
    return known_symbol(body_hash);
}

/* The report warns of faults in files of names. */
static void load(void) {
    struct replace_order order = {0};
    for (const char *rest = run.settings.replace; replace_next(&rest, &order.request);) {
        order.words = spirv_file_read(order.request.file, &order.word_count, &order.problem);
        if (!ARRAY_PUSH(&asked.orders, order))
            free(order.words);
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

const struct replace_order *replace_find_order(const struct capture_kernel *kernel) {
    pthread_mutex_lock(&lock);
    if (!asked.is_loaded)
        load();
    char scratch[NAMES_TIDY_BYTES];
    enum names_source source;
    const char *name = names_choose(kernel, find_symbol, NULL, &source, scratch);
    const char *users = user_names_find(&asked.user, kernel, name);
    struct replace_order *found = NULL;
    ARRAY_EACH (order, &asked.orders) {
        if (!found && (names_is_meant(order->request.kernel, kernel, name) ||
                       (users && names_is_meant(order->request.kernel, kernel, users)))) {
            found = order;
            found->is_matched = true;
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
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
