import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
# The example on Spark runs with the tests that start it.
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.name != "spark.md"]
EXAMPLES = [
    pytest.param(code, id=page.stem)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_without_errors_or_warnings(code, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(code, {})  # noqa: S102
