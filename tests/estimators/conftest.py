import pytest

from gainwood import C45Classifier, CARTClassifier, ID3Classifier


@pytest.fixture(params=[ID3Classifier, C45Classifier, CARTClassifier])
def estimator(request):
    return request.param()
