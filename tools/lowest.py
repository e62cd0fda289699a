"""Print the lowest version allowed of each run-time dependency, as requirements for pip: python -m tools.lowest"""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
    for requirement in project["dependencies"]:
        print(re.sub(r">=([\d.]+).*", r"==\1", requirement))
