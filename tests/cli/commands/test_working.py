"""gainwood working"""

from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_working_of_a_large_tree_prints_its_top_and_writes_all(run):
    command = "working penguins.csv -t body_mass_g --no-prune"
    top, _, ending = run(command).out.partition("These are the first 15 nodes.")
    assert "-o FILE" in ending
    run(f"{command} -o all.txt")
    whole = Path("all.txt").read_text(encoding="utf-8")
    assert whole.startswith(top)
    assert len(whole) > 10 * len(top)
