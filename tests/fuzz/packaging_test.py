"""Versions, wheel names and requirements against Python's `packaging`, on generated cases."""

import random
import re
import subprocess

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version
from support.program import PROGRAM

DESCRIBE = PROGRAM.parents[1] / "tests/fuzz/describe_names"
COUNTS = [20_000, pytest.param(1_000_000, marks=pytest.mark.full)]

# packaging lets through names that the wheel format forbids, and that no index could link to.
WELL_FORMED = re.compile(r"[^\W_](?:[\w.]*[^\W_])?-[^-\s]+(?:-\w+(?:\.\w+)*){3,4}\.whl", re.ASCII)


class Cases(random.Random):
    def pick(self, choices):
        return self.choice(choices.split("|"))

    def maybe(self, *parts):
        return "".join(parts) if self.random() < 0.35 else ""

    def number(self):
        return self.pick("0|0|1|1|1|2|9|10|01|00|20240101|4294967296")

    def labelled(self, labels):
        return self.maybe(
            self.pick("||.|.|-|_"), self.pick(labels), self.pick("||||.|-|_"), self.pick("|0|1|2|10")
        )

    def version_parts(self):
        local = [self.pick("a|B|cu130|1|01|2|10|1a|" + "9" * 25) for _ in range(self.randint(1, 3))]
        return [
            self.pick("||||||v|V") + self.pick("||||||0!|1!"),
            ".".join(self.number() for _ in range(self.randint(1, 4))),
            self.labelled("a|alpha|b|beta|c|rc|RC|pre|preview"),
            self.labelled("post|rev|r|POST") or self.maybe(self.pick("||-0|-1")),
            self.labelled("dev|Dev"),
            self.maybe("+", self.pick(".|.|-|_").join(local)),
        ]

    def mistyped(self, text):
        at = self.randrange(len(text))
        slip = text[:at] + self.pick("|.|-|_|+|!|0|a|r|v| |/|é") + text[at + self.randint(0, 1) :]
        return slip if self.random() < 0.25 else text

    def near_versions(self):
        """Most parts are shared, so that the later ones get to decide the order."""
        left = self.version_parts()
        right = [
            self.choice([own, own, other]) for own, other in zip(left, self.version_parts(), strict=True)
        ]
        return self.mistyped("".join(left)), "".join(right)

    def wheel_name(self):
        fields = [
            self.pick("a|Flash_Attn|zope.interface|a_.b|a__b|x1|2to3"),
            "".join(self.version_parts()).replace("-", "_"),
            self.maybe(self.number(), self.pick("||a|_b.c")),
            self.pick("py3|py2.py3|cp312|CP39"),
            self.pick("none|abi3|cp313t|abi3.none"),
            self.pick("any|linux_x86_64|manylinux_2_17_aarch64.manylinux2014_aarch64"),
        ]
        return self.mistyped("-".join(filter(None, fields)) + ".whl")

    def specifier(self):
        version = self.choice(["".join(self.version_parts()), self.pick("1|1.0|2.4.1")])
        return self.pick("==|==|!=|~=|<|<=|>|>=|>=") + self.pick("|| ") + version + self.pick("||||||.*")

    def marker(self, depth=0):
        if depth < 3 and self.random() < 0.4:
            text = self.marker(depth + 1) + self.pick(" and | or ") + self.marker(depth + 1)
            return self.choice([text, f"({text})"])
        return self.choice(
            [
                "python_version" + self.pick("<| >= |==|!=| ~= ") + self.pick("'3.9'|'3.11'|'3.12'"),
                "sys_platform" + self.pick("==| != | in | not in ") + self.pick('"linux"|"win32"'),
                "extra == 'dev'",
            ]
        )

    def requirement(self):
        specifiers = self.pick(",|, ").join(self.specifier() for _ in range(self.randint(0, 2)))
        text = (
            self.pick("a|Flash_Attn|zope.interface")
            + self.maybe(self.pick("[]|[a]| [a, b-c]"))
            + self.choice([specifiers, specifiers, f" ({specifiers})", " @ https://example.invalid/a.zip "])
            + self.maybe(self.pick(";|; | ; "), self.marker())
        )
        # A slip inside a quoted value changes no grammar.
        head = re.split("['\"]", text)[0]
        return self.mistyped(head) + text[len(head) :]


def ours(lines):
    if not DESCRIBE.exists():
        pytest.skip("describe_names is not built; run ./dev build describe_names")
    return subprocess.check_output([DESCRIBE], input="\n".join(lines), encoding="utf-8").splitlines()


def compare_versions(left, right):
    try:
        a, b = Version(left), Version(right)
    except ValueError:
        return "-"
    # Outside the local label, our numbers have 64 bits.
    if any(int(digits) >> 64 for digits in re.findall(r"\d+", f"{a.public} {b.public}")):
        return "-"
    return f"{a} {'=' if a == b else '<' if a < b else '>'} {b}"


def describe_name(text):
    # A store may hold "a__b", so it is read. The audit of a row's wheels is what refuses it.
    one_underscore = re.sub(r"^[^-]*", lambda name: re.sub("_+", "_", name[0]), text)
    try:
        package, version, build, tags = parse_wheel_filename(one_underscore)
    except ValueError:
        return "-"
    if (
        not WELL_FORMED.fullmatch(text)
        or compare_versions(str(version), "1") == "-"
        or (build and build[0] >> 64)
    ):
        return "-"
    return " ".join([package, str(version), ":".join(map(str, build)), ",".join(sorted(map(str, tags)))])


def describe_requirement(text):
    try:
        requirement = Requirement(text)
    except ValueError:
        return "-"
    values = {"python_version": "3.11", "sys_platform": "linux", "extra": ""}
    applies = requirement.marker is None or requirement.marker.evaluate(values)
    return f"{canonicalize_name(requirement.name)} {str(applies).lower()}"


def differences(cases, found, expected):
    return [each for each in zip(cases, found, expected, strict=True) if each[1] != each[2]][:10]


@pytest.mark.parametrize("count", COUNTS)
def test_versions_are_read_printed_and_ordered_alike(count):
    cases = Cases(count)
    pairs = [cases.near_versions() for _ in range(count)]
    expected = [compare_versions(*pair) for pair in pairs]
    assert differences(pairs, ours(map("\t".join, pairs)), expected) == []
    assert all(sum(outcome in line for line in expected) > count / 20 for outcome in "-<=>")


@pytest.mark.parametrize("count", COUNTS)
def test_wheel_names_are_read_alike(count):
    cases = Cases(count)
    names = [cases.wheel_name() for _ in range(count)]
    expected = list(map(describe_name, names))
    assert differences(names, ours(names), expected) == []
    assert count / 20 < expected.count("-") < count / 2


@pytest.mark.parametrize("count", [5_000, pytest.param(300_000, marks=pytest.mark.full)])
def test_requirements_are_refused_and_their_markers_judged_alike(count):
    cases = Cases(count)
    lines = [cases.requirement() for _ in range(count)]
    expected = list(map(describe_requirement, lines))
    assert differences(lines, ours(":" + line for line in lines), expected) == []
    assert all(sum(line.endswith(end) for line in expected) > count / 20 for end in ("-", "true", "false"))
