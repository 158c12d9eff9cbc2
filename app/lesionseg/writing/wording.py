"""What a picture's caption and a DICOM report say about a finding."""

from lesionseg.analysis.finding import Finding
from lesionseg.options import ProvenanceKind

DOES_NOT_DIAGNOSE = "lesionseg outlines and measures. It does not diagnose."
PROVENANCES: dict[ProvenanceKind, str] = {
    "automatic": "not checked by a person",
    "checked": "checked by a person",
    "corrected": "corrected by a person",
    "drawn": "drawn by hand",
}


def size(finding: Finding, name: str) -> float:
    """`area`, `perimeter`, `max_diameter` or `min_diameter`, in millimetres if there is a scale and else in pixels."""
    unit = "px" if finding.scale is None else "mm2" if name == "area" else "mm"
    return float(getattr(finding.measurements, f"{name}_{unit}"))


def size_text(finding: Finding, name: str) -> str:
    value = size(finding, name)
    if finding.scale is None:
        return f"{value:,.0f} px"
    return f"{value:,.{1 if value >= 1 else 2}f} {'mm²' if name == 'area' else 'mm'}"


def model_name(finding: Finding) -> str | None:
    model = finding.provenance.model
    return f"lesionseg {finding.provenance.method} {model.name}" if model else None


def alerts(finding: Finding) -> list[str]:
    """What a reader must know first."""
    return ["no lesion"] * (not finding.border.rings) + ["needs review"] * finding.needs_review


def sizes_sentence(finding: Finding) -> str:
    longest, shortest, area = (size_text(finding, name) for name in ("max_diameter", "min_diameter", "area"))
    return f"Longest diameter {longest}, shortest {shortest}, area {area}."


def scale_sentence(finding: Finding) -> str:
    if (scale := finding.scale) is None:
        return "No scale is known, so sizes are in pixels of the photo."
    if scale.source == "ruler":
        return f"The scale was read from {scale.length_mm:g} mm of the ruler in the photo."
    return f"The scale was given {'by the DICOM file' if scale.source == 'dicom' else 'with the request'}."


def provenance_sentences(finding: Finding) -> list[str]:
    provenance = finding.provenance
    who = PROVENANCES[provenance.kind]
    if provenance.kind == "automatic" and not finding.needs_review:
        who = f"not flagged for review, and {who}"
    sentences = [f"The result was {who}."]
    if provenance.model:
        style = f", {provenance.style} style" if provenance.style else ""
        confidence = f", confidence {finding.confidence:.2f}" if finding.confidence and finding.border.rings else ""
        sentences.insert(0, f"Model: {model_name(finding)}{style}{confidence}.")
    return sentences
