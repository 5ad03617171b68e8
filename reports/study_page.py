"""The page of a study: its answer, any lesson, and its exhibits in their order."""

from ..core.exhibits import Study
from ..core.exhibits.plotting import style
from .lessons import lesson_of
from .panels import panel
from .templating import ALONE, Links, render
from .typesetting import typeset


def study_page(study: Study, links: Links = ALONE) -> str:
    with style():
        panels = [panel(exhibit) for exhibit in study.exhibits()]
    lesson = lesson_of(study.slug, study.title, study.example)
    answer = lesson.answer if lesson else study.answer
    values = vars(study) | {"answer": answer and typeset(answer)}
    return render("study.html", **values, panels=panels, lesson=lesson, links=links)
