/* The GPU's clock, and timestamp queries. */
#include <string.h>

#include "mock.h"

#define FAULT_SHIFT_NS (10 * NS_PER_S)
#define LATE_NS (30 * NS_PER_MS)

static int64_t zero_ns; /* when the counter reads 0 */
static int64_t start_ns;

void query_clock_start(void) {
    start_ns = engine_now_ns();
    zero_ns = start_ns + script.wrap_ms * NS_PER_MS;
}

static uint64_t ticks_at(int64_t time_ns, uint32_t valid_bits) {
    time_ns += (time_ns - start_ns) * script.drift_ppm / 1000000;
    const long double exact = (long double)(time_ns - zero_ns) / script.period_ns;
    const uint64_t ticks = (uint64_t)((int64_t)exact - ((long double)(int64_t)exact > exact)); /* down, also below 0 */
    return valid_bits < 64 ? ticks & ((UINT64_C(1) << valid_bits) - 1) : ticks;
}

/* A stamp is the low bits of this clock, which is far from wrapping when a narrow stamp does. */
uint64_t query_kernel_ticks(int64_t time_ns) {
    const int64_t drift_ns = (time_ns - start_ns) * script.clock_drift_ppm / 1000000;
    const bool are_stamps_narrow = script.families.items[0].timestampValidBits < 64;
    return ticks_at(time_ns + drift_ns, 64) + (are_stamps_narrow ? UINT64_C(1) << 63 : 0);
}

static void stamp_write(VkQueue queue, const struct command *stamp) {
    struct query *query = &stamp->pool->queries[stamp->first_query];
    /* No one can keep a buffer that runs on two queues at once from racing with itself. */
    bool raced = stamp->buffer && query->shared == stamp->buffer && query->queue != queue;
    REQUIRE(query->state == QUERY_RESET || raced, "a stamp is written to query %u, which is not reset",
            stamp->first_query);
    int64_t time_ns = stamp->at_top && !stamp->deferred ? queue->front_ns : engine_now_ns();
    if (stamp->stamp_fault & STAMP_BACKWARDS)
        time_ns -= FAULT_SHIFT_NS;
    if (stamp->stamp_fault & STAMP_FUTURE)
        time_ns += FAULT_SHIFT_NS;
    uint32_t valid_bits = script.families.items[queue->family].timestampValidBits;
    query->state = QUERY_WRITTEN;
    query->ticks = stamp->stamp_fault & STAMP_ZERO ? 0 : ticks_at(time_ns, valid_bits);
    query->visible_ns = engine_now_ns() + (stamp->stamp_fault & STAMP_LATE ? LATE_NS : 0);
    query->queue = queue;
    query->shared = stamp->buffer;
}

static size_t result_bytes(VkQueryResultFlags flags, uint32_t count, VkDeviceSize stride) {
    size_t word_bytes = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
    return count ? (count - 1) * stride + word_bytes * (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT ? 2 : 1) : 0;
}

static void result_store(uint8_t *out, const struct query *query, bool available, VkQueryResultFlags flags) {
    REQUIRE(query->state != QUERY_UNDEFINED, "a query is read that has never been reset");
    REQUIRE(!(flags & VK_QUERY_RESULT_PARTIAL_BIT), "a timestamp has no partial result");
    uint64_t words[] = {query->ticks, available};
    uint32_t narrow_words[] = {(uint32_t)query->ticks, available};
    size_t word_bytes = result_bytes(flags & VK_QUERY_RESULT_64_BIT, 1, 0);
    const uint8_t *result = flags & VK_QUERY_RESULT_64_BIT ? (void *)words : (void *)narrow_words;
    if (available)
        memcpy(out, result, word_bytes);
    if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
        memcpy(out + word_bytes, result + word_bytes, word_bytes);
}

