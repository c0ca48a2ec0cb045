"""`vklap report` as users call it: test_command.py VKLAP SYNTHESIZE SCHEMA."""
import json
import os
import pathlib
import pty
import shutil
import subprocess
import sys
import tempfile
import termios
import unittest

try:
    import jsonschema
except ImportError:
    jsonschema = None
if not jsonschema or not shutil.which("dot"):
    print("python3-jsonschema or graphviz is not installed")
    sys.exit(77)

VKLAP, SYNTHESIZE, SCHEMA = sys.argv[1:4]


def closed(schema):
    """The schema, made to refuse any member that it does not describe."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if "properties" in schema and "type" in schema:
        result["unevaluatedProperties"] = False
    return result


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = pathlib.Path(scratch.name)
        cls.environment = {"HOME": scratch.name, "LANG": "C.UTF-8", "TERM": "xterm"}
        subprocess.run([SYNTHESIZE, cls.folder / "run", "files=3", "dispatches=10800", "kernels=30"], check=True)

    def report(self, *arguments, status=0):
        done = subprocess.run([VKLAP, "report", *arguments], capture_output=True, text=True, encoding="utf-8",
                              cwd=self.folder, env=self.environment, timeout=60)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def json(self, *arguments):
        return json.loads(self.report("run", "--format", "json", *arguments))

    def on_terminal(self, columns, **variables):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, columns))
        with subprocess.Popen([VKLAP, "report", self.folder / "run"], stdout=theirs, env=self.environment | variables):
            os.close(theirs)
            text = b""
            with open(ours, "rb", buffering=0) as screen:
                try:
                    while True:
                        text += screen.read(4096)
                except OSError:
                    return text.decode()

    def test_json_fits_its_schema(self):
        schema = json.loads(pathlib.Path(SCHEMA).read_text())
        jsonschema.Draft202012Validator.check_schema(schema)
        validator = jsonschema.Draft202012Validator(closed(schema))
        for arguments in [], ["--group-by", "queue"], ["--kernel", "none"]:
            validator.validate(self.json("--top", "3", *arguments))
        subprocess.run([SYNTHESIZE, self.folder / "inside", "inside=1", "dispatches=1000"], check=True)
        inside = json.loads(self.report("inside", "--format", "json"))
        self.assertIn("barrier_gaps", [finding["kind"] for finding in inside["findings"]])
        validator.validate(inside)
        self.assertFalse(validator.is_valid(self.json("--top", "1") | {"undescribed": 1}))

    def test_a_run_of_format_1_gives_the_report_that_its_own_vklap_gave(self):
        """The demo under a size cap, from vklap 0.1. A report may gain members and change its sentences."""
        def compare(old, new, path):
            if isinstance(old, dict):
                for key in old.keys() - {"vklap_version", "text", "title", "evidence", "action"}:
                    compare(old[key], new[key], f"{path}.{key}")
            elif isinstance(old, list):
                self.assertEqual(len(old), len(new), path)
                for index, pair in enumerate(zip(old, new)):
                    compare(*pair, f"{path}[{index}]")
            elif path.endswith(".lost_per_step_ns"):  # it left no rare case out, and this run has one
                self.assertTrue(0.97 * old < new <= old, path)
            else:
                self.assertEqual(old, new, path)

        kept = pathlib.Path(__file__).resolve().parent / "format-1"
        run = shutil.copytree(kept, self.folder / "format-1")
        compare(json.loads((kept / "report.json").read_text(encoding="utf-8")),
                json.loads(self.report(run, "--format", "json")), "report")

    def test_options_reach_the_report(self):
        whole = self.json()
        self.assertEqual(whole["dispatches"], {"timed": 10800, "untimed": 0, "dropped": 0, "excluded": 0})
        self.assertEqual(sum(whole["causes"].values()), whole["window_ns"])
        self.assertEqual([row["name"] for row in self.json("-k", "kernel_1,kernel_2?", "-s", "name", "-n", "2")["kernels"]],
                         ["kernel_1", "kernel_20"])
        kinds = [finding["kind"] for finding in whole["findings"]]
        allowed = self.json("--allow", kinds[0].upper(), "--allow", ",".join(kinds[1:]))
        self.assertEqual((allowed["findings"], allowed["score"]), ([], whole["score"]))
        middle = f"{whole['devices'][0]['start_ns'] // 1000 + 10000}us"
        early, late = (self.json(flag, middle)["dispatches"]["timed"] for flag in ("--to", "--from"))
        self.assertTrue(early and late and early + late == 10800)
        self.assertIn("timed alone", self.report("run", "--detail", "kernel_3"))

    def test_a_suffix_chooses_the_format(self):
        self.assertEqual(self.report("run", "-o", "out.JSON"), "")
        self.assertEqual(json.loads((self.folder / "out.JSON").read_text()), self.json())

    def test_graphviz_draws_a_small_graph_with_any_name(self):
        kernel = max(self.json()["kernels"], key=lambda row: row["total_ns"])
        (self.folder / "odd.txt").write_text(kernel["hash"] + ' = a"b\\N&lt;<c>\n')
        drawn = json.loads(subprocess.run(["dot", "-Tjson"], input=self.report("run", "-f", "dot", "--names", "odd.txt"),
                                          capture_output=True, text=True, check=True).stdout)
        self.assertTrue(5 < len(drawn["objects"]) <= 32)
        self.assertIn('a"b\\N&lt;<c>', [step.get("text") for node in drawn["objects"] for step in node["_ldraw_"]])

    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.assertNotIn("\033", self.report("run"))
        self.assertIn("\033[", self.on_terminal(70))
        plain = self.on_terminal(70, NO_COLOR="1")
        self.assertNotIn("\033", plain)
        self.assertTrue(60 < max(map(len, plain.splitlines())) <= 70)

    def test_errors_name_their_cause(self):
        (self.folder / "empty").mkdir()
        (self.folder / "letter.vklap").write_text("Dear reader, this is a letter and it is no capture at all.")
        for arguments, cause in [(["missing"], "No such file"), (["empty"], "layer was not loaded"),
                                 (["letter.vklap"], "letter.vklap: "), (["run", "-a", "slow"], "slow_poll"),
                                 (["run", "-f", "xml"], "json"), (["run", "--from", "2", "--to", "1"], "later"),
                                 (["run", "-o", "/dev/full"], "No space"), (["run", "-o", "x.vklap"], "capture")]:
            self.assertIn(cause, self.report(*arguments, status=2))


unittest.main(argv=sys.argv[:1])
