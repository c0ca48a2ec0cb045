#include "base/open_sessions.h"

#include <link.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PROBES = 8 /* a thread's table is among so many, from the one that its id points to */
};

typedef struct open_sessions_board *_Atomic board_pointer;

__attribute__((used)) board_pointer open_sessions_board;

/* A note's header and name, which the distance to the pointer follows. */
static const struct {
    ElfW(Nhdr) header;
    char name[8];
} note_start = {{sizeof "vklap", sizeof(int32_t), 1}, "vklap"};

__asm__(".pushsection .note.vklap, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 4, 1\n"
        ".ascii \"vklap\\0\\0\\0\"\n"
        ".long open_sessions_board - .\n"
        ".popsection");

static size_t padded(size_t bytes) {
    return (bytes + 3) & ~(size_t)3;
}

/* NULL if a segment of notes has none of ours. */
static board_pointer *find_pointer(char *at, const char *end) {
    while (end - at >= (ptrdiff_t)(sizeof note_start + sizeof(int32_t))) {
        if (memcmp(at, &note_start, sizeof note_start) == 0)
            return (board_pointer *)(at + sizeof note_start + *(int32_t *)(at + sizeof note_start));
        const ElfW(Nhdr) *header = (ElfW(Nhdr) *)at;
        at += sizeof *header + padded(header->n_namesz) + padded(header->n_descsz);
    }
    return NULL;
}

/* Takes the board from an object that has it, and gives it to one that has not. */
static int exchange(struct dl_phdr_info *object, size_t size_bytes, void *context) {
    struct open_sessions_board **board = context;
    (void)size_bytes;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_NOTE || segment->p_align != 4)
            continue;
        char *start = (char *)(object->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr)
        board_pointer *pointer = find_pointer(start, start + segment->p_memsz);
        struct open_sessions_board *known = NULL;
        if (pointer && !atomic_compare_exchange_strong(pointer, &known, *board) && !*board)
            *board = known;
    }
    return 0;
}

void open_sessions_connect(bool may_make) {
    struct open_sessions_board *board = NULL;
    dl_iterate_phdr(exchange, &board);
    if (!board && may_make) {
        board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        board = board == MAP_FAILED ? NULL : board;
    }
    if (board)
        dl_iterate_phdr(exchange, &board);
}

static struct open_sessions_table *find_table(struct open_sessions_board *board, uint32_t thread) {
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        const uint32_t place = (thread + probe) % OPEN_SESSIONS_THREADS;
        if (atomic_load_explicit(&board->threads[place], memory_order_relaxed) == thread)
            return &board->tables[place];
    }
    return NULL;
}

struct open_sessions_table *open_sessions_claim(uint32_t thread) {
    struct open_sessions_board *board = open_sessions_board;
    struct open_sessions_table *table = board ? find_table(board, thread) : NULL; /* from another copy of libvklap */
    for (uint32_t probe = 0; board && !table && probe < PROBES; probe++) {
        const uint32_t place = (thread + probe) % OPEN_SESSIONS_THREADS;
        if (atomic_compare_exchange_strong(&board->threads[place], &(uint32_t){0}, thread)) {
            table = &board->tables[place];
            while (table->used)
                table->slots[--table->used].start_ns = 0;
        }
    }
    return table;
}

void open_sessions_release(struct open_sessions_table *table) {
    if (table)
        open_sessions_board->threads[table - open_sessions_board->tables] = 0;
}

void open_sessions_forget_parent(void) {
    for (size_t place = 0; open_sessions_board && place < OPEN_SESSIONS_THREADS; place++)
        open_sessions_board->threads[place] = 0;
}

void open_sessions_read(uint32_t thread, struct open_sessions *open) {
    const struct open_sessions_table *table = find_table(open_sessions_board, thread);
    int64_t starts_ns[OPEN_SESSIONS_DEPTH];
    open->depth = 0;
    for (uint32_t slot = 0; table && slot < table->used; slot++) {
        const int64_t start_ns = atomic_load_explicit(&table->slots[slot].start_ns, memory_order_relaxed);
        if (!start_ns)
            continue;
        uint32_t place = open->depth++;
        for (; place && starts_ns[place - 1] > start_ns; place--) {
            starts_ns[place] = starts_ns[place - 1];
            open->names[place] = open->names[place - 1];
        }
        starts_ns[place] = start_ns;
        open->names[place] = table->slots[slot].name;
    }
}

void open_sessions_add(struct open_sessions *open, const struct open_sessions *inner) {
    for (uint32_t i = 0; i < inner->depth && open->depth < OPEN_SESSIONS_DEPTH; i++) {
        uint32_t place = 0;
        while (place < open->depth && open->names[place] != inner->names[i])
            place++;
        if (place == open->depth)
            open->names[open->depth++] = inner->names[i];
    }
}
