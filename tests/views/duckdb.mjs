// Reads CSV with DuckDB, as the manual does: with nothing said about its dialect or types.
import {dependency, execute} from "./runs.mjs";

const duckdb = dependency("duckdb/bin/duckdb");

// The file is the table `csv`. Returns rows as arrays.
export function queryCsv(file, select) {
    const sql = `create view csv as from '${file}'; select to_json(result) from (${select}) result`;
    const lines = execute(duckdb, ["-list", "-noheader", "-c", sql]).split("\n").filter(Boolean);
    return lines.map(line => Object.values(JSON.parse(line)));
}
