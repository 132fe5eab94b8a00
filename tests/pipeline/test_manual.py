"""The examples in the manual's pages on screening, verification and long texts."""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT


@pytest.mark.parametrize("name", ["screening", "verify", "long-texts"])
def test_the_examples_run(cli, name, style_model_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stylebreak.api.find_model", lambda _: style_model_directory)
    shutil.copytree(ROOT / "sample", "sample")
    shutil.copy("sample/essay.md", "book.md")
    page = (ROOT / f"docs/{name}.md").read_text("utf-8")
    commands = re.findall(r"^stylebreak (.*)", page, re.M)
    (program,) = re.findall(r"```python\n(.*?)```", page, re.S)
    assert {cli(*shlex.split(command)).code for command in commands} == {0}
    exec(program, {})