static void queries_copy(const struct command *copy) {
    for (uint32_t i = 0; i < copy->query_count; i++) {
        const struct query *query = &copy->pool->queries[copy->first_query + i];
        REQUIRE(query->state == QUERY_WRITTEN || !(copy->word & VK_QUERY_RESULT_WAIT_BIT),
                "a copy waits for query %u, which no earlier command writes: a GPU would hang", copy->first_query + i);
        result_store(copy->target->data + copy->target_offset + i * copy->value, query, query->state == QUERY_WRITTEN,
                     copy->word);
    }
}

void query_run(VkQueue queue, const struct command *command) {
    if (command->kind == COMMAND_STAMP)
        stamp_write(queue, command);
    else if (command->kind == COMMAND_COPY_QUERIES)
        queries_copy(command);
    else
        for (uint32_t i = 0; i < command->query_count; i++)
            command->pool->queries[command->first_query + i].state = QUERY_RESET;
}

static VkResult pool_create(VkDevice device, const VkQueryPoolCreateInfo *info, const VkAllocationCallbacks *allocator,
                            VkQueryPool *out) {
    REQUIRE(info->queryType == VK_QUERY_TYPE_TIMESTAMP && info->queryCount, "only timestamp queries are offered");
    if (failure_is_due(FAIL_QUERY_POOL))
        return REFUSE(out, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    VkQueryPool pool = *out = object_create(device, "query pool", sizeof *pool);
    pool->count = info->queryCount;
    pool->queries = mock_allocate(pool->count * sizeof *pool->queries);
    return VK_SUCCESS;
}

static void pool_destroy(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks *allocator) {
    if (!pool)
        return;
    REQUIRE(pool->queries, "a query pool is destroyed twice");
    object_forget(&pool->object);
    engine_lock();
    free(pool->queries);
    pool->queries = NULL;
    PUSH(&device->dead_pools, pool);
    engine_unlock();
}

struct query_range {
    struct query *queries;
    uint32_t count;
};

static struct query_range range_check(VkQueryPool pool, uint32_t first, uint32_t count) {
    REQUIRE(pool->queries, "a destroyed query pool is used");
    REQUIRE(first < pool->count && count <= pool->count - first, "%u queries from %u do not fit a pool of %u", count,
            first, pool->count);
    return (struct query_range){pool->queries + first, count};
}

static void pool_reset(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
    device_require(device, ABILITY_HOST_RESET, "vkResetQueryPool");
    engine_lock();
    struct query_range range = range_check(pool, first, count);
    for (uint32_t i = 0; i < count; i++) {
        REQUIRE(!range.queries[i].pending || device->lost, "the host resets query %u while it is in use", first + i);
        range.queries[i].state = QUERY_RESET;
    }
    engine_unlock();
}

static bool range_is_visible(const void *argument) {
    const struct query_range *range = argument;
    for (uint32_t i = 0; i < range->count; i++)
        if (range->queries[i].state != QUERY_WRITTEN || range->queries[i].visible_ns > engine_now_ns())
            return false;
    return true;
}

static VkResult pool_read(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t bytes, void *out,
                          VkDeviceSize stride, VkQueryResultFlags flags) {
    struct query_range range = range_check(pool, first, count);
    REQUIRE(result_bytes(flags, count, stride) <= bytes, "query results do not fit their array");
    if (engine_wait(device, flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0, range_is_visible, &range) < 0)
        return VK_ERROR_DEVICE_LOST;
    engine_lock();
    const struct timespec duration = clock_timespec(script.read_ns);
    if (script.read_ns)
        nanosleep(&duration, NULL);
    for (uint32_t i = 0; i < count; i++) {
        struct query_range one = {&range.queries[i], 1};
        result_store((uint8_t *)out + i * stride, one.queries, range_is_visible(&one), flags);
    }
    VkResult result = range_is_visible(&range) ? VK_SUCCESS : VK_NOT_READY;
    engine_unlock();
    return result;
}

static void query_record(VkCommandBuffer buffer, struct command command) {
    range_check(command.pool, command.first_query, command.query_count);
    REQUIRE(!(buffer->pool->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT), "a query is used in protected work");
    if (command.kind != COMMAND_STAMP)
        command_require_family(buffer, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, "a reset or copy of queries");
    command_record(buffer, command);
}

static void stamp_record(VkCommandBuffer buffer, VkPipelineStageFlags2 stage, VkQueryPool pool, uint32_t query) {
    REQUIRE(script.families.items[buffer->pool->family].timestampValidBits, "a stamp on a family with no timestamps");
    if (stage == VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT)
        command_require_family(buffer, VK_QUEUE_COMPUTE_BIT, "a stamp at the compute stage");
    query_record(buffer, (struct command){.kind = COMMAND_STAMP,
                                          .at_top = !(stage & ~VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT),
                                          .pool = pool,
                                          .first_query = query,
                                          .query_count = 1});
}

static void cmd_stamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query) {
    stamp_record(buffer, stage, pool, query);
}

