"""The manual's examples run, and its lists are complete."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

import fppr
from fppr._formula.functions import DOCUMENTED

from .reference.compare import EXACT_PLATFORM

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("doc/*.md")))}


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


@pytest.mark.skipif(not EXACT_PLATFORM, reason="the examples print ill-conditioned fits")
@pytest.mark.parametrize("name", [name for name in PAGES if ">>>" in text(name)])
def test_examples(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(text(name), {}, name, name, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", text(name))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    assert sorted(re.findall(r"^::: fppr\.(\w+)", text("reference.md"), re.M)) == sorted(
        fppr.__all__
    )


def test_every_function_of_formulas_is_listed():
    page = text("formulas.md")
    assert [name for name in DOCUMENTED if not re.search(rf"`{name}[`(]", page)] == []


@pytest.mark.skipif(not EXACT_PLATFORM, reason="it compares bits")
def test_the_manuals_own_test_passes(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(re.search(r"# test_model.py\n(.*?)```", text("compare.md"), re.DOTALL)[1], names)
    assert names["test_the_model_is_still_rs"]() is None
