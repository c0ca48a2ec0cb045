/* What the mock driver is told to be. The variable VKLAP_MOCK holds `key=value` words, separated by spaces; each key
 * is a member of struct script, and a set takes names separated by commas. A bad word aborts. For example:
 *
 *     VKLAP_MOCK='gpus=2 families=ct/2/36,t/1/0 period_ns=52.08 late_launch=indirect,copy'
 *
 * A first word `like=NAME` stands for the words of a real driver: see personalities.c. VKLAP_TEST_MOCK_LIKE=NAME
 * applies those before any script, so that a whole suite can run on it. The words of
 * VKLAP_MOCK_LATER apply once a kernel is specialised to 1, which is after the self-check for `vklap doctor --verify`.
 */
#ifndef VKLAP_MOCK_SCRIPT_H
#define VKLAP_MOCK_SCRIPT_H

#include <stdint.h>
#include <vulkan/vulkan_core.h>

enum {
    SCRIPT_MAX_GPUS = 4,
    SCRIPT_MAX_FAMILIES = 8
};

/* Kinds of command, then kinds of dependency. */
enum shape {
    SHAPE_DIRECT = 1 << 0,
    SHAPE_LARGE = 1 << 1, /* a direct dispatch of more than one wave */
    SHAPE_INDIRECT = 1 << 2,
    SHAPE_COPY = 1 << 3,
    SHAPE_MEMORY = 1 << 4,
    SHAPE_EXECUTION = 1 << 5,
    SHAPE_BUFFER = 1 << 6,
    SHAPE_IMAGE = 1 << 7,
    SHAPE_SYNC2 = 1 << 8,
    SHAPE_EVENT = 1 << 9,
};

enum stamp_fault {
    STAMP_ZERO = 1 << 0,
    STAMP_BACKWARDS = 1 << 1, /* ten seconds in the past */
    STAMP_FUTURE = 1 << 2,    /* ten seconds in the future */
    STAMP_LATE = 1 << 3,      /* the right value, which the host sees 30 ms after the work has finished */
};

enum failure {
    FAIL_QUERY_POOL = 1 << 0,
    FAIL_MEMORY = 1 << 1,
    FAIL_BUFFER = 1 << 2,
    FAIL_COMMAND_POOL = 1 << 3,
    FAIL_COMMAND_BUFFER = 1 << 4,
    FAIL_FENCE = 1 << 5,
    FAIL_PIPELINE = 1 << 6,
    FAIL_SUBMIT = 1 << 7,
    FAIL_DEVICE = 1 << 8, /* a submission loses the device, and all work in flight with it */
    FAIL_TWIN = 1 << 9,   /* only pipelines whose kernels read the clock */
};

/* What inside mode needs, and then what it only prefers. */
enum lack {
    LACKS_CLOCK = 1 << 0,
    LACKS_INT64 = 1 << 1,
    LACKS_ATOMICS = 1 << 2,
    LACKS_ADDRESS = 1 << 3,
    LACKS_DEVICE_GROUP = 1 << 4,   /* the extension, which only Vulkan 1.0 needs */
    LACKS_VISIBLE_MEMORY = 1 << 5, /* device-local memory that the host can map */
};

enum refusal {
    REFUSE_ADDRESS = 1 << 0,
    REFUSE_HOST_RESET = 1 << 1,
};

/* Until when a stamp is held back. */
enum late_stamps {
    LATE_STREAM = 1 << 0, /* the next command that is not work */
    LATE_BUFFER = 1 << 1, /* the end of the command buffer */
};

enum echo {
    ECHO_NAMES = 1 << 0,
    ECHO_ALIASES = 1 << 1,
};

