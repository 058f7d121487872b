"""What a notebook shows of an estimator."""

import sklearn

from gainwood import CARTClassifier


def test_a_fitted_estimator_shows_its_tree_as_text():
    tree = CARTClassifier().fit([[0], [1]], ["<b>", "q"])
    shown = tree._repr_mimebundle_()
    assert shown["text/plain"] == f"CARTClassifier()\n{tree.model_}"
    assert shown["text/html"] == tree._repr_html_()
    assert "&lt;b&gt;" in shown["text/html"] and "<b>" not in shown["text/html"]


def test_an_unfitted_estimator_follows_scikit_learns_setting():
    assert "CARTClassifier" in CARTClassifier()._repr_html_()
    with sklearn.config_context(display="text"):
        assert not hasattr(CARTClassifier(), "_repr_html_")
        assert CARTClassifier()._repr_mimebundle_() == {"text/plain": "CARTClassifier()"}
