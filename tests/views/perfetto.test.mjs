import assert from "node:assert/strict";
import test from "node:test";
import {scene, synthesize} from "./runs.mjs";
import {loadTrace, traceErrors} from "./trace_processor.mjs";

const known = scene("known");
const select = await loadTrace(known.export("perfetto"));
const microseconds = slice => `(${slice}.ts - ${known.startNs}) / 1000.0`;
const slicesOf = categories => select(
    `s.name, ${microseconds("s")}, s.dur / 1000.0, (select name from slice where id = s.parent_id), track.name`,
    `from slice s join track on track.id = s.track_id where category in (${categories}) order by s.ts, s.depth, s.name`);

test("the trace loads with no error", () => assert.deepEqual(traceErrors(select), []));

test("groups have the capture's starts and durations, inside their labels", () => {
    const [first, second] = ["Synthetic GPU, queue 0.0", "Synthetic GPU, queue 0.1"];
    assert.deepEqual(slicesOf("'group', 'label'").filter(row => row[4].includes("queue")), [
        ["upload", 120, 30, null, first],
        ["frame", 150, 350, null, first],
        ["filter", 150, 280, "frame", first],
        ["blur", 150, 100, "filter", first],
        ["blur", 250, 180, "filter", first],
        ["blur + scale", 430, 70, "frame", first],
        ["reduce", 500, 400, null, second],
        ["scale", 50940, 50, null, first],
    ]);
});

test("the host's calls and waits are on their thread's tracks", () => {
    assert.deepEqual(slicesOf("'compile', 'task'"), [
        ["blur", 0, 100, null, "thread 100, compiles"],
        ["vkWaitForFences", 110, 810, null, "thread 100, waits"],
        ["vkWaitForFences", 50925, 85, null, "thread 100, waits"],
    ]);
    assert.deepEqual(select(`${microseconds("s")}, s.dur, tid, extract_arg(s.arg_set_id, 'debug.dispatches')`,
                            `from slice s join thread_track t on t.id = s.track_id join thread using (utid)
                             order by s.ts`),
                     [[100, 5000, 100, 6], [105, 5000, 100, 1], [50920, 5000, 100, 1]]);
});

test("sessions that overlap are on tracks of their own", () => {
    assert.deepEqual(select(`name, ${microseconds("s")}, dur, depth`,
                            "from slice s where name in ('inner', 'outer') order by ts"),
                     [["outer", 0, 300000, 0], ["inner", 100, 100000, 0]]);
});

test("flows run from submission to work, through semaphores, to the wait", () => {
    assert.deepEqual(select(`a.name, ${microseconds("a")}, b.name, ${microseconds("b")}`,
                            `from flow join slice a on a.id = slice_out join slice b on b.id = slice_in
                             order by a.ts`), [
        ["vkQueueSubmit", 100, "upload", 120],
        ["vkQueueSubmit", 105, "reduce", 500],
        ["blur + scale", 430, "reduce", 500],
        ["reduce", 500, "vkWaitForFences", 110],
        ["vkQueueSubmit", 50920, "scale", 50940],
        ["scale", 50940, "vkWaitForFences", 50925],
    ]);
});

test("a pause between two stretches is a slice", async () => {
    const paused = await loadTrace(scene("paused").export("perfetto"));
    assert.deepEqual(traceErrors(paused), []);
    assert.deepEqual(paused("s.name, dur / 1e9", "from slice s join track t on t.id = track_id where t.name = 'pauses'"),
                     [["paused", 60]]);
});

test("a run of several files has the report's counts and times", async () => {
    const run = synthesize("dispatches=30000", "files=3"), report = run.report();
    const selectLarge = await loadTrace(run.export("perfetto"));
    assert.deepEqual(traceErrors(selectLarge), []);
    assert.deepEqual(selectLarge("sum(extract_arg(arg_set_id, 'debug.dispatches')), sum(dur), max(depth), min(dur) >= 0",
                                 "from slice where category = 'group'"), [[30000, report.grouped_ns, 0, 1]]);
    const totals = new Map(selectLarge("name, sum(dur)", "from slice where category = 'group' group by name"));
    assert.deepEqual(totals, new Map([...report.kernels, ...report.mixed_groups].map(row => [row.name, row.total_ns])));
    assert.deepEqual(selectLarge("count(distinct upid)", "from thread_track join thread using (utid)"), [[3]]);
    const counts = new Map(selectLarge("category, count(*)", "from slice group by category"));
    assert.equal(counts.get("task"), report.tasks[0].count);
    assert.deepEqual(selectLarge("count(*)", "from flow"), [[counts.get("submission") + counts.get("task")]]);
});

test("kernels that timed themselves have their own times, and overlapped ones their own tracks", async () => {
    const run = scene("inside"), selectInside = await loadTrace(run.export("perfetto"));
    assert.deepEqual(traceErrors(selectInside), []);
    const rows = selectInside(`name, ts - ${run.startNs}, dur, extract_arg(arg_set_id, 'debug.cost_ns'), track_id`,
                              "from slice where category = 'group' order by ts limit 4");
    assert.deepEqual(rows.map(row => row.slice(0, 4)), [["norm", 20000, 8000, 10000], ["rope", 30000, 3000, 3000],
                                                        ["attend", 31000, 7000, 7000], ["legacy", 40000, 9000, null]]);
    assert.deepEqual(rows.map(row => row[4] === rows[0][4]), [true, true, false, true]);
});

test("groups that were timed as one say so", async () => {
    const selectOrdered = await loadTrace(scene("ordered").export("perfetto"));
    assert.deepEqual(selectOrdered("name, dur, extract_arg(arg_set_id, 'debug.groups')",
                                   "from slice where category = 'group'"), [["blur, scale (in turn)", 30000, 3]]);
});

test("an empty run is a trace with no slices", async () => {
    const selectEmpty = await loadTrace(scene("empty").export("perfetto"));
    assert.deepEqual(selectEmpty("count(*)", "from slice"), [[0]]);
});
