#!/usr/bin/env python3
"""Inspects the planted kernels on lavapipe: each has its own fault, on the right line, and its twin has none.

Usage: test_counted.py VKLAP PLANTED_KERNELS SCHEMA
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema

KINDS = ["scattered_access", "repeated_loads", "bank_conflicts", "atomic_contention", "divergence"]
SIDE = 256


def main(vklap: str, planted: str, schema: str) -> None:
    names = [f"{kind}_{variant}" for kind in KINDS for variant in ("faulty", "fixed")]
    with tempfile.TemporaryDirectory() as folder:
        run = f"{folder}/run"
        # On a CPU the counts alone decide, so with no roofs no time has a part in the result.
        command = [vklap, "inspect", "--roofs", "off", "-o", run, "--", planted, str(SIDE), "1", *names]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        report = json.loads(subprocess.check_output([vklap, "report", run, "--format", "json"]))
    jsonschema.validate(report, json.loads(Path(schema).read_text()))
    lines = dict(re.findall(r"^(\w+) .* fault_lines=([\d,]+)$", output, re.MULTILINE))
    inspections = {kernel["name"]: kernel["inspection"] for kernel in report["kernels"]}
    for kind in KINDS:
        faults = inspections[f"{kind}_faulty"]["faults"]
        assert [fault["kind"] for fault in faults] == [kind], (kind, faults)
        assert str(faults[0]["line"]) in lines[f"{kind}_faulty"].split(","), faults
        assert faults[0]["saving_ns"] is None, faults
        assert not inspections[f"{kind}_fixed"]["faults"], inspections[f"{kind}_fixed"]["faults"]
    assert inspections["scattered_access_faulty"]["stored_bytes"] == 4 * SIDE * SIDE
    assert inspections["scattered_access_fixed"]["access_efficiency"] == 1
    findings = [finding for finding in report["findings"] if finding["kind"] in KINDS]
    assert findings, report["findings"]
    for finding in findings:
        assert finding["points"] == 0, finding
        assert [subject["name"] for subject in finding["subjects"]] == [finding["kind"] + "_faulty"], finding


if __name__ == "__main__":
    main(*sys.argv[1:])
