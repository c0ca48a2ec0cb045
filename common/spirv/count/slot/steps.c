/* A step is a sector that a request touches, a turn of a bank of shared memory, or a turn of an atomic.
 *
 * Pieces of one block that lie close together in every lane, such as the members of a structure, are judged as one wide
 * request: a compiler merges them, or else the nearest cache does. They share its steps by their bytes.
 *
 * Nor is a sector wasted if the block's other requests use the rest of it, as with the scale of quantised weights. */
#include "spirv/count/slot/steps.h"

#include "base/numbers.h"

enum {
    BANK_BYTES = 4,
    /* The most bytes of one lane that are merged: a cache line, and the widest access to shared memory. */
    MAX_MERGED_BYTES = 128,
    MAX_MERGED_SHARED_BYTES = 16,
};

struct logged_record {
    const struct spirv_count_plan *plan;
    const struct count_piece *pieces;
    uint32_t piece_count;
    const uint32_t *rows; /* of the pieces */
    uint32_t row_words;
    uint32_t lanes[COUNT_MAX_SUBGROUP_SIZE], lane_count; /* the active ones */
    uint64_t judged;                                     /* a bit for each piece */
    double weight;
    double shares_used[COUNT_MAX_PIECES]; /* see share_used(); 0 until it is known */
};

struct wide_request {
    int64_t addresses[COUNT_MAX_SUBGROUP_SIZE]; /* of its first piece, rising */
    struct merged_piece {
        int64_t distance_bytes; /* from the first piece */
        struct count_piece piece;
    } members[COUNT_MAX_PIECES]; /* by rising distance */
    uint32_t member_count, bytes;
};

struct step_count {
    int64_t taken, needed;
};

static uint32_t address_of(const struct logged_record *record, uint32_t piece, uint32_t lane) {
    return record->rows[piece * record->row_words + record->lanes[lane]];
}

static bool are_alike(const struct logged_record *record, uint32_t piece, uint32_t other) {
    const struct count_site *sites = record->plan->sites.items;
    const struct count_site *a = &sites[record->pieces[piece].site], *b = &sites[record->pieces[other].site];
    return a->kind == b->kind && a->resource == b->resource;
}

/* Lanes are few, and mostly in order already. */
static void sort_addresses(const struct logged_record *record, uint32_t piece, int64_t *addresses) {
    for (uint32_t lane = 0; lane < record->lane_count; lane++) {
        const int64_t address = address_of(record, piece, lane);
        uint32_t place = lane;
        for (; place > 0 && addresses[place - 1] > address; place--)
            addresses[place] = addresses[place - 1];
        addresses[place] = address;
    }
}

/* False unless it is the same in every lane. */
static bool distance_between(const struct logged_record *record, uint32_t from, uint32_t to, int64_t *bytes) {
    const uint32_t distance = address_of(record, to, 0) - address_of(record, from, 0);
    for (uint32_t lane = 1; lane < record->lane_count; lane++)
        if (address_of(record, to, lane) - address_of(record, from, lane) != distance)
            return false;
    *bytes = (int32_t)distance;
    return true;
}

static void add_member(struct logged_record *record, struct wide_request *request, uint32_t piece,
                       int64_t distance_bytes) {
    uint32_t place = request->member_count++;
    for (; place > 0 && request->members[place - 1].distance_bytes > distance_bytes; place--)
        request->members[place] = request->members[place - 1];
    request->members[place] = (struct merged_piece){distance_bytes, record->pieces[piece]};
    request->bytes += record->pieces[piece].bytes;
    record->judged |= UINT64_C(1) << piece;
}

/* A lane's pieces must end before the next lane's begin, so that the neighbours in a stencil stay apart. */
static void merge_neighbours(struct logged_record *record, uint32_t first, int64_t room_bytes,
                             struct wide_request *request) {
    for (uint32_t lane = 1; lane < record->lane_count; lane++)
        if (request->addresses[lane] != request->addresses[lane - 1])
            room_bytes = min_of(room_bytes, request->addresses[lane] - request->addresses[lane - 1]);
    int64_t start = 0, end = record->pieces[first].bytes, distance = 0;
    for (uint32_t i = first + 1; i < record->piece_count; i++) {
        if (record->judged >> i & 1 || !are_alike(record, first, i) || !distance_between(record, first, i, &distance) ||
            max_of(end, distance + record->pieces[i].bytes) - min_of(start, distance) > room_bytes)
            continue;
        start = min_of(start, distance);
        end = max_of(end, distance + record->pieces[i].bytes);
        add_member(record, request, i, distance);
    }
}

/* Counts each distinct sector, or each distinct word in its bank, from spans that come in order. */
struct sweep {
    int64_t unit_bytes, banks;
    int64_t turns[CAPTURE_BANKS], most;
    int64_t covered, next_unit, bytes;
};

static inline void sweep_over(struct sweep *sweep, int64_t start, uint32_t bytes) {
    const int64_t end = start + bytes;
    if (end <= sweep->covered)
        return;
    sweep->bytes += end - max_of(start, sweep->covered);
    sweep->covered = end;
    sweep->next_unit = max_of(sweep->next_unit, start / sweep->unit_bytes);
    for (; sweep->next_unit * sweep->unit_bytes < end; sweep->next_unit++)
        sweep->most = max_of(sweep->most, ++sweep->turns[sweep->next_unit & (sweep->banks - 1)]);
}