static void cmd_stamp2(VkCommandBuffer buffer, VkPipelineStageFlags2 stage, VkQueryPool pool, uint32_t query) {
    device_require(buffer->pool->object.device, ABILITY_SYNC2, "vkCmdWriteTimestamp2");
    stamp_record(buffer, stage, pool, query);
}

static void cmd_reset(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count) {
    query_record(buffer, (struct command){
                             .kind = COMMAND_RESET_QUERIES, .pool = pool, .first_query = first, .query_count = count});
}

static void cmd_copy(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count, VkBuffer target,
                     VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    REQUIRE(offset + result_bytes(flags, count, stride) <= target->bytes, "query results do not fit their buffer");
    query_record(buffer, (struct command){.kind = COMMAND_COPY_QUERIES,
                                          .pool = pool,
                                          .first_query = first,
                                          .query_count = count,
                                          .target = target,
                                          .target_offset = offset,
                                          .value = stride,
                                          .word = flags});
}

/* Any query that is ended is taken for a performance counter whose scope is the command buffer. */
static void cmd_end(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query) {
    buffer->has_last_command = true;
}

static VkResult clocks_read(VkDevice device, uint32_t count, const VkCalibratedTimestampInfoEXT *infos, uint64_t *out,
                            uint64_t *deviation_ns) {
    uint32_t valid_bits = 0;
    for (uint32_t i = 0; i < script.families.count; i++)
        if (script.families.items[i].timestampValidBits > valid_bits)
            valid_bits = script.families.items[i].timestampValidBits;
    engine_lock();
    for (uint32_t i = 0; i < count; i++) {
        bool on_device = infos[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT;
        REQUIRE(on_device || infos[i].timeDomain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT, "no such time domain");
        out[i] = on_device ? ticks_at(engine_now_ns() + script.calibration_offset_ms * NS_PER_MS, valid_bits)
                           : (uint64_t)engine_now_ns();
    }
    engine_unlock();
    *deviation_ns = (uint64_t)script.period_ns + 100;
    return VK_SUCCESS;
}

const struct entry query_entries[] = {
    ENTRY(vkCreateQueryPool, pool_create, 0),
    ENTRY(vkDestroyQueryPool, pool_destroy, 0),
    ENTRY(vkResetQueryPool, pool_reset, 2),
    EXTENSION_ENTRY(vkResetQueryPoolEXT, pool_reset, ABILITY_HOST_RESET),
    ENTRY(vkGetQueryPoolResults, pool_read, 0),
    ENTRY(vkCmdWriteTimestamp, cmd_stamp, 0),
    ENTRY(vkCmdWriteTimestamp2, cmd_stamp2, 3),
    EXTENSION_ENTRY(vkCmdWriteTimestamp2KHR, cmd_stamp2, ABILITY_SYNC2),
    ENTRY(vkCmdEndQuery, cmd_end, 0),
    ENTRY(vkCmdResetQueryPool, cmd_reset, 0),
    ENTRY(vkCmdCopyQueryPoolResults, cmd_copy, 0),
    EXTENSION_ENTRY(vkGetCalibratedTimestampsEXT, clocks_read, ABILITY_CALIBRATION),
    {0},
};
