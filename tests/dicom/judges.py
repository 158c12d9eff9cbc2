"""What programs that we did not write make of our results. Each takes a file's bytes."""

import gzip
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.dicom.files import parsed
from tests.support import missing, program

OHIF = Path(__file__).with_name("ohif")


@contextmanager
def _on_disk(data):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "result.dcm")).write_bytes(data)
        yield path


def _run(*arguments):
    done = subprocess.run(arguments, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def _dcmqi(name):
    path = Path(sys.executable).with_name(name)
    return path if path.exists() else program(name)


def errors_in(data):
    """The errors that dicom3tools finds."""
    with _on_disk(data) as path:
        lines = subprocess.run([program("dciodvfy"), path], capture_output=True, errors="replace").stderr.splitlines()
    assert {"Segmentation", "EnhancedSR", "SCImage"} & set(lines), lines
    return [line for line in lines if "Error" in line]


def slicer_mask(segmentation):
    """The mask that 3D Slicer's converter reads, and its millimetres a pixel along x and y."""
    with _on_disk(segmentation) as path:
        _run(_dcmqi("segimage2itkimage"), "--inputDICOM", path, "--outputDirectory", path.parent)
        header, data = path.with_name("1.nrrd").read_bytes().split(b"\n\n", 1)
    width, height = map(int, re.search(rb"sizes: (\d+) (\d+) 1\n", header).groups())
    spacing = tuple(map(float, re.search(rb"directions: \((.+?),0,0\) \(0,(.+?),0\)", header).groups()))
    return np.frombuffer(gzip.decompress(data), "<i2").reshape(height, width), spacing


def slicer_report(report):
    """The measurement groups that 3D Slicer's converter reads."""
    with _on_disk(report) as path:
        _run(_dcmqi("tid1500reader"), "--inputDICOM", path, "--outputMetadata", path.with_suffix(".json"))
        return json.loads(path.with_suffix(".json").read_text())["Measurements"]


def figures_in(report):
    """Each number that Slicer reads from a report, with its unit."""
    items = [item for group in slicer_report(report) for item in group["measurementItems"]]
    return {item["quantity"]["CodeMeaning"]: (float(item["value"]), item["units"]["CodeValue"]) for item in items}


def report_text(report):
    """As dcmtk shows it. dcmtk refuses a report whose items break the rules of its class."""
    with _on_disk(report) as path:
        return _run(program("dsrdump"), "+Pl", path).stdout


def ohif_masks(pairs):
    """The label map that OHIF's loader gives for each photograph and its Segmentation. Node starts only once."""
    if not (OHIF / "node_modules").exists():
        missing("OHIF's loader is not installed: npm ci --ignore-scripts --prefix tests/dicom/ohif")
    with TemporaryDirectory() as folder:
        paths = [[Path(folder, f"{number}.{kind}") for kind in ("dcm", "seg", "raw")] for number in range(len(pairs))]
        for (source, segmentation, _), pair in zip(paths, pairs, strict=True):
            source.write_bytes(pair[0])
            segmentation.write_bytes(pair[1])
        _run(program("node"), OHIF / "load.js", *(path for three in paths for path in three))
        return [np.fromfile(raw, np.uint8).reshape(parsed(source.read_bytes()).Rows, -1) for source, _, raw in paths]
