#include "api/inspection.h"

/* A copy of a compound literal that lasts as long as the pool. */
#define KEEP(pool, type, ...) ((const type *)pool_copy(pool, &(type){__VA_ARGS__}, sizeof(type)))

static VklapOperations view_operations(const double *operations) {
    return (VklapOperations){operations[CAPTURE_ARITHMETIC_FP16], operations[CAPTURE_ARITHMETIC_FP32],
                             operations[CAPTURE_ARITHMETIC_FP64], operations[CAPTURE_ARITHMETIC_MATRIX],
                             operations[CAPTURE_ARITHMETIC_INT_MATRIX]};
}

static VklapCounts view_counts(const struct report_tally *tally) {
    return (VklapCounts){.flops = tally->flops,
                         .loaded_bytes = tally->loaded_bytes,
                         .stored_bytes = tally->stored_bytes,
                         .atomics = tally->atomics,
                         .access_efficiency = report_access_efficiency(tally),
                         .lane_efficiency = report_lane_efficiency(tally),
                         .operations = view_operations(tally->operations),
                         .instructions = tally->instructions,
                         .requests = tally->requests,
                         .sectors = tally->sectors,
                         .needed_sectors = tally->needed_sectors,
                         .shared_bytes = tally->shared_bytes,
                         .shared_requests = tally->shared_requests,
                         .bank_turns = tally->bank_turns,
                         .needed_bank_turns = tally->needed_bank_turns,
                         .atomic_requests = tally->atomic_requests,
                         .atomic_turns = tally->atomic_turns};
}

/* Gives a view a list of pointers to `type`, one for each `item` of the model's list, made of the remaining arguments.
 */
#define VIEW_LIST(pool, pointers, length, list, type, ...)                                                             \
    do {                                                                                                               \
        const type **made = pool_zeroed(pool, (list)->count, sizeof *made);                                            \
        (pointers) = made;                                                                                             \
        ARRAY_EACH (item, list)                                                                                        \
            if (made)                                                                                                  \
                made[(length)++] = KEEP(pool, type, __VA_ARGS__);                                                      \
    } while (0)

static void view_lists(const struct report_inspection *model, VklapInspection *view, struct pool *pool) {
    VIEW_LIST(pool, view->faults, view->fault_count, &model->faults, VklapFault, report_kind_key(item->kind),
              item->saving_ns, item->file, item->line, item->where, item->evidence, item->action);
    VIEW_LIST(pool, view->lines, view->line_count, &model->lines, VklapLineCounts, item->file, item->line,
              view_counts(&item->tally));
    VIEW_LIST(pool, view->resources, view->resource_count, &model->resources, VklapResourceCounts,
              report_space_key(item->space), item->name, item->set, item->binding, item->footprint_bytes,
              view_counts(&item->tally));
    VIEW_LIST(pool, view->loops, view->loop_count, &model->loops, VklapLoopCounts, item->loop, item->depth,
              view->resources && item->resource < view->resource_count ? view->resources[item->resource] : NULL,
              view_counts(&item->tally));
}

const VklapInspection *view_inspection(const struct report_inspection *model, struct pool *pool) {
    if (!model)
        return NULL;
    VklapInspection view = {.counts = view_counts(&model->tally),
                            .footprint_bytes = model->footprint_bytes,
                            .time_ns = model->time_ns,
                            .limit_ns = model->limit_ns,
                            .efficiency = model->efficiency,
                            .limiter = report_limiter_key(model->limiter),
                            .evidence = model->evidence,
                            .is_near_limit = model->is_near_limit,
                            .model_fails = model->model_fails,
                            .counted_calls = model->counted_calls,
                            .timed_calls = model->timed_calls,
                            .inspected_share = model->inspected_share,
                            .sampling_error = model->sampling_error};
    view_lists(model, &view, pool);
    return pool_copy(pool, &view, sizeof view);
}

static int64_t view_figure(uint32_t figure) {
    return figure == CAPTURE_UNKNOWN_FIGURE ? -1 : (int64_t)figure;
}

const VklapCompilerFigures *view_compiler(const struct report_compiler *model, struct pool *pool) {
    if (!model)
        return NULL;
    const struct capture_compiler *facts = &model->facts;
    VklapStatistic *statistics = pool_zeroed(pool, facts->statistic_count, sizeof *statistics);
    for (uint32_t i = 0; statistics && i < facts->statistic_count; i++)
        statistics[i] = (VklapStatistic){facts->statistics[i].name, facts->statistics[i].value};
    return KEEP(pool, VklapCompilerFigures, view_figure(facts->registers), view_figure(facts->spill_bytes),
                view_figure(facts->shared_bytes), statistics, facts->statistic_count, model->occupancy,
                model->limiter_key);
}

const VklapRoofs *view_roofs(const struct capture_roofs *model, struct pool *pool) {
    if (!model)
        return NULL;
    VklapBandwidth *bandwidths = pool_zeroed(pool, model->bandwidth_count, sizeof *bandwidths);
    for (uint32_t i = 0; bandwidths && i < model->bandwidth_count; i++)
        bandwidths[i] =
            (VklapBandwidth){model->bandwidths[i].footprint_bytes, (double)model->bandwidths[i].bytes_per_s};
    double operations[CAPTURE_ARITHMETIC_COUNT];
    for (size_t kind = 0; kind < CAPTURE_ARITHMETIC_COUNT; kind++)
        operations[kind] = (double)model->operations_per_s[kind];
    return KEEP(pool, VklapRoofs, bandwidths, model->bandwidth_count, view_operations(operations),
                (double)model->sectors_per_s, (double)model->bank_turns_per_s, (double)model->atomics_per_s,
                (double)model->contended_atomics_per_s, (double)model->workgroups_per_s, model->launch_floor_ns,
                model->memory_latency_ns, model->resident_invocations);
}
