import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pgmext.imaging import SimulatedScanner, design_scan, phantom, psnr


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.uint8(255 * phantom((48, 36)))).convert("RGB").save("head.png")


def test_the_phantom_is_the_default_and_gets_one_figure(cli):
    status, out, err = cli("reconstruct", "--budget", 4, "--size", 16)
    assert (status, err) == (0, "Saved the figure to phantom-reconstruction.png.\n")
    assert out.startswith("Designed scan of 16 × 16 pixels: 4 of 9 lines")
    with Image.open("phantom-reconstruction.png") as figure:
        assert figure.format == "PNG"


def test_a_large_file_is_shrunk_and_the_user_told(cli):
    _, out, err = cli("reconstruct", "head.png", "--budget", 3, "--size", 16, "--output", "a.svg")
    assert "16 × 12 pixels" in out
    assert "Shrunk from 48 × 36 to 16 × 12" in err
    assert "<svg" in Path("a.svg").read_text()


def test_json_gives_what_python_does(cli):
    options = ["--budget", 4, "--size", 16, "--noise", 0.02, "--seed", 3, "--format", "json"]
    saved = json.loads(cli("reconstruct", *options).out)
    scan = design_scan(SimulatedScanner(phantom(16), 0.02, seed=3), 4)
    assert saved["scan"]["lines"] == scan.lines
    assert saved["psnr"]["MAP"] == pytest.approx(psnr(scan.reconstruction.map, phantom(16)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.png"], "absent.png: No such file"),
        (["--budget", 66], "from 1 to 65"),
        (["--noise", 0], "noise level must be a positive number"),
        (["--size", 513], "the limit is 512 pixels a side"),
        (["head.png", "--size", 1], "at least 2"),
        (["--plot", "a.docx"], "must end in .png"),
        (["--plot", "absent/a.png"], "no folder absent"),
        (["head.png", "--plot", "./head.png"], "head.png is the file being read"),
        (["head.png", "--output", "head.png"], "head.png is the file being read"),
        (["--plot", "a.png", "--output", "a.png", "--format", "text"], "named for two outputs"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, words, message):
    status, out, err = cli("reconstruct", *words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["head.png"]


def test_report_is_saved(cli, tmp_path):
    files = "--plot", tmp_path / "scan.png", "--report", tmp_path / "scan.txt"
    cli("reconstruct", "--budget", 2, "--size", 8, *files)
    assert "2 of 5 lines" in (tmp_path / "scan.txt").read_text("utf-8")


@pytest.mark.parametrize(("size", "lines"), [(8, "5 of 5 lines"), (34, "17 of 18 lines")])
def test_the_default_budget_is_no_more_than_the_image_has(cli, size, lines):
    assert lines in cli("reconstruct", "--size", size).out
