import json

import pytest
from support.binaries import LINUX
from support.installing import here  # noqa: F401
from support.wheels import make_wheel


@pytest.fixture
def audit(wheelhouse, tmp_path):
    """Audits a wheel, or one made of these files, and asserts that it has just these kinds of problem."""

    def run(wheel, *options, error=None, warning=None, **fields):
        if isinstance(wheel, dict):
            wheel = make_wheel(tmp_path / "dist", files=wheel, **({"tag": LINUX} | fields))
        (report,) = json.loads(wheelhouse("audit", "--json", wheel, *options, status=int(bool(error))).stdout)
        expected = {problem for problem in [("error", error), ("warning", warning)] if problem[1]}
        assert {(each["severity"], each["code"]) for each in report["problems"]} == expected, report[
            "problems"
        ]
        assert report["ok"] == (not error)
        return report | {"text": "\n".join(problem["message"] for problem in report["problems"])}

    return run
