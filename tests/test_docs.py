"""The documentation's examples run, and its reference matches the code."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from stylebreak.config.encoders import ENCODERS
from stylebreak.config.heads import HEADS
from stylebreak.config.training import TrainingSettings
from stylebreak.persistence.catalog import list_shipped_models
from tests.support import ROOT, run_python

PAGES = ["README.md", *(f"docs/{name}.md" for name in "analyze predict training recipes".split())]


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def list_commands(page):
    """Yield the arguments of each stylebreak command in a page, as a shell would split them."""
    for line in "".join(read_code_blocks(page, "sh")).replace("\\\n", "").splitlines():
        line = re.sub(r"^python (\w+)\.py", r"stylebreak \1", line)
        line = re.sub(r"(\S+)\{(\w+),(\w+)\}", r"\1\2 \1\3", line)
        if line.startswith("stylebreak ") and "--engine ray" not in line:  # see test_ray_engine.py
            yield shlex.split(line, comments=True)[1:]


def test_the_library_example_runs_on_the_shipped_model():
    (example,) = read_code_blocks("docs/analyze.md", "python")
    variables = {"text": (ROOT / "sample/essay.md").read_text("utf-8")}
    exec(example, variables)
    assert [passage.author for passage in variables["result"].passages] == ["A", "B", "A"]
    assert len(variables["results"]) == 2


def test_every_shipped_model_is_listed_and_opens(cli):
    names = [line.split()[0] for line in cli("models").out.splitlines()[1:]]
    assert names == list(list_shipped_models())
    assert {"arabic", "general", "pan24", "pan25"} <= set(names)
    for name in names:
        assert cli("analyze", ROOT / "sample/essay.md", "--model", name).code == 0


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_run(cli, page, data, model, authors, tmp_path, monkeypatch):
    """`train` resolves its options and its recipe. tests/training/ runs what follows that."""
    import docx

    def copy_trained_model(input_path, output_directory, recipe, **options):
        assert input_path.exists()
        shutil.copytree(model, output_directory, dirs_exist_ok=True)

    monkeypatch.setattr("stylebreak.training.run.train_model", copy_trained_model)
    monkeypatch.chdir(tmp_path)
    for name in ("pan25", "pan26-data", "problems", "INPUT"):
        Path(name).symlink_to(data)
    Path("my-authors").symlink_to(authors)
    essay = docx.Document()
    for paragraph in (ROOT / "sample/essay.md").read_text("utf-8").split("\n\n")[1:]:
        essay.add_paragraph(paragraph)
    essay.save("essay.docx")
    Path("corpus.jsonl").write_text('{"id": 1, "text": "One thing.\\n\\nAnother thing."}')
    commands = list(list_commands(page))
    assert commands
    for command in commands:
        result = cli(*command)
        assert result.code == 0, (command, result.err)


@pytest.mark.parametrize(
    ("section", "schemas"),
    [("encoder", ENCODERS), ("head", HEADS), ("training", [TrainingSettings])],
)
def test_the_reference_lists_exactly_the_keys_of_a_recipe(section, schemas):
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    table = page.partition(f"| Key of `{section}` |")[2].partition("\n\n")[0]
    first_column = " ".join(re.findall(r"^\|(.*?)\|", table, re.M))
    expected = {key for schema in schemas for key in schema.model_fields} - {"kind"}
    assert set(re.findall(r"`(\w+)`", first_column)) == expected


def test_the_reference_lists_exactly_the_built_in_recipes():
    page = (ROOT / "docs/recipes.md").read_text("utf-8")
    table = page.partition("| Recipe |")[2].partition("\n\n")[0]
    first_column = " ".join(re.findall(r"^\|(.*?)\|", table, re.M))
    expected = {path.stem for path in ROOT.glob("stylebreak/training/recipes/*.toml")}
    assert set(re.findall(r"`([\w-]+)`", first_column)) == expected


def test_imports_follow_the_layers():
    # In this process, import-linter would disable every existing logger.
    code = "from importlinter.cli import lint_imports_command; lint_imports_command()"
    result = run_python("-c", code, "--no-cache")
    assert (result.returncode, "1 kept" in result.stdout) == (0, True), result.stdout
