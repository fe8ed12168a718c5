"""The pages for people, in a real browser."""

import shlex

import pytest
import tomllib
from support.hostile import HOSTILE
from support.program import PYTHON
from support.repository import sha256
from support.sample_store import ROWS, SampleStore, sample_site
from support.serving import serving
from support.wheels import make_wheel

PHONE = {"width": 360, "height": 740}

# The lowest WCAG contrast ratio of any visible text against what is behind it.
LOWEST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = (colours) => {
    for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
      .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (it) => it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : [];
  const hasText = (it) => [...it.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const ratios = [...document.querySelectorAll("body *")].filter((it) => it.checkVisibility() && hasText(it))
    .map((it) => luminance([getComputedStyle(it).color]) / luminance(behind(it)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def choose(page, *labels):
    for label in labels:
        page.get_by_label(label, exact=True).click()


def commands(page):
    return page.locator("figure code:visible").all_inner_texts()


def words(page):
    [command] = commands(page)
    return shlex.split(command.replace("\\\n", ""))


def facts(card):
    return dict(zip(card.locator("dt").all_inner_texts(), card.locator("dd").all_inner_texts(), strict=True))


def test_what_the_picker_copies_installs_the_wheel_of_the_chosen_torch(visit, here, two_stacks, shell):
    show = "-c 'import demo, torch; print(demo.TORCH, torch.__version__)'"

    def copy(number=0):
        page.locator("figure:visible button").nth(number).click()
        return page.evaluate("navigator.clipboard.readText()")

    with serving(here.run, two_stacks.site) as url:
        page = visit(url, permissions=["clipboard-read"])
        shell(f". venv/bin/activate && {copy()}")
        assert shell(f"venv/bin/python {show}") == "2.11.0+cu130 2.11.0+cu130\n"

        shell("uv pip uninstall --python venv demo")
        choose(page, "2.10", "uv pip")
        shell(f"unset UV_PYTHON && . venv/bin/activate && {copy()}")
        assert shell(f"venv/bin/python {show}") == "2.10.0+cu130 2.10.0+cu130\n"

        page.get_by_role("link", name="demo").first.click()
        choose(page, "2.10", "uv project")
        project = f'[project]\nname = "job"\nversion = "1"\nrequires-python = "=={PYTHON}.*"\n'
        (here.folder / "pyproject.toml").write_text(project + copy())
        shell(copy(1))
        assert shell(f".venv/bin/python {show}") == "2.10.0+cu130 2.10.0+cu130\n"


def test_the_picker_works_without_javascript(visit, wheelhouse):
    store = sample_site(wheelhouse)
    page = visit(store.index(), java_script_enabled=False)
    assert "SITE/cu130/torch2.11/simple/" in words(page)
    assert "Replace SITE/ with" in page.inner_text("main")

    store.config["index"] = {"url": "http://wheels.example/team"}
    page = visit(store.index(), java_script_enabled=False)
    assert "SITE/" not in page.inner_text("main")
    choose(page, "12.8")
    assert commands(page) == []
    assert page.inner_text(".absent:visible").endswith("for CUDA 13.0, torch 2.11; CUDA 12.8, torch 2.10.")

    choose(page, "2.10", "3.11", "transformer-engine")
    assert " ".join(words(page)) == (
        "python3.11 -m pip install --prefer-binary"
        " --extra-index-url http://wheels.example/team/cu128/torch2.10/simple/ --trusted-host wheels.example"
        " flash-attn==2.8.3+cu128 --only-binary flash-attn torch==2.10.0"
    )
    assert page.locator(".absent:visible").all_inner_texts() == [
        "There is no wheel of transformer-engine for this choice."
    ]

    choose(page, "3.12", "uv project")
    table, add = commands(page)
    assert list(tomllib.loads(table)["tool"]["uv"]["sources"]) == ["flash-attn", "transformer-engine"]
    assert add == "uv add flash-attn==2.8.3+cu128 transformer-engine==2.16.1+cu128 torch==2.10.0"
    choose(page, "aarch64", "flash-attn", "transformer-engine")
    assert (commands(page), page.inner_text(".absent:visible")) == ([], "Tick a package.")


def test_the_grid_leads_to_all_that_is_known_of_a_wheel(visit, wheelhouse):
    store = sample_site(wheelhouse)
    page = visit(store.index(), java_script_enabled=False)
    assert page.locator("thead tr").first.inner_text().split("\n\t\n")[-1].strip() == "CUDA 12.8, torch 2.10"
    assert [line.locator("td").all_inner_texts() for line in page.locator("tbody tr").all()] == [
        ["published"] * 6,
        ["stale"] * 3 + [""] * 3,
        ["published"] * 4 + ["missing", "yanked"],
    ]
    assert facts(page.locator(".wheel:visible"))["GPUs"].startswith(
        "A100, A10, L40S, H100, H200, B200, B300, RTX"
    )

    page.get_by_role("link", name="stale").first.click()
    assert facts(page.locator(":target"))["GPUs"].startswith("H100, H200, B200 (PTX), B300 (PTX), ")
    page.get_by_role("link", name="Wheel index").click()
    assert page.url == (store.site / "index.html").as_uri()

    page.get_by_role("link", name="yanked").click()
    card = page.locator(":target")
    [wheel] = store.folder.glob(f"*/{card.locator('h3').inner_text()}")
    assert wheel.name == "transformer_engine-2.16.1+cu128-cp311-cp311-linux_x86_64.whl"
    assert facts(card) == {
        "Size": f"{wheel.stat().st_size / 1000:.1f} kB",
        "Published": "2026-03-14",
        "glibc": "2.28 or newer",
        "Source": f"v2.16.1 {card.locator('code[title]').get_attribute('title')[:12]}",
        "Built for": "CUDA 12.8.1, torch 2.10.0",
        "GPUs": "H100, H200, B200, B300 9.0, 10.0",
        "Listed in": "cu128/torch2.10",
        "sha256": sha256(wheel),
    }
    assert card.locator(".reason").inner_text() == "yanked wrong FP8 results on H100"
    with page.expect_download() as download:
        card.get_by_role("link").click()
    assert sha256(download.value.path()) == sha256(wheel)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_fit_a_phone_and_have_enough_contrast(visit, wheelhouse, scheme, tmp_path):
    site = sample_site(wheelhouse).site
    for name, path in {"landing": site, "package": site / "details/transformer-engine"}.items():
        page = visit((path / "index.html").as_uri(), viewport=PHONE, color_scheme=scheme)
        page.evaluate("for (const it of document.querySelectorAll('details')) it.open = true")
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) < 64) == (scheme == "dark")


def test_a_plain_folder_gets_the_choices_that_its_wheels_name(visit, index, wheels, site):
    make_wheel(wheels, "demo", "1.0", "cp39-cp39-manylinux_2_28_x86_64")
    make_wheel(
        wheels, "demo", "1!2.0", "cp310-abi3-manylinux_2_28_x86_64", metadata="Requires-Python: >=3.10.2\n"
    )
    make_wheel(wheels, "demo", "1!3.0", metadata="Requires-Python: >=4\n")
    index()
    page = visit("http://wheels.example:81/it's$(a)&b;!/?query#part", folder=site)
    assert page.locator("legend").all_inner_texts() == ["Python", "CPU", "Installer"]
    assert " ".join(words(page)[5:]) == (
        "--extra-index-url http://wheels.example:81/it%27s%24%28a%29%26b%3B%21/simple/"
        " --trusted-host wheels.example:81 demo==1!2.0 --only-binary demo"
    )
    choose(page, "3.9")
    assert "demo==1.0" in words(page)


def test_text_from_refs_records_and_yank_reasons_stays_text(visit, wheelhouse):
    store = SampleStore(wheelhouse, ROWS[:2])
    wheel = store.add("demo", HOSTILE, ROWS[:2], gpus=HOSTILE, metadata=f"Requires-Python: {HOSTILE}\n")
    wheelhouse("yank", wheel, "--store", store.folder, "--reason", HOSTILE + "\nmore")
    store.config["components"]["demo"]["ref"] += "2"
    page = visit(store.index())
    page.click("summary")
    assert page.locator("tbody small").text_content() == HOSTILE + "2"
    assert page.locator(".reasons bdi").all_inner_texts() == [
        f"ref {HOSTILE} -> {HOSTILE}2",
        HOSTILE + " more",
    ]
    assert facts(page.locator(".wheel:visible"))["Source"].startswith(HOSTILE)
    for path in ["", "details/demo", "simple/demo"]:
        page.goto((store.site / path / "index.html").as_uri())
        assert page.locator("img, [onerror]").count() == 0
    assert page.locator("a[data-yanked]").get_attribute("data-yanked") == HOSTILE + " more"
    assert page.locator("a").first.get_attribute("data-requires-python") == HOSTILE
