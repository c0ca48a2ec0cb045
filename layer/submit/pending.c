#include "submit/pending.h"

#include <signal.h>

#include "base/fence.h"
#include "capture/format/layout.h"

enum {
    SLOTS_FOR_OLDEST = 64
};

struct docket pending_docket;

/* Under the docket's lock. Others can write to its file, so all that steers a store is kept here. The process
 * may die, or a reader look, between any two stores to the file, so fences keep them in the order written. */
static struct {
    uint32_t serial;
    uint16_t next[1 + DOCKET_SLOTS]; /* of each slot: in its submission, or among the free ones */
    uint16_t first_free, free_count;
    size_t definition_bytes;
} slots;

static struct docket_slot *slot_at(uint16_t number) {
    return &pending_docket.page->slots[number - 1];
}

void pending_reset(void) {
    memset(&pending_docket, 0, sizeof pending_docket);
    pthread_mutex_init(&pending_docket.lock, NULL);
    pending_docket.page = &pending_docket.spare;
    slots.serial++;
    for (uint32_t number = 1; number <= DOCKET_SLOTS; number++)
        slots.next[number] = number < DOCKET_SLOTS ? (uint16_t)(number + 1) : 0;
    slots.first_free = 1;
    slots.free_count = DOCKET_SLOTS;
    slots.definition_bytes = 0;
}

/* The kernel ends a process whose thread faults with SIGBUS blocked. Each thread is asked once. */
static __attribute__((noinline)) void bar_if_unguarded(void) {
    static _Thread_local bool was_asked;
    sigset_t blocked;
    if (!was_asked && pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, SIGBUS)) {
        pending_docket.is_barred = true;
        docket_move(&pending_docket, &pending_docket.spare);
    }
    was_asked = true;
}

static inline void lock_docket(void) {
    pthread_mutex_lock(&pending_docket.lock);
    if (pending_docket.may_fault)
        bar_if_unguarded();
}

/* When the room is used up it starts again, since the capture has the earlier kernels by then. */
static __attribute__((noinline)) void define(struct kernel *kernel) {
    kernel->docket_serial = slots.serial;
    kernel->docket_key = docket_kernel_key(&kernel->record);
    struct capture_kernel record = {.id = 1}; /* its own id is the collector's to read and write */
    const size_t skipped = offsetof(struct capture_kernel, hash);
    memcpy((char *)&record + skipped, (const char *)&kernel->record + skipped, sizeof record - skipped);
    struct codec codec = {0};
    layout_write(&codec, TAG_KERNEL, &record);
    struct docket_page *page = pending_docket.page;
    if (!codec.fault && codec.written.count <= DOCKET_DEFINITION_BYTES) {
        if (slots.definition_bytes + codec.written.count > DOCKET_DEFINITION_BYTES)
            page->definition_bytes = slots.definition_bytes = 0;
        fence_keep_order();
        memcpy(page->definitions + slots.definition_bytes, codec.written.items, codec.written.count);
        fence_keep_order();
        page->definition_bytes = slots.definition_bytes += codec.written.count;
    }
    codec_free(&codec);
}

static inline uint64_t key_of(struct kernel *kernel) {
    if (kernel->docket_serial != slots.serial)
        define(kernel);
    return kernel->docket_key;
}

/* Gives the submission one more slot, which counts once it is published. */
static inline struct docket_slot *take_slot(struct pending *pending) {
    const uint16_t number = slots.first_free;
    slots.first_free = slots.next[number];
    slots.free_count--;
    slots.next[number] = pending->first_slot;
    pending->first_slot = number;
    return slot_at(number);
}

static inline void publish(struct docket_slot *slot, const struct capture_submission *record, uint32_t kernel_count) {
    slot->submit_ns = record->submit_ns;
    slot->seen_ns = 0;
    slot->queue = record->queue;
    slot->kernel_count = kernel_count;
    fence_keep_order();
    slot->submission = record->id;
}

