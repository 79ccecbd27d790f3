import pytest

from dalsegno.cli.extras import needs_train_extra
from dalsegno.errors import DalsegnoError


def test_a_missing_training_package_says_what_to_install(monkeypatch):
    monkeypatch.setattr("sys.executable", "/my env/python")
    with (
        pytest.raises(DalsegnoError, match=r'torch.*"/my env/python" -m pip install "\.\[train\]"'),
        needs_train_extra(),
    ):
        raise ModuleNotFoundError(name="torch.nn")


def test_any_other_missing_module_is_not_blamed_on_the_extra():
    with pytest.raises(ModuleNotFoundError), needs_train_extra():
        raise ModuleNotFoundError(name="dalsegno_training.gone")
