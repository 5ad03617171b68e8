"""The page of a study: its exhibits in their order."""

from ..core.exhibits import Study
from ..core.exhibits.plotting import style
from .panels import panel
from .templating import render


def study_page(study: Study, index: str = "") -> str:
    with style():
        panels = [panel(exhibit) for exhibit in study.exhibits()]
    return render("study.html", **vars(study), panels=panels, index=index)