static inline void free_slots(struct pending *pending) {
    while (pending->first_slot) {
        const uint16_t number = pending->first_slot;
        slot_at(number)->submission = 0;
        pending->first_slot = slots.next[number];
        slots.next[number] = slots.first_free;
        slots.first_free = number;
        slots.free_count++;
    }
    fence_keep_order();
}

/* Looks at no more works of each buffer than a slot can name. */
static inline uint32_t name_first(struct docket_slot *slot, const struct execution *executions, uint32_t count) {
    uint32_t named = 0;
    for (uint32_t i = 0; i < count && named < DOCKET_SLOT_KERNELS; i++) {
        const struct recording *recording = executions[i].recording;
        const size_t room = DOCKET_SLOT_KERNELS - named;
        const size_t looked = !executions[i].dispatches       ? 0
                              : recording->works.count < room ? recording->works.count
                                                              : room;
        for (size_t j = 0; j < looked; j++)
            if (recording->works.items[j].kernel)
                slot->kernels[named++] = key_of(recording->works.items[j].kernel);
    }
    for (uint32_t i = 0; i < DOCKET_SLOT_KERNELS; i++)
        slot->dispatches[i] = 1;
    return named;
}

void pending_enter(struct pending *pending, const struct capture_submission *record, const struct execution *executions,
                   uint32_t execution_count) {
    if (!pending->dispatches)
        return;
    lock_docket();
    pending_docket.page->paused = pending_docket.paused += pending->paused;
    pending_docket.page->submitted = pending_docket.submitted += pending->dispatches;
    if (slots.free_count > SLOTS_FOR_OLDEST) {
        struct docket_slot *slot = take_slot(pending);
        publish(slot, record, name_first(slot, executions, execution_count));
    }
    pthread_mutex_unlock(&pending_docket.lock);
}

void pending_pass_over(uint64_t dispatches, bool are_paused) {
    lock_docket();
    pending_docket.page->paused = pending_docket.paused += are_paused ? dispatches : 0;
    pending_docket.page->submitted = pending_docket.submitted += dispatches;
    fence_keep_order();
    pending_docket.page->collected = pending_docket.collected += dispatches;
    pthread_mutex_unlock(&pending_docket.lock);
}

void pending_name(struct pending *pending, const struct capture_submission *record, const struct kernel_calls *calls,
                  size_t count, bool is_oldest) {
    const uint16_t kept_free = is_oldest ? 0 : SLOTS_FOR_OLDEST;
    lock_docket();
    if (count && slots.free_count > kept_free)
        free_slots(pending);
    size_t done = 0;
    while (done < count && slots.free_count > kept_free) {
        struct docket_slot *slot = take_slot(pending);
        uint32_t named = 0;
        for (; named < DOCKET_SLOT_KERNELS && done < count; named++, done++) {
            slot->kernels[named] = key_of(calls[done].kernel);
            slot->dispatches[named] = calls[done].count < UINT32_MAX ? (uint32_t)calls[done].count : UINT32_MAX;
        }
        publish(slot, record, named);
    }
    pending->is_fully_named = done || !count;
    pthread_mutex_unlock(&pending_docket.lock);
}

void pending_confirm(const struct pending *pending, int64_t seen_ns) {
    lock_docket();
    for (uint16_t number = pending->first_slot; number; number = slots.next[number])
        slot_at(number)->seen_ns = seen_ns;
    pthread_mutex_unlock(&pending_docket.lock);
}

void pending_remove(struct pending *pending, bool was_submitted) {
    if (!pending->dispatches)
        return;
    lock_docket();
    free_slots(pending);
    if (was_submitted) {
        pending_docket.page->collected = pending_docket.collected += pending->dispatches;
    } else {
        pending_docket.page->submitted = pending_docket.submitted -= pending->dispatches;
        pending_docket.page->paused = pending_docket.paused -= pending->paused;
    }
    pthread_mutex_unlock(&pending_docket.lock);
    pending->dispatches = 0;
}
