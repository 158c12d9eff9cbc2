"""Who made a border, as a Segmentation states it: written, and read back when it is sent in as a mask."""

import re
from urllib.parse import quote, unquote

from lesionseg.imaging.border import Border
from lesionseg.options import MeasureOptions
from lesionseg.reading.dicom import plain, read_dataset
from lesionseg.reading.dicom.attributes import items
from lesionseg.writing.dicom.instances import Origin, mask_checksum


def algorithm_type(origin: Origin) -> str:
    provenance = origin.finding.provenance
    if provenance.kind == "drawn":
        return "MANUAL"
    return "SEMIAUTOMATIC" if provenance.kind == "corrected" or provenance.points else "AUTOMATIC"


def settings(origin: Origin) -> dict[str, str]:
    """What the model was asked for, as the queries of /segment."""
    provenance = origin.finding.provenance
    points = ";".join(f"{x},{y}" for x, y in provenance.points)
    values = {"style": provenance.style, "threshold": provenance.threshold, "points": points}
    return {name: str(value) for name, value in values.items() if value}


def parameters(origin: Origin) -> dict[str, str]:
    """The queries that give /measure this provenance, and a checksum that shows whether the mask was edited since."""
    finding = origin.finding
    values = settings(origin) | {
        "provenance": finding.provenance.kind,
        "model": finding.provenance.model and finding.provenance.model.name,
        "confidence": finding.confidence,
        "warnings": ",".join(warning.code for warning in finding.warnings),
        "mask_sha256": origin.mask_checksum,
    }
    return {name: quote(str(value), safe=";") for name, value in values.items() if value not in (None, "")}


def _stated(mask: bytes, border: Border) -> dict[str, str]:
    """The fields of `MeasureOptions` for a DICOM Segmentation that names one of our models. Otherwise empty."""
    dataset = read_dataset(mask)
    for segment in items(dataset, "SegmentSequence"):
        if named := re.fullmatch(r"lesionseg (unet|clustering) (.+)", plain(segment, "SegmentAlgorithmName")):
            break
    else:
        return {}
    kind = "automatic" if plain(segment, "SegmentAlgorithmType") == "AUTOMATIC" else "corrected"
    stated = {"provenance": kind, "method": named[1], "model": named[2]}
    if "needs review" in plain(dataset, "ContentDescription"):
        stated["warnings"] = "low_confidence"  # unless the parameters name the doubt
    for algorithm in items(segment, "SegmentationAlgorithmIdentificationSequence"):
        stated["model_sha256"] = plain(algorithm, "AlgorithmVersion")
        for name, value in re.findall(r"(\w+)=([^,]*)", plain(algorithm, "AlgorithmParameters")):
            stated[name] = unquote(value)
    if stated.get("mask_sha256") not in (None, mask_checksum(border.runs)):
        stated["provenance"] = "corrected"
    return {name: value for name, value in stated.items() if name in MeasureOptions.model_fields}


def with_stated_provenance(options: MeasureOptions, mask: bytes, border: Border) -> MeasureOptions:
    """What the request leaves unsaid about `border` is taken from `mask`, the DICOM Segmentation that it came in."""
    given = options.model_dump(exclude_unset=True)
    return options if given.get("provenance") == "drawn" else MeasureOptions.checked(**_stated(mask, border) | given)
