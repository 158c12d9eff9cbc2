"""The package as users install it, away from the checkout."""

import json
import re
import site
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions

import httpx
import pytest

from tests.support import ROOT, jpeg, missing, running_server


def pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, words)], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_both_methods(tmp_path, source):
    if source == "wheel":
        pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
        names = {name for name in zipfile.ZipFile(requirement).namelist() if "dist-info" not in name}
        assert {name.split("/")[0] for name in names} == {"lesionseg", "lesionseg_training"}
        sources = (path for path in (ROOT / "app").rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")
        assert {path.relative_to(ROOT / "app").as_posix() for path in sources} <= names
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        missing("this is not a git checkout")
    pip("install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", requirement)
    # With -S the checkout's editable install is out of sight, and only the dependencies are borrowed.
    paths = [str(tmp_path / "site"), *site.getsitepackages()]
    code = f"import sys; sys.path[:0] = {paths!r}; from lesionseg.cli import main; sys.exit(main())"
    with running_server((sys.executable, "-I", "-S", "-c", code)) as server:
        for method in ("unet", "clustering"):
            assert (
                httpx.post(f"{server.url}/segment?method={method}", content=jpeg()).json()["measurements"]["area_px"]
                > 0
            )
        assert "<script" in httpx.get(server.url).text


def imported_by(code):
    script = f"import json, sys\ntry:\n    {code}\nfinally:\n    print(json.dumps(list(sys.modules)), file=sys.stderr)"
    return set(json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr))


def test_serving_imports_no_training_code():
    modules = imported_by("import lesionseg.service.app; from lesionseg.cli import evaluate, listen, segment")
    assert "lesionseg.pipeline" in modules and not modules & {"tensorflow", "keras", "lesionseg_training"}


def test_help_imports_no_numerical_library():
    assert "numpy" not in imported_by("from lesionseg.cli import main; main(['--help'])")


def test_the_serving_lock_holds_all_that_the_package_imports_and_no_tensorflow():
    locked = set(re.findall(r"^(\S+)==", (ROOT / "requirements/serve.txt").read_text(), re.MULTILINE))
    source = "\n".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from(?= \S+ import )|import) (\w+)", source, re.MULTILINE))
    providers = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"lesionseg"}:
        assert {name.lower().replace("_", "-") for name in providers[module]} & locked, module
    assert "onnxruntime" in imported and not [name for name in locked if "tensorflow" in name]


@pytest.mark.parametrize("name", ["serve", "dev"])
def test_a_lock_names_no_host(name):
    assert not re.search(r"://|^--", (ROOT / f"requirements/{name}.txt").read_text(), re.MULTILINE)
