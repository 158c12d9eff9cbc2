from datetime import UTC, datetime

import pytest

from lesionseg.reading.synthetic import synthetic_photo
from tests.service.scripted_server import CRASH, EXHAUST
from tests.service.support import PATIENT, audit_line, metric, problem_code
from tests.support import encoded, jpeg


def test_a_request_leaves_one_audit_line(strict_server, strict):
    response = strict.post("/segment?method=clustering", content=jpeg(), headers={"X-Request-Id": PATIENT})
    line, result = audit_line(strict_server, response), response.json()
    assert datetime.fromisoformat(line.pop("time")) <= datetime.now(UTC)
    assert line.pop("duration_ms") > 0 and line.pop("request_id") != PATIENT
    assert line == {
        "route": "/segment",
        "key": "ward",
        "method": "clustering",
        "model": "default",
        "model_sha256": result["model"]["sha256"],
        "needs_review": result["needs_review"],
        "status": 200,
        "outcome": "ok",
    }


@pytest.mark.parametrize(
    ("threshold", "status", "code"),
    [(5, 422, "bad_parameter"), (CRASH, 500, "internal_error"), (EXHAUST, 503, "out_of_memory")],
)
def test_a_failure_is_logged_by_its_code_and_never_by_its_text(strict_server, strict, threshold, status, code):
    response = strict.post(f"/segment?threshold={threshold}", content=jpeg())
    assert problem_code(response, status) == audit_line(strict_server, response)["outcome"] == code
    assert PATIENT not in response.text + strict_server.log()
    if status == 500:
        assert f"ValueError in request {response.headers['x-request-id']}" in strict_server.log()


def test_metrics_count_requests_stages_and_results_to_review(strict):
    stages = ("upload", "queue", "reading", "method", "analysis", "writing")

    def counts():
        return [
            metric(strict, "lesionseg_requests_total", route="/segment", status="200"),
            metric(strict, "lesionseg_requests_total", outcome="not_an_image"),
            metric(strict, "lesionseg_results_total", method="clustering", needs_review="true"),
            metric(strict, "lesionseg_request_seconds_count"),
            *(metric(strict, "lesionseg_stage_seconds_count", stage=stage) for stage in stages),
        ]

    before = counts()
    strict.post("/segment?method=clustering", content=encoded(synthetic_photo(0, (256, 192))[0] * 0))
    strict.post("/segment", content=b"a letter")
    assert counts() == [count + 1 for count in before]
    assert metric(strict, "lesionseg_stage_seconds_sum") <= metric(strict, "lesionseg_request_seconds_sum")
