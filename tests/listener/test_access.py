"""Who may call: the list of callers, and TLS with certificates on both sides."""

import os
import subprocess

import pytest

from lesionseg.errors import LesionsegError
from lesionseg.listener.peers import Caller, Destination
from lesionseg.listener.settings import ListenerSettings
from lesionseg.runtime.settings import read_settings
from tests.dicom.files import parsed
from tests.listener.orthanc import Orthanc
from tests.listener.support import calling, dcmtk, photo, running_listener
from tests.service.support import eventually, sending
from tests.support import LESIONSEG, program

ARCHIVE = "ORTHANC@127.0.0.1:4242"


def echo(listener, *options):
    command = [dcmtk("echoscu"), *options, "127.0.0.1", str(listener.port)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"send_to": None}, "LESIONSEG_SEND_TO: name the archive as AE@HOST:PORT"),
        ({"send_to": "127.0.0.1:4242"}, "name the archive as AE@HOST:PORT"),
        ({"send_to": "ORTHANC@127.0.0.1:70000"}, "name the archive as AE@HOST:PORT"),
        ({"ae_title": "A-TITLE-THAT-IS-TOO-LONG"}, "1 to 16"),
        ({"host": "0.0.0.0"}, "Without a list of callers"),
        ({"host": "0.0.0.0", "callers": " , "}, "Without a list of callers"),
        ({"callers": "ORTHANC@archive"}, "give an IP address"),
        ({"tls_certificate": "a.pem", "tls_key": "b.pem"}, "TLS needs all of"),
    ],
)
def test_a_bad_setting_is_explained(given, advice):
    with pytest.raises(LesionsegError, match=advice):
        read_settings(ListenerSettings, **({"send_to": ARCHIVE} | given))


def test_addresses_may_be_names_networks_or_ipv6():
    assert Destination.parse("MY PACS@[::1]:104") == Destination("MY PACS", "::1", 104)
    assert Destination.parse("PACS@pacs.example:104").host == "pacs.example"
    hosts = ("127.0.1.9", "::ffff:127.0.1.9", "127.0.2.9", "::1")
    assert [Caller.parse("A@127.0.1.0/24").may_call_from(host) for host in hosts] == [True, True, False, False]


def test_the_command_stops_on_a_bad_setting_with_a_sentence():
    files = {f"LESIONSEG_TLS_{name}": "absent.pem" for name in ("CERTIFICATE", "KEY", "TRUSTED")}
    ran = subprocess.run([LESIONSEG, "listen", "--send-to", ARCHIVE], env=os.environ | files, capture_output=True)
    assert ran.returncode == 2 and b"LESIONSEG_TLS_ files cannot be used: No such file" in ran.stderr


def test_only_listed_callers_are_heard_and_the_audit_line_names_them(archive):
    with running_listener(archive.port, callers="CAMERA@127.0.0.1, WARD@127.0.1.0/24") as listener:
        assert echo(listener, "-aet", "CAMERA").returncode == 0
        for title in ("STRANGER", "WARD"):
            assert "Calling AE Title Not Recognized" in echo(listener, "-aet", title).stderr
        dataset = parsed(photo())
        for address, is_heard in (("127.0.1.7", True), ("127.0.2.7", False)):
            with calling(listener, dataset, title="WARD", address=address) as association:
                assert association.is_established == is_heard
                assert not is_heard or association.send_c_store(dataset).Status == 0
        eventually(lambda: [line["outcome"] for line in listener.audit("A-ASSOCIATE")] == ["unauthorized"] * 3)
        assert [line["key"] for line in listener.audit("C-ECHO") + listener.audit()] == ["CAMERA", "WARD"]
        assert "STRANGER" not in listener.log()


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Each holder's key and certificate. All but the stranger's are signed by one authority."""
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, options=""):
        request = f"req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={name} -keyout {name}.key -out {name}.pem "
        subprocess.run([program("openssl"), *(request + options).split()], cwd=folder, check=True, capture_output=True)
        return str(folder / f"{name}.key"), str(folder / f"{name}.pem")

    signed = "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:"
    made = {"authority": make("authority", "-addext keyUsage=keyCertSign")}
    made |= {name: make(name, f"{signed}127.0.0.1") for name in ("listener", "orthanc")}
    made["elsewhere"] = make("elsewhere", f"{signed}127.0.0.9")
    return made | {"stranger": make("stranger", "-addext subjectAltName=IP:127.0.0.1")}


def secure_orthanc(folder, certificates, holder):
    key, certificate = certificates[holder]
    files = {"DicomTlsPrivateKey": key, "DicomTlsCertificate": certificate}
    files["DicomTlsTrustedCertificates"] = certificates["authority"][1]
    return Orthanc(folder, {"UseDicomTls": True}, DicomTlsEnabled=True, **files)


def secure_listener(orthanc, certificates):
    key, certificate = certificates["listener"]
    files = {"tls_key": key, "tls_certificate": certificate, "tls_trusted": certificates["authority"][1]}
    return running_listener(orthanc.port, orthanc.listener_port, **files)


def test_with_tls_a_photo_goes_round_and_a_caller_needs_a_trusted_certificate(tmp_path, certificates):
    trust = ("+cf", certificates["authority"][1])
    with (
        secure_orthanc(tmp_path, certificates, "orthanc") as orthanc,
        secure_listener(orthanc, certificates) as listener,
        sending(listener.port, b"\x16"),  # a handshake that stalls holds nobody up
    ):
        orthanc.storescu([photo()], "+tls", *certificates["orthanc"], *trust)
        eventually(lambda: listener.audit())
        assert listener.audit()[0]["outcome"] == "ok" and orthanc.instances() == 4
        assert echo(listener, "+tls", *certificates["orthanc"], *trust).returncode == 0
        for options in ((), ("+tla", *trust), ("+tls", *certificates["stranger"], *trust)):
            assert echo(listener, *options).returncode != 0
        eventually(lambda: len(listener.audit("A-ASSOCIATE")) >= 3)
        assert len(listener.audit("C-ECHO")) == 1 and "Traceback" not in listener.log()


def test_results_do_not_go_to_an_archive_whose_certificate_names_another_host(tmp_path, certificates):
    with (
        secure_orthanc(tmp_path, certificates, "elsewhere") as orthanc,
        secure_listener(orthanc, certificates) as listener,
    ):
        orthanc.client.post("/instances", content=photo()).raise_for_status()
        assert eventually(listener.audit)[0]["outcome"] == "archive_unreachable"
        assert orthanc.instances() == 1 and "certificate" in listener.log()
