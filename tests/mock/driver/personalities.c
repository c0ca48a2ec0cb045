/* Mesa's drivers, as scripts. The order of stamps and barriers, the periods, the widths and the clocks follow the
 * source files that are named. The durations are made up, since no source gives them. */
#include <string.h>

#include "mock.h"

static const struct {
    const char *name, *words;
} personalities[] = {
    /* radv_query.c: TOP_OF_PIPE copies the counter at once, and any other stage is an event at the end of the pipe,
     * which holds nothing back. A stamp first emits the barriers that are pending, so it cannot tell that they were put
     * off. It also adds a wait and a flush of L2 to those that end the command buffer. */
    {"radv", "period_ns=10 families=gct/1/64,ct/4/64 drain=0 barrier_ns=500 buffer_flush_ns=6000"},
    /* genX_query.c: TOP_OF_PIPE stores the register, and any other stage is a PIPE_CONTROL's write, both behind the
     * pending flushes. Kernels have no clock for the whole device. */
    {"anv", "period_ns=52.083333 families=gct/1/36 drain=0 barrier_ns=1000 lacks=clock"},
    /* genX_cmd_buffer.c: from Xe2 on a barrier is light, and does not stall the front end, but an end stamp makes it
     * four PIPE_CONTROLs that do. */
    {"anv_xe2", "period_ns=52.083333 families=gct/1/64 early_launch=all end_stamp_ns=5600 lacks=clock"},
    /* tu_query_pool.cc: TOP_OF_PIPE reads the counter, and any other stage waits for idle first. Neither emits the
     * pending flushes, which wait for the next work. Most devices cannot calibrate. */
    {"turnip", "period_ns=52.083333 families=gct/1/48 late_barriers=1 barrier_ns=1500 calibration=0"},
    /* nvk_query_pool.c: every stamp is a report of the 3D engine, which waits for the compute engine. Kernels read the
     * cycles of their own multiprocessor. */
    {"nvk", "families=gct/1/64 top_waits=1 clock_skew_ns=1000000"},
    /* hk_query_pool.c and hk_cmd_buffer.c: every stamp is the end time of the open control stream. A barrier or a
     * second stamp ends that stream, and streams with no stamp are merged again, so only a stamp makes one cost. */
    {"honeykrisp", "families=gct/1/64 top_waits=1 late_stamps=stream end_stamp_ns=8000 lacks=clock"},
};

const char *personality_words(const char *name) {
    for (size_t i = 0; i < COUNT_OF(personalities); i++)
        if (strcmp(name, personalities[i].name) == 0)
            return personalities[i].words;
    mock_fail("the script has an unknown personality, '%s'", name);
}
