#!/usr/bin/python3
"""Every shipped scenario fits the schema, and typical mistakes do not."""
import json
import pathlib
import subprocess
import sys

try:
    import jsonschema
except ImportError:
    sys.exit(77)

schema = json.loads(subprocess.check_output([sys.argv[1], "schema"]))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
root = pathlib.Path(__file__).parents[2]
files = [*root.glob("scenarios/*.json"), *root.glob("results/*.json")]
assert len(files) > 10
for file in files:
    assert validator.is_valid(json.loads(file.read_text())), file

good = {"systems": ["ship"], "filters": [{"type": "fpf", "gain": {"type": "kernel", "epsilon": {"tune": [0.1, 1]}}}]}
assert validator.is_valid(good)
for mistake in ({"episode": 5}, {"filters": ["ekff"]}, {"filters": [{"type": "gsf", "components": 0}]},
                {"filters": [{"type": "fpf", "gain": {"type": "kernel", "epsilon": "big"}}]},
                {"filters": [{"type": "ekf", "particles": 5}]}, {"expect": [{"value": 1}]}):
    assert not validator.is_valid(good | mistake), mistake
