import io

import pandas as pd
import pytest
from matplotlib.figure import Figure

from pyod_granular import HKFD, MixedOD
from pyod_granular.plotting import plot_explanation, plot_scores

from .tables import people

X = people().set_axis([f"r{row}" for row in range(200)])
X.loc["r7", "job"] = r"$\oops$"


@pytest.fixture(scope="module")
def model():
    return MixedOD().fit(X)


def test_scores_are_split_at_the_threshold(model):
    ax = Figure().subplots()
    assert plot_scores(model, ax=ax) is ax
    assert [sum(bars.datavalues) for bars in ax.containers] == [180, 20]
    assert ax.lines[0].get_xdata()[0] == model.threshold_


def test_explanation_shows_cells_as_plain_text(model):
    ax = plot_explanation(model, X, "r7", Figure().subplots(), max_columns=3)
    assert list(ax.containers[0].datavalues) == sorted(model.explain(X).loc["r7"])[-3:]
    assert ax.get_yticklabels()[-1].get_text() == r"job = $\oops$"
    ax.figure.savefig(io.BytesIO())  # raises if the cell is parsed as a formula
    assert plot_explanation(model, X, ax=Figure().subplots()).get_title().startswith("Row r7")
    with pytest.raises(ValueError, match="exactly one row"):
        plot_explanation(model, X, 7)


@pytest.mark.parametrize("has_fonts", [True, False])
def test_letters_beyond_the_usual_font_warn_at_most_once(has_fonts, monkeypatch, recwarn):
    if not has_fonts:
        monkeypatch.setattr("pyod_granular.plotting._PLAIN", None)
    X = pd.DataFrame({"\u210a\u210b": [1.0, 2.0, 9.0]})  # in the STIX fonts that matplotlib brings
    ax = plot_explanation(HKFD().fit(X), X)
    ax.figure.canvas.draw()
    assert ax.get_yticklabels()[0].get_text().startswith("\u210a\u210b" if has_fonts else "?")
    assert sum("font" in str(each.message) for each in recwarn) == (not has_fonts)
