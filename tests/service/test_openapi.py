import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from tests.support import jpeg


def test_schemathesis_finds_nothing(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "--config-file"]
    command += [Path(__file__).with_name("schemathesis.toml"), "run", f"{server.url}/openapi.json"]
    command += ["--checks", "all", "--max-examples", "20", "--seed", "1", "--generation-database", "none"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr


@pytest.mark.parametrize(
    ("route", "fields"), [("/segment", {}), ("/measure", {"outlines": "[[[9, 9], [99, 9], [99, 99]]]"})]
)
def test_a_real_result_fits_the_schema(client, route, fields):
    """schemathesis makes up no photo, so it never sees one."""
    document = client.get("/openapi.json").json()
    schema = document["paths"][route]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
    assert "$ref" in schema
    result = client.post(route, files={"file": jpeg()}, data=fields).json()
    jsonschema_rs.validate(schema | {"components": document["components"]}, result)