struct script {
    /* The hardware. Only the variable may set these. */
    int64_t gpus;
    int64_t group;          /* 1: the GPUs form one device group */
    int64_t cpu;            /* 1: they call themselves CPUs */
    int64_t intel;          /* 1: they offer the Intel extension that Mesa's nullhw layer needs */
    int64_t shared_handles; /* 1: equal objects that cannot change share one handle */
    int64_t driver_version;
    int64_t host_reset, calibration; /* 0 takes the feature away */
    int64_t refuses;                 /* offered all the same: a device with one of these features is not made */
    int64_t echo; /* by which names the commands of echo.h are offered; one with no alias is offered under both */
    int64_t lacks;
    int64_t push_bytes; /* maxPushConstantsSize, up to MOCK_MAX_PUSH_BYTES */
    int64_t compiler;   /* a VkDriverId: they claim to be that driver's, and offer statistics; see compiler.c */
    int64_t device_id;  /* of the first */
    int64_t cores, core_subgroups; /* stated through ARM's extension by PanVK, and else through NVIDIA's */
    double period_ns;
    int64_t period_error_percent; /* of the period that they state */
    int64_t wrap_ms;              /* the counter wraps this long after the first instance is made */
    /* KINDS/QUEUES/VALID_BITS,... where the kinds are g(raphics), c(ompute), t(ransfer) and p(rotected). */
    struct families {
        uint32_t count;
        VkQueueFamilyProperties items[SCRIPT_MAX_FAMILIES];
    } families;
    int64_t unlisted_families; /* so many of the last ones work, though the GPU does not own up to them */

    /* Time. extension.h has the durations of commands. */
    int64_t latency_ns;                /* from vkQueueSubmit to the start of the work */
    int64_t compile_ns;                /* for each pipeline */
    int64_t read_ns;                   /* for each vkGetQueryPoolResults, under the lock */
    int64_t link_bytes_per_ns;         /* copies that touch the host's memory */
    int64_t sharing;                   /* 1: while n queues of a GPU work, each runs at 1/n of its speed */
    int64_t preempt_every, preempt_ns; /* another process interrupts every nth dispatch, for so long */
    int64_t calibration_offset_ms;     /* the error of the calibrated clock */
    int64_t drift_ppm;                 /* of the GPU's counter, from the host's clock */

    /* Stamps. By default they are NVIDIA's. TOP_OF_PIPE latches when the queue's front end gets to it: dependencies
     * hold that up, and work does not. Any other stage drains the queue and then takes `end_stamp_ns`. */
    int64_t late_launch;  /* commands after which TOP_OF_PIPE latches only when they end; `all` is lavapipe */
    int64_t member_ns;    /* how much later it latches for each work that starts beside another */
    int64_t early_launch; /* dependencies that order work but do not hold the front end up */
    /* 1: neither does a barrier that follows a dispatch with no stamp between them, and the next launch is quicker.
     * Always so for a program named MOCK_CHAINED_PROGRAM. */
    int64_t chained;
    int64_t drain; /* 0: an end stamp is free, and holds nothing back */
    int64_t end_stamp_ns;
    int64_t top_waits;       /* 1: a TOP_OF_PIPE stamp is an end stamp too */
    int64_t late_stamps;     /* enum late_stamps */
    int64_t barrier_ns;      /* for a barrier's flush */
    int64_t late_barriers;   /* 1: a barrier is held back until the next command that is not a stamp */
    int64_t buffer_flush_ns; /* a command buffer that holds a stamp ends with a full wait, and takes so much longer */
    int64_t loose_waits;     /* 1: stamps pass semaphore and event waits, unless those name every stage */
    /* Kinds of barrier that are lost after a dispatch and a TOP_OF_PIPE stamp, or beside any other stamp. They take
     * their time as ever, so stamps look right, but the kernels after them miss what those before them wrote. */
    int64_t lose_after_launch, lose_beside_end;
    int64_t stamp_fault, stamp_fault_every;

    /* The clock that twins read. By default it is the stamps' counter, everywhere on the GPU. */
    int64_t clock_bits;
    int64_t clock_offset_ns, clock_drift_ppm;
    int64_t clock_skew_ns; /* from one workgroup to the next, of four */
    int64_t launch_ns;     /* how much of MOCK_FLOOR_NS passes before a kernel reads its start */
    int64_t silent_twins;  /* 1: they write nothing */
    int64_t forbid_inside; /* 1: enabling their features, or a layout with room for their address, is invalid use */

    int64_t fail, fail_after, fail_times; /* of these calls, `fail_after` succeed, and then `fail_times` fail */
    int64_t forbid_query_commands;        /* 1: resetting or copying queries on the GPU is invalid use */
    int64_t
        reloads;   /* 1: each instance brings an exit handler that tears the driver down, as loading one afresh does */
    int64_t trace; /* 1: each piece of work prints a line on stderr: see enum mock_trace_field */
};

extern struct script script;

/* Sets the defaults, then applies the variable. */
void script_load(void);

void script_apply(const char *words);

/* The words that `like=NAME` stands for. */
const char *personality_words(const char *name);

#endif
