"""Clients that httpx cannot play, and files that name a patient."""

import http.client
import io
import json
import re
import socket
import sys
import time
import zlib
from pathlib import Path

import httpx
from PIL import ExifTags, Image
from prometheus_client.parser import text_string_to_metric_families
from pydicom import Dataset, FileMetaDataset, uid

from lesionseg.reading.synthetic import synthetic_photo
from tests.support import encoded

KEY, OTHER_KEY = "k3y-of-the-ward-Zq81", "k3y-of-the-pacs-Xw27"
KEYS = f"ward:{KEY},pacs:{OTHER_KEY}"
AUTHORIZED = {"Authorization": f"Bearer {KEY}"}
PATIENT = "Rumpelstiltskin"
SCRIPTED = (sys.executable, str(Path(__file__).with_name("scripted_server.py")))


def problem_code(response, status):
    """The code of a well-formed problem with this status."""
    assert response.status_code == status, response.text[:300]
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status and problem["title"] and problem["detail"]
    return problem["code"]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return found


def head(target="/segment", method="POST", **headers):
    lines = [f"{method} {target} HTTP/1.1", "Host: localhost"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def sending(port, data, tls=None):
    """A connection on which all of `data` has been sent, and nothing read."""
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    if tls:
        connection = tls.wrap_socket(connection, server_hostname="127.0.0.1")
    connection.sendall(data)
    return connection


def reply(connection):
    with connection:
        response = http.client.HTTPResponse(connection)
        response.begin()
        return httpx.Response(response.status, headers=response.getheaders(), content=response.read())


def json_lines(log):
    return [json.loads(line) for line in log.splitlines() if line.startswith("{") and line.endswith("}")]


def audit_line(server, response):
    wanted = response.headers["x-request-id"]
    (line,) = eventually(lambda: [line for line in json_lines(server.log()) if line["request_id"] == wanted])
    return line


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def memory_mb(process, field="VmRSS"):
    """Resident memory now, or with VmHWM at its peak."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def patients_photo(format="JPEG", size=(640, 480)):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = exif[ExifTags.Base.Artist] = PATIENT
    return encoded(synthetic_photo(0, size)[0], format, exif=exif.tobytes())


def patients_dicom(size=(800, 600)):
    """Its UID is invalid, which makes pydicom warn and quote it."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.DermoscopicPhotographyImageStorage, uid.generate_uid()
    dataset.SeriesInstanceUID, dataset.StudyInstanceUID = uid.generate_uid(), "1." + "2" * 14
    dataset.PatientName, dataset.PatientID, dataset.Modality = f"{PATIENT}^Anna", PATIENT, "DMS"
    dataset.PixelSpacing = [0.02, 0.02]
    dataset.set_pixel_data(synthetic_photo(0, size)[0], "RGB", 8)
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue().replace(dataset.StudyInstanceUID.encode(), f"1{PATIENT}".encode())


def png_claiming(width, height):
    """A few bytes whose header announces a picture of any size."""
    png = encoded(Image.new("RGB", (200, 200)))
    header = b"IHDR" + width.to_bytes(4) + height.to_bytes(4) + png[24:29]
    return png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:]
