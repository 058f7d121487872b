import pandas as pd
import pytest


@pytest.fixture
def loans(run):
    """Fits model.json on old.csv, and gives the rows of new.csv."""
    pd.read_csv("loans.csv", dtype=str)[:150].to_csv("old.csv", index=False)
    pd.read_csv("loans-new.csv", dtype=str)[:100].to_csv("new.csv", index=False)
    run(
        "fit old.csv -t status --ignore applicant --ignore home --ignore marital -a cart"
        " --max-depth 2 -o model.json"
    )
    return pd.read_csv("new.csv")