static struct step_count steps_of(const struct wide_request *request, uint32_t lane_count, bool is_shared) {
    struct sweep sweep = {.unit_bytes = is_shared ? BANK_BYTES : CAPTURE_SECTOR_BYTES,
                          .banks = is_shared ? CAPTURE_BANKS : 1};
    for (uint32_t lane = 0; lane < lane_count; lane++)
        for (uint32_t i = 0; i < request->member_count; i++)
            sweep_over(&sweep, request->addresses[lane] + request->members[i].distance_bytes,
                       request->members[i].piece.bytes);
    const int64_t step_bytes = sweep.unit_bytes * sweep.banks;
    return (struct step_count){sweep.most, (sweep.bytes + step_bytes - 1) / step_bytes};
}

static int compare_spans(const void *left, const void *right) {
    return SMALLER_FIRST(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The share that is used of all the sectors which the block touches in this piece's resource and direction. */
static double share_used(struct logged_record *record, uint32_t piece) {
    if (record->shares_used[piece] > 0)
        return record->shares_used[piece];
    uint64_t spans[COUNT_MAX_PIECES * COUNT_MAX_SUBGROUP_SIZE]; /* an address above a number of bytes */
    size_t count = 0;
    for (uint32_t i = 0; i < record->piece_count; i++)
        for (uint32_t lane = 0; lane < record->lane_count && are_alike(record, piece, i); lane++)
            spans[count++] = (uint64_t)address_of(record, i, lane) << 32 | record->pieces[i].bytes;
    qsort(spans, count, sizeof *spans, compare_spans);
    struct sweep sweep = {.unit_bytes = CAPTURE_SECTOR_BYTES, .banks = 1};
    for (size_t i = 0; i < count; i++)
        sweep_over(&sweep, (int64_t)(spans[i] >> 32), (uint32_t)spans[i]);
    for (uint32_t i = 0; i < record->piece_count; i++)
        if (are_alike(record, piece, i))
            record->shares_used[i] = share_of((double)sweep.bytes, (double)(sweep.most * CAPTURE_SECTOR_BYTES));
    return record->shares_used[piece];
}

static struct step_count meetings(const int64_t *addresses, uint32_t lane_count) {
    int64_t most = 1, met = 1;
    for (uint32_t lane = 1; lane < lane_count; lane++) {
        met = addresses[lane] == addresses[lane - 1] ? met + 1 : 1;
        most = max_of(most, met);
    }
    return (struct step_count){most, 1};
}

static void judge_piece(struct logged_record *record, uint32_t piece, struct count_sample *samples) {
    const struct count_site *site = &record->plan->sites.items[record->pieces[piece].site];
    const bool is_shared = record->plan->resources.items[site->resource - 1].space == CAPTURE_SPACE_SHARED;
    struct wide_request request;
    request.member_count = request.bytes = 0;
    sort_addresses(record, piece, request.addresses);
    add_member(record, &request, piece, 0);
    if (site->kind != CAPTURE_SITE_ATOMIC)
        merge_neighbours(record, piece, is_shared ? MAX_MERGED_SHARED_BYTES : MAX_MERGED_BYTES, &request);
    const struct step_count steps = site->kind == CAPTURE_SITE_ATOMIC
                                        ? meetings(request.addresses, record->lane_count)
                                        : steps_of(&request, record->lane_count, is_shared);
    double needed = (double)steps.needed;
    if (steps.taken > steps.needed && site->kind != CAPTURE_SITE_ATOMIC && !is_shared &&
        request.member_count < record->piece_count) {
        const double used = (double)steps.taken * share_used(record, piece);
        needed = used > needed ? used : needed;
    }
    for (uint32_t i = 0; i < request.member_count; i++) {
        const struct count_piece member = request.members[i].piece;
        const double weight = record->weight * share_of(member.bytes, request.bytes);
        struct count_sample *sample = &samples[member.site];
        sample->steps += weight * (double)steps.taken;
        sample->needed_steps += weight * needed;
        sample->weights += weight;
        sample->squared_weights += weight * weight * (1 - 1 / record->weight); /* none if every request was logged */
        sample->squared_steps += weight * (double)(steps.taken * steps.taken);
    }
}

void count_sum_steps(const struct spirv_count_plan *plan, const struct count_log *log, struct count_sample *samples) {
    struct logged_record record = {plan, .row_words = log->subgroup_size};
    for (uint32_t row = 0; row < log->row_count; row += 1 + record.piece_count) {
        const uint32_t *tags = log->words + (size_t)row * log->subgroup_size;
        record.lane_count = 0;
        for (uint32_t lane = 0; lane < log->subgroup_size; lane++)
            if (tags[lane])
                record.lanes[record.lane_count++] = lane;
        const uint32_t tag = record.lane_count ? tags[record.lanes[0]] : 0, trace = tag >> COUNT_TAG_VISIT_BITS;
        if (trace == 0 || trace > plan->traces.count)
            return;
        record.pieces = plan->pieces.items + plan->traces.items[trace - 1].first_piece;
        record.piece_count = plan->traces.items[trace - 1].piece_count;
        record.rows = tags + log->subgroup_size;
        record.judged = 0;
        memset(record.shares_used, 0, sizeof record.shares_used);
        record.weight = (tag & COUNT_MAX_VISIT) * log->subgroups / plan->sample_size;
        record.weight = record.weight > 1 ? record.weight : 1;
        for (uint32_t i = 0; i < record.piece_count; i++) {
            if (i == 0 || record.pieces[i].site != record.pieces[i - 1].site)
                samples[record.pieces[i].site].requests += record.weight;
            if (!(record.judged >> i & 1))
                judge_piece(&record, i, samples);
        }
    }
}
