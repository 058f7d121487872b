import numpy as np
import pandas as pd
import pytest

import gainwood as gw

X = pd.DataFrame({"size": np.arange(40.0), "kind": ["a", "a", "a", "b"] * 10})


def line_of(figure):
    return figure.axes[0].lines[0].get_data()


def test_it_is_the_prediction_over_the_rows_and_beyond_with_other_columns_held():
    y = 2 * X["size"] + 100 * (X["kind"] == "b")
    tree = gw.CARTRegressor().fit(X, y)
    figure = gw.plot_curve("response", model=tree, data=(X, y))
    sizes, answers = line_of(figure)

    assert sizes.min() < -5 and sizes.max() > 45
    np.testing.assert_array_equal(answers, tree.predict(pd.DataFrame({"size": sizes, "kind": "a"})))
    assert "kind = a" in figure.get_supxlabel()


def test_for_classes_it_is_the_probability_of_one_and_a_date_stays_a_date():
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40)})
    y = np.where(np.arange(40) < 10, "early", "late")
    figure = gw.plot_curve(
        "response", model=gw.CARTClassifier().fit(days, y), data=(days, y), columns="day", positive="late"
    )
    dates, chances = line_of(figure)

    np.testing.assert_array_equal(chances, dates > np.datetime64("2024-01-10T12"))
    assert figure.axes[0].get_ylabel() == "probability of late"


@pytest.mark.parametrize("columns", [["kind"], ["size", "size"]])
def test_it_needs_one_column_of_numbers(columns):
    with pytest.raises(gw.GainwoodError, match="one column of numbers or dates"):
        gw.plot_curve(
            "response", model=gw.CARTRegressor().fit(X, X.index), data=(X, X.index), columns=columns
        )


def test_the_plot_command_draws_the_response(run, tmp_path):
    run("fit penguins.csv -t body_mass_g -a cart --max-depth 2 -o model.json")
    run("plot model.json --curve response --column flipper_length_mm --data penguins.csv -o response.svg")

    assert "against flipper_length_mm" in (tmp_path / "response.svg").read_text("utf-8")
