import subprocess

import pytest

from lesionseg.errors import LesionsegError
from lesionseg.runtime.keys import Keys, new_key
from tests.service.support import KEY, OTHER_KEY, audit_line, head, problem_code, reply, sending
from tests.support import LESIONSEG


def asked(server, path, **headers):
    return reply(sending(server.port, head(path, "GET", **headers)))


@pytest.mark.parametrize("path", ["/segment", "/measure", "/preview", "/models", "/metrics", "/key", "/x"])
def test_keys_are_enforced_on_loopback_too(strict_server, path):
    response = asked(strict_server, path)
    assert problem_code(response, 401) == "unauthorized"
    assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/", "/health", "/docs", "/openapi.json", "/static/index.html"])
def test_health_and_the_pages_need_no_key(strict_server, path):
    assert asked(strict_server, path).status_code == 200


def test_an_open_folder_does_not_lead_to_other_routes(strict_server):
    assert asked(strict_server, "/static/../metrics").status_code == 404


@pytest.mark.parametrize(
    "offered", ["", "Bearer", KEY, f"Basic {KEY}", f"Bearer {KEY[:-1]}", f"Bearer ward:{KEY}", "Bearer é"]
)
def test_a_wrong_key_is_refused(strict_server, offered):
    assert asked(strict_server, "/key", Authorization=offered).status_code == 401


def test_each_key_is_logged_by_its_name(strict_server):
    for name, key in (("ward", KEY), ("pacs", OTHER_KEY)):
        response = asked(strict_server, "/key", Authorization=f"bearer {key}")
        assert (response.status_code, audit_line(strict_server, response)["key"]) == (204, name)


def test_the_key_is_checked_before_the_body_is_asked_for(strict_server):
    with sending(strict_server.port, head(Content_Length=1000, Expect="100-continue")) as connection:
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_the_command_makes_a_line_for_the_keys_file(tmp_path):
    line = subprocess.run([LESIONSEG, "key", "ward 3"], capture_output=True, text=True, check=True).stdout
    (file := tmp_path / "keys").write_text(f"\ufeff# a comment, with a comma\r\n\r\n{line}", "utf-8")
    keys = Keys.read("other:key", file)
    assert keys.holder(b"Bearer " + line.split(":")[1].encode()) == "ward 3"
    assert keys.holder(b"Bearer key") == "other"


@pytest.mark.parametrize("listed", ["s3cret", ":s3cret", "ward:", "a:s3cret,b:s3cret", ",", "# s3cret"])
def test_bad_keys_are_refused_without_being_quoted(listed):
    with pytest.raises(LesionsegError, match="lesionseg key") as caught:
        Keys.read(listed)
    assert "s3cret" not in str(caught.value)


def test_an_empty_or_missing_keys_file_does_not_open_the_service(tmp_path):
    (tmp_path / "empty").touch()
    for name in ("empty", "missing"):
        with pytest.raises(LesionsegError):
            Keys.read("", tmp_path / name)


@pytest.mark.parametrize("name", ["", " ", "a:b", "a,b", "#a", "a\n"])
def test_no_key_is_made_that_could_not_be_read_back(name):
    with pytest.raises(LesionsegError):
        new_key(name)
