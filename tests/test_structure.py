"""The package's shape, and its manners as a guest in another program."""

import ast
import json
import subprocess
import sys
from graphlib import TopologicalSorter

import pillow_heif

from lesionseg.reading.synthetic import synthetic_photo
from tests.service.support import patients_dicom
from tests.support import ROOT, encoded

PACKAGE = ROOT / "app/lesionseg"
# Each imports only from the rows above its own.
LAYERS = [
    {"errors"},
    {"options", "runtime", "imaging"},
    {"reading"},
    {"methods"},
    {"analysis"},
    {"writing"},
    {"pipeline"},
    {"evaluation", "batch"},
    {"api"},
    {"engine"},
    {"service", "listener"},
    {"cli"},
]


def imports():
    """Each module's imports of others, those inside functions included."""
    files = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    files = {name.removesuffix(".__init__"): path for name, path in files.items() if name != "__init__"}
    graph = {}
    for name, path in files.items():
        graph[name] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                choices = [(f"{node.module}.{alias.name}", node.module) for alias in node.names]
            else:
                choices = [(alias.name,) for alias in node.names] if isinstance(node, ast.Import) else []
            for choice in choices:
                assert not choice[0].startswith("lesionseg_training"), f"{name} imports training"
                ours = [full.removeprefix("lesionseg.") for full in choice if full.startswith("lesionseg.")]
                graph[name].update([module for module in ours if module in files][:1])
    return graph


def test_at_most_six_modules_lie_at_the_top():
    assert len(list(PACKAGE.glob("*.py"))) <= 6


def test_imports_run_one_way():
    graph = imports()
    rank = {package: number for number, layer in enumerate(LAYERS) for package in layer}
    pairs = [(name, other) for name, others in graph.items() for other in others]
    across = [(name.split(".")[0], other.split(".")[0], name, other) for name, other in pairs]
    assert len(pairs) > 100
    assert [names for ours, theirs, *names in across if ours != theirs and rank[ours] <= rank[theirs]] == []
    TopologicalSorter(graph).prepare()  # raises on a cycle


def test_the_engine_has_no_http_in_it():
    code = "import sys, lesionseg.engine; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "lesionseg.pipeline" in modules and not {"fastapi", "starlette", "uvicorn"} & set(modules)


HOST = """
import gc, json, logging, mimetypes, os, pathlib, random, signal, sys, warnings
import cv2, highdicom, numpy, pydicom, scipy.ndimage, scipy.special, scipy.stats, shapely
from PIL import AvifImagePlugin, Image, ImageFile, PngImagePlugin

def state():
    Image.init()
    logs = map(logging.getLogger, ("", "pydicom", "highdicom", "pynetdicom", "PIL"))
    constants = {
        module.__name__: {name: value for name, value in vars(module).items() if isinstance(value, int | None)}
        for module in (Image, ImageFile, PngImagePlugin, AvifImagePlugin, pydicom.config)
    }
    return json.loads(json.dumps({
        "environment": {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"},
        "logs": [(log.level, log.disabled, log.propagate, log.handlers, log.filters) for log in logs],
        "warnings": warnings.filters,
        "constants": constants,
        "formats": [sorted(Image.OPEN), sorted(Image.SAVE), mimetypes.inited],
        "dicom": vars(pydicom.config.settings),
        "opencv": [cv2.getNumThreads(), cv2.utils.logging.getLogLevel()],
        "numpy": [numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tolist()],
        "random": random.getstate(),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "interpreter": [sys.path, sys.dont_write_bytecode, sys.getswitchinterval(), gc.isenabled(), os.getcwd()],
    }, default=repr))

before = state()
import lesionseg
for path in pathlib.Path(sys.argv[1]).iterdir():
    result = lesionseg.segment(path, model="fast")
    lesionseg.measure(path, result.png, scale="ruler")
    for format in ("overlay", "geojson", *["dicom-seg"] * (path.suffix == ".dcm")):
        lesionseg.export(result, format)
lesionseg.segment(path, "clustering")
print(json.dumps([before, state()]))
"""


def test_importing_and_calling_it_changes_nothing_in_the_host(tmp_path):
    pixels = synthetic_photo(0, (256, 192))[0]
    for format in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF"):
        (tmp_path / format).write_bytes(encoded(pixels, format))
    pillow_heif.from_bytes("RGB", (256, 192), pixels.tobytes()).save(tmp_path / "HEIF")
    (tmp_path / "photo.dcm").write_bytes(patients_dicom((256, 192)))
    before, after = json.loads(subprocess.check_output([sys.executable, "-c", HOST, tmp_path]))
    assert [part for part in before if after[part] != before[part]] == [], (before, after)
