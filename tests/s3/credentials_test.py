"""Where the keys come from, and where they never go."""

import json
import time

import pytest
from support.s3 import KEY_ID, REGION, SECRET


@pytest.fixture
def without_variables(repository):
    """Takes the keys out of the environment, and returns a function that writes one of AWS's two files."""
    environment = repository.run.environment
    del environment["AWS_ACCESS_KEY_ID"], environment["AWS_SECRET_ACCESS_KEY"]
    return lambda name, text: (repository.folder.parent / f"aws-{name}").write_bytes(text.encode())


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["", "Windows"]
)
def test_a_profile_gives_the_keys_the_region_and_the_endpoint(repository, bucket, without_variables, saved):
    del repository.run.environment["AWS_ENDPOINT_URL"], repository.run.environment["AWS_REGION"]
    keys = f"aws_access_key_id={KEY_ID}\naws_secret_access_key = {SECRET}\n"
    without_variables("credentials", saved(f"[team]\n{keys}[default]\naws_access_key_id = other\n"))
    settings = f"s3 =\n  region = nested\nregion = {REGION}\nendpoint_url = {bucket.endpoint}/\n"
    without_variables("config", saved(f"[profile team]\n{settings}"))
    assert "trying again" not in repository.run("plan", env={"AWS_PROFILE": "team"}).stderr
    assert len(bucket.log) == 1


def test_a_credential_process_is_asked_once_unless_its_keys_are_about_to_expire(
    repository, minio, without_variables, tmp_path
):
    answer, calls = tmp_path / "answer", tmp_path / "calls"
    without_variables("config", f"[default]\ncredential_process = sh -c 'echo >>{calls}; cat {answer}'\n")
    credentials = minio.temporary_credentials()
    answer.write_text(json.dumps(credentials))
    repository.run("up")
    assert len(calls.read_text()) == 1

    soon = time.strftime("%Y-%m-%dT%H:%M:%S.5+02:00", time.gmtime(time.time() + 7200 + 60))
    answer.write_text(json.dumps(credentials | {"Expiration": soon}))
    repository.run("verify")
    assert len(calls.read_text()) > 2

    answer.write_text(json.dumps(credentials)[:-1])
    errors = repository.run("plan", status=1).stderr
    assert "must print JSON" in errors
    assert credentials["SecretAccessKey"] not in errors


@pytest.mark.parametrize(
    ("variables", "config", "message"),
    [
        ({}, "", "There are no credentials"),
        ({"AWS_ACCESS_KEY_ID": KEY_ID}, "", "one is missing"),
        ({"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": "wrong"}, "", "SignatureDoesNotMatch"),
        ({"AWS_PROFILE": "absent"}, "", "names the profile 'absent'"),
        ({"AWS_ENDPOINT_URL": "localhost:9000"}, "", "must be like https://HOST"),
        ({}, "[default]\nsso_session = work\n", "export-credentials --profile default"),
        ({}, "[default]\ncredential_process = echo log in >&2; exit 3\n", "log in"),
    ],
)
def test_what_is_wrong_with_them_is_named(repository, without_variables, variables, config, message):
    without_variables("config", config)
    assert message in repository.run("plan", status=1, env=variables).stderr


def test_the_server_corrects_a_wrong_region(repository):
    assert f"is in the region {REGION}" in repository.run("plan", env={"AWS_REGION": "us-west-2"}).stderr


def test_they_reach_no_builder_import_log_record_or_page(repository, bucket, minio, tmp_path):
    temporary = minio.temporary_credentials()
    names = {
        "AccessKeyId": "ACCESS_KEY_ID",
        "SecretAccessKey": "SECRET_ACCESS_KEY",
        "SessionToken": "SESSION_TOKEN",
    }
    variables = {f"AWS_{name}": temporary[key] for key, name in names.items()}
    with (repository.folder / "build_scripts/plain.sh").open("a") as script:
        script.write(f"env >{tmp_path}/builder\n")
    (repository.upstream.folder / "module.py").write_text(
        f"import os\nopen('{tmp_path}/import', 'w').write(str(os.environ))\n"
    )
    repository.upstream.git("commit", "--quiet", "--all", "--message", "Tell")
    result = repository.run("up", "--out", f"{bucket.url}/site", "--verbose", env=variables)

    assert all("PATH" in (tmp_path / name).read_text() for name in ("builder", "import"))
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    written += [*bucket.files("").values(), (result.stdout + result.stderr).encode()]
    assert not any(value.encode() in content for value in variables.values() for content in written)
