// What the page's terms mean. docs/report.md has them in full.

export const SCORE_MEANING =
    "The score is the share of the window that no finding shows to be lost, so the findings add up to the missing points.";

// Words in sentences, as patterns.
export const WORD_MEANINGS = {
    "[Ss]core": `${SCORE_MEANING} It says how well the device is kept at useful work, and only in an inspected run ` +
        "how good the kernels are.",
    "window": "The time from the submission of a device's first dispatch to the end of its last, summed over devices.",
    "busy": "The share of the window in which the device was at work.",
    "points?": "What a finding takes off the score: its lost time, as a percentage of the window.",
    "priority": "Low under 5 points, medium under 15, high under 40, and else critical. Advice costs no points.",
    "start-up": "The time from the start of the window to the first step.",
    "steps?": "One round of submissions that repeat, such as a token or a frame. Its time is a median.",
    "dispatch(?:es)?": "One call of a kernel, which is a compute shader with its constants.",
    "untimed": "Dispatches that ran but could not be timed. A warning says why.",
    "dropped": "Dispatches whose times were lost. A warning says why.",
    "excluded": "Dispatches that were left out on purpose, as by a filter or a pause, or to be counted.",
    "mode": "How work was timed. auto: by stamps where the program already orders its work. isolate: with a barrier " +
        "around each command. inside: by the kernels themselves.",
    "placement": "Where the stamps stood. launch: hidden behind a group's kernels. end: after the group has finished. " +
        "buffer: around whole command buffers only.",
    "(?:time)?stamps": "The timestamp queries that vklap adds between the program's commands.",
    "kernel clocks": "Each kernel was rewritten to read the GPU's clock as it starts and ends.",
    "groups?": "Commands with no barrier between them, which the GPU may run side by side. Stamps time them as one.",
    "laps?": "One measured interval: the time from the start of a group to the start of the next.",
    "gaps?": "A time in which the device ran nothing.",
    "estimated?": "Worked out from a model or a sample, and not measured in full.",
    "[Ss]ampled?": "Only some command buffers had each kernel timed. The others were timed as a whole.",
    "stretch(?:es)?": "A time in which the run was not paused. Each is scored without the pauses.",
    "warm-up": "What comes before the first step, or a first call that is far longer than later ones.",
    "rare cases?": "A few steps or gaps that each lost over four times as much as the worst usual one.",
    "sessions?": "A named stretch that the program marked with vklap's C API.",
    "preempted": "Over three times as long as is usual for that grid, as when another program takes the GPU.",
    "launching": "From a submission to the start of its work, or the least time that any dispatch takes.",
    "waking up": "From the end of the work until the thread that waited for it runs again.",
    "Critical path": "The chain, each link held up by the one before, from the first submission to the work that ends last.",
    "limit": "The least time that the kernel's necessary work needs on this device. Its efficiency is that, over its time.",
    "bound by": "The limiter: what half of the kernel's time or more goes to. If nothing does, it is parallelism for a " +
        "small grid, and else latency.",
    "subgroup(?:'s|s)?": "The invocations, or lanes, that run an instruction together: a warp or a wave.",
    "sectors?": "An aligned 32 bytes: the least that the GPU moves to or from memory.",
    "footprint": "The distinct bytes that a call touches.",
    "occupancy": "The share of a core's subgroups that the kernel's registers and shared memory leave room for.",
    "spilled": "What an invocation keeps in memory for lack of registers.",
    "[Rr]oofs?|Roofline": "The best rates of arithmetic and of memory that small benchmarks reached on this device.",
};

// The parts of the window that are no finding.
export const CAUSE_MEANINGS = {
    useful: "A kernel, fill or draw ran.",
    stamps: "What vklap's own timestamps cost. It costs no points.",
    unexplained: "The device was idle although work was submitted, or for too short a time to judge. It costs no points.",
    unobserved: "Work that was excluded, untimed or dropped, and the gaps around it. It costs no points.",
};

export const TAG_MEANINGS = {
    "kind": "The finding's name in JSON, and for --allow, which hides it.",
    "mixed group": "Kernels with no barrier between them. Stamps can only measure their joint time.",
    "timed as one": "Work that ran in turn within one command buffer, which had stamps only at its ends.",
    "not a kernel": "Copies, fills or a render pass.",
    "overlapped": "Other work used the device during some calls, so they may read long.",
    "outliers": "Some calls took far longer than is usual for their grid: possibly preempted.",
    "warm-up": "A first call was far longer than later ones. The total and the mean include it.",
};

// By a column's heading, or by what the table lists and that heading.
export const COLUMN_MEANINGS = {
    "share": "The total's share of all timed work. The shares add up to 100%.",
    "session share": "The total's share of all sessions.",
    "total": "The time in groups that hold only this row.",
    "device total": "The time of all its work, summed. Work that overlaps counts twice.",
    "error": "In a sampled run the total is an estimate. It is within this much of the truth 19 times in 20.",
    "self": "The total, less the sessions within it.",
    "shared": "The time in groups with other work, which have rows of their own. Do not add it up.",
    "count": "Calls, in any group. For a mixed group, how often it ran.",
    "mean": "The total over the calls in it. Three calls side by side in 9 µs have a mean of 3 µs.",
    "running": "The mean time from a call's own start to its own end, as the timeline draws it.",
    "alone": "The calls that were timed by themselves, where that is under 90% of them.",
    "min": "The shortest of the calls that were timed alone.",
    "median": "The middle one of the calls that were timed alone, to within 0.8%.",
    "p95": "95% of the calls that were timed alone took no longer than this, to within 0.8%.",
    "max": "The longest of the calls that were timed alone.",
    "spread": "The calls that were timed alone, from min to max on a logarithmic scale.",
    "bandwidth": "Bytes over time. A kernel need not read all that is bound to it, so its figure is an upper bound.",
    "why": "Why the kernel could not time itself.",
    "score": SCORE_MEANING,
    "window": "From the submission of its first dispatch to the end of its last.",
    "busy": "The share of the window in which it was at work.",
    "operations": "Dispatches, copies, fills and render passes.",
    "submissions": "Batches of command buffers that were handed to a queue.",
    "moves at most": "The bytes that are bound to its work, over that work's time.",
    "waits": "How often the host waited for GPU work in this way.",
    "polls": "The calls that asked whether the work was done.",
    "yields": "The polls that found the work not yet done.",
    "in polls": "The time within those calls.",
    "elapsed": "The time from each wait's first poll to its last, summed.",
    "code instr": "The share of the kernel's instructions that ran here.",
    "code lanes": "The share of a subgroup's lanes that were active here.",
    "code flops": "Floating-point operations in one call.",
    "code loaded": "Bytes that one call loaded from device memory.",
    "code stored": "Bytes that one call stored to device memory.",
    "code sectors": "The 32-byte sectors that a subgroup's access touched / those that its data would fill.",
    "code shared": "Bytes of shared memory that one call loaded and stored.",
    "code turns": "The turns of shared memory's busiest bank that a subgroup's access took / those that it needs.",
    "code atomics": "Atomic operations in one call.",
    "code meet": "The most lanes of an atomic operation that met at one address.",
};
