"""The captioned overlay as a Secondary Capture, which every viewer shows."""

from fractions import Fraction

import highdicom
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from lesionseg.imaging.arrays import Pixels
from lesionseg.imaging.resizing import resized
from lesionseg.options import PictureOptions
from lesionseg.reading import Photo
from lesionseg.writing import wording
from lesionseg.writing.dicom import codes
from lesionseg.writing.dicom.instances import Origin, item, pixel_spacing
from lesionseg.writing.dicom.source import copy_choice, copy_lossy_compression
from lesionseg.writing.jpeg import picture_jpeg
from lesionseg.writing.overlay import overlay

_LEAST_SIDE_PX, _MOST_SIDE_PX = 1024, 2048  # of the longer side: the text is legible, and the file small
_EVERYTHING = PictureOptions(caption=True, scale_bar=True, diameter=True)


def _screen_sized(photo: Photo) -> Pixels:
    side = float(max(photo.size))
    if (zoom := _LEAST_SIDE_PX / side) > 1:
        return resized(photo.larger(), (round(photo.size[0] * zoom), round(photo.size[1] * zoom)))
    while side > _MOST_SIDE_PX:
        side /= 2  # a JPEG decodes straight to such a size
    return photo.larger(int(side))


def _add_pixels(output: Dataset, origin: Origin) -> None:
    finding = origin.finding
    pixels = _screen_sized(finding.photo)
    if scale := finding.scale:
        (width, height), (mm_x, mm_y) = finding.photo.size, scale.spacing
        output.PixelSpacing = pixel_spacing((mm_x * width / pixels.shape[1], mm_y * height / pixels.shape[0]))
        output.PixelSpacingCalibrationType = "FIDUCIAL" if scale.source == "ruler" else "GEOMETRY"
        output.PixelSpacingCalibrationDescription = wording.scale_sentence(finding)
    elif finding.photo.pixel_aspect != 1:
        output.PixelAspectRatio = list(Fraction(finding.photo.pixel_aspect).limit_denominator(1000).as_integer_ratio())
    picture = overlay(pixels, finding, _EVERYTHING)
    jpeg = picture_jpeg(picture)
    output.Rows, output.Columns, output.SamplesPerPixel = picture.shape
    output.PhotometricInterpretation, output.PlanarConfiguration = "YBR_FULL_422", 0
    output.BitsAllocated, output.BitsStored, output.HighBit, output.PixelRepresentation = 8, 8, 7, 0
    output.add_new("PixelData", "OB", encapsulate([jpeg]))
    output["PixelData"].is_undefined_length = True
    copy_lossy_compression(origin.source, output, round(picture.size / len(jpeg), 1))


def capture(origin: Origin) -> Dataset:
    """highdicom's own class for this demands a patient orientation, which a photo of skin does not have."""
    image = origin.image
    output = highdicom.SOPClass(
        study_instance_uid=image.StudyInstanceUID,
        sop_class_uid=uid.SecondaryCaptureImageStorage,
        modality="OT",
        transfer_syntax_uid=uid.JPEGBaseline8Bit,
        **origin.arguments("picture"),
    )
    output.copy_patient_and_study_information(image)
    output.ImageType, output.ConversionType = ["DERIVED", "SECONDARY"], "WSD"
    output.PatientOrientation = output.Laterality = ""
    copy_choice(origin.source, output, "Laterality", "L", "R")
    for keyword in ("BurnedInAnnotation", "RecognizableVisualFeatures"):  # the caption identifies nobody
        copy_choice(origin.source, output, keyword, "YES", "NO")
    output.SourceImageSequence = [
        item(
            ReferencedSOPClassUID=image.SOPClassUID,
            ReferencedSOPInstanceUID=image.SOPInstanceUID,
            PurposeOfReferenceCodeSequence=[highdicom.sr.CodedConcept.from_code(codes.SOURCE_IMAGE)],
        )
    ]
    _add_pixels(output, origin)
    return origin.finished(output)
