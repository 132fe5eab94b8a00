import tomllib

from packaging.requirements import Requirement

from tests.support import ROOT


def test_every_lower_bound_is_the_version_that_the_tests_run_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = dict(line.split()[0].split("==") for line in lines if not line.startswith("#"))
    for requirement in map(Requirement, sum(extras, project["dependencies"])):
        bounds = [clause.version for clause in requirement.specifier if clause.operator == ">="]
        assert bounds == [pins[requirement.name]], requirement
