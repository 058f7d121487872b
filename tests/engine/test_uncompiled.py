import os
import shutil
import subprocess
import sys
from pathlib import Path

from tables import random_data

import gainwood
from gainwood.learners import C45

FIT_TWICE = """
from tables import random_data
from gainwood.learners import C45

for _ in range(2):
    model = random_data(1, 100, "ntc", gaps=0.1).fit(C45())
print(model)
"""


def test_without_extensions_the_tree_is_the_same_and_a_warning_comes_once(tmp_path):
    built = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(gainwood.__file__).parent, tmp_path / "gainwood", ignore=built)
    result = subprocess.run(
        [sys.executable, "-X", "utf8", "-W", "always", "-c", FIT_TWICE],
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    model = random_data(1, 100, "ntc", gaps=0.1).fit(C45())
    assert model.n_leaves > 5
    assert result.stdout == f"{model}\n", result.stderr
    assert result.stderr.count("GainwoodWarning: gainwood was installed without a C compiler") == 1
