import assert from "node:assert/strict";
import test from "node:test";
import {queryCsv} from "./duckdb.mjs";
import {scene, synthesize} from "./runs.mjs";

const known = scene("known"), large = synthesize("dispatches=60000", "files=3", "mixed_percent=20");
const perDispatch = (run, ...options) => run.export("csv", "--per", "dispatch", ...options);
const byName = rows => rows.sort((one, other) => one[0] < other[0] ? -1 : 1);
const totals = report => byName(report.kernels.map(row => [row.name, row.count, row.total_ns, row.shared_ns]));

test("each dispatch is a row, and a group's time stands once", () => {
    const rows = queryCsv(perDispatch(known), `
        select name, kind, label, start_ns - (select min(start_ns) from csv), duration_ns, total_ns, shared_ns, group_ns,
               group_size, submission, queue
        from csv where kind != 'session'`);
    assert.deepEqual(rows, [
        ["upload", "upload", null, 120000, 30000, 30000, 0, 30000, 1, 1, "queue 0.0"],
        ["blur", "dispatch", "frame/filter", 150000, 100000, 100000, 0, 100000, 1, 1, "queue 0.0"],
        ["blur", "dispatch", "frame/filter", 250000, null, 180000, 0, 180000, 2, 1, "queue 0.0"],
        ["blur", "dispatch", "frame/filter", 250000, null, 0, 0, 0, 2, 1, "queue 0.0"],
        ["scale", "dispatch", "frame", 430000, null, 0, 70000, 70000, 3, 1, "queue 0.0"],
        ["blur", "dispatch", "frame", 430000, null, 0, 70000, 0, 3, 1, "queue 0.0"],
        ["scale", "dispatch", "frame", 430000, null, 0, 0, 0, 3, 1, "queue 0.0"],
        ["reduce", "dispatch", null, 500000, 400000, 400000, 0, 400000, 1, 2, "queue 0.1"],
        ["scale", "dispatch", null, 50940000, 50000, 50000, 0, 50000, 1, 3, "queue 0.0"],
    ]);
});

test("what is unknown is empty, and not zero", () => {
    const rows = queryCsv(perDispatch(known), `
        select distinct name, grid_x, workgroup_x, compute_units, memory_bytes, push_constants
        from csv where name in ('blur', 'reduce', 'upload') order by name`);
    assert.deepEqual(rows, [["blur", 256, 64, 256, null, "[]"], ["reduce", null, 128, null, 1000000, "[7 4096]"],
                            ["upload", null, null, null, 4096, "[]"]]);
});

for (const [name, run, ...options] of [["a known run", known], ["three files", large],
                                       ["a kernel filter", known, "--kernel", "blur"]])
    test(`DuckDB's totals equal the report's: ${name}`, () => {
        const report = run.report(...options), dispatches = perDispatch(run, ...options);
        assert.ok(report.kernels.some(row => row.shared_ns > 0));
        assert.deepEqual(byName(queryCsv(dispatches, `select name, count(*), sum(total_ns), sum(shared_ns)
                                                      from csv where kind = 'dispatch' group by name`)), totals(report));
        assert.deepEqual(queryCsv(dispatches, `select count(*) filter (kind = 'dispatch'), sum(group_ns)
                                               from csv where kind != 'session'`),
                         [[report.dispatches.timed, report.grouped_ns]]);
        const kernels = run.export("csv", ...options);
        assert.deepEqual(byName(queryCsv(kernels, `select name, count, total_ns, shared_ns
                                                   from csv where type = 'kernel'`)), totals(report));
        assert.deepEqual(queryCsv(kernels, "select sum(total_ns) from csv where type != 'session'"),
                         [[report.grouped_ns]]);
    });

test("the table of kernels has the spread of the calls timed alone", () => {
    const exact = `select name, count(duration_ns), min(duration_ns), max(duration_ns), median(duration_ns)
                   from csv group by name`;
    const expected = byName(queryCsv(perDispatch(large), exact));
    const rows = byName(queryCsv(large.export("csv"), `select name, samples, min_ns, max_ns, median_ns
                                                       from csv where type = 'kernel'`));
    assert.equal(rows.length, 20);
    rows.forEach((row, i) => {
        assert.deepEqual(row.slice(0, 4), expected[i].slice(0, 4));
        assert.ok(Math.abs(row[4] - expected[i][4]) <= expected[i][4] / 100);
    });
});

test("grouping and top apply to the table of kernels", () => {
    const file = known.export("csv", "--group-by", "queue", "--top", "1");
    assert.deepEqual(queryCsv(file, "select type, total_ns from csv"), [["queue", 430000]]);
});

test("a dispatch that timed itself has its own start and running time beside its cost", () => {
    const inside = scene("inside");
    assert.deepEqual(queryCsv(perDispatch(inside), `
        select name, start_ns - (select min(start_ns) from csv), duration_ns, running_ns, shared_ns, group_id, group_size
        from csv limit 4`), [["norm", 0, 10000, 8000, 0, 1, 1], ["rope", 10000, 3000, 3000, 0, 2, 2],
                             ["attend", 11000, 7000, 7000, 0, 2, 2], ["legacy", 20000, 9000, null, 0, 3, 1]]);
    assert.deepEqual(queryCsv(inside.export("csv"), "select name, total_ns, running_ns, running_count from csv limit 2"),
                     [["norm", 300000, 240000, 30], ["legacy", 270000, null, null]]);
});

test("groups that were timed as one are apart, and share no time", () => {
    assert.deepEqual(queryCsv(perDispatch(scene("ordered")),
                              "select name, duration_ns, total_ns, shared_ns, group_id, group_size, group_ns from csv"),
                     [["blur", null, 0, 0, 1, 1, 30000], ["scale", null, 0, 0, 2, 1, 0], ["blur", null, 0, 0, 3, 1, 0]]);
});

test("an empty run has its header", () => {
    const empty = scene("empty");
    assert.deepEqual(queryCsv(empty.export("csv"), "select count(total_ns) from csv"), [[0]]);
    assert.deepEqual(queryCsv(perDispatch(empty), "select count(group_ns) from csv"), [[0]]);
});
