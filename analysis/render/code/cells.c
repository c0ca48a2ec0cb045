/* The columns of figures beside any part of a kernel. */
#include "base/units.h"
#include "render/code/code.h"

const char *const code_cell_headings[CODE_CELL_COUNT] = {
    [CODE_INSTRUCTIONS] = "instr", [CODE_LANES] = "lanes",     [CODE_FLOPS] = "flops",   [CODE_LOADED] = "loaded",
    [CODE_STORED] = "stored",      [CODE_SECTORS] = "sectors", [CODE_SHARED] = "shared", [CODE_BANK_TURNS] = "turns",
    [CODE_ATOMICS] = "atomics",    [CODE_MEETING] = "meet",
};

const char code_cells_caption[] =
    "Figures are for one call. instr: share of the instructions run. lanes: how many were active. sectors and turns: "
    "the 32-byte sectors, and turns of the shared banks, that a request took / needed. meet: lanes of an atomic at one "
    "address.";

static const char *ratio(double value, struct pool *pool) {
    const double tenths = (double)(int64_t)(value < 1e15 ? value * 10 + 0.5 : 0);
    return pool_format(pool, "%g", tenths / 10);
}

static const char *steps_cell(double steps, double needed_steps, double requests, struct pool *pool) {
    if (!(steps > 0 && requests > 0))
        return "";
    return pool_format(pool, "%s/%s", ratio(steps / requests, pool), ratio(needed_steps / requests, pool));
}

static const char *share_cell(double part, double whole, struct pool *pool) {
    return part > 0 && whole > 0 ? pool_format(pool, "%.0f%%", 100 * part / whole) : "";
}

static const char *amount_cell(double amount, struct units_text (*format)(double), struct pool *pool) {
    return amount > 0 ? pool_text(pool, format(amount).text) : "";
}

void code_cells(const struct report_tally *part, const struct report_tally *whole, struct pool *pool,
                const char *cells[CODE_CELL_COUNT]) {
    cells[CODE_INSTRUCTIONS] = share_cell(part->instructions, whole->instructions, pool);
    cells[CODE_LANES] = share_cell(part->lanes, part->offered_lanes, pool);
    cells[CODE_FLOPS] = amount_cell(part->flops, units_amount, pool);
    cells[CODE_LOADED] = amount_cell(part->loaded_bytes, units_bytes, pool);
    cells[CODE_STORED] = amount_cell(part->stored_bytes, units_bytes, pool);
    cells[CODE_SECTORS] = steps_cell(part->sectors, part->needed_sectors, part->requests, pool);
    cells[CODE_SHARED] = amount_cell(part->shared_bytes, units_bytes, pool);
    cells[CODE_BANK_TURNS] = steps_cell(part->bank_turns, part->needed_bank_turns, part->shared_requests, pool);
    cells[CODE_ATOMICS] = amount_cell(part->atomics, units_amount, pool);
    cells[CODE_MEETING] = part->atomic_turns > 0 && part->atomic_requests > 0
                              ? ratio(part->atomic_turns / part->atomic_requests, pool)
                              : "";
}
