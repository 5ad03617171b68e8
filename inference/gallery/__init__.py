"""Slips that people really make, each beside the right work that it spoils."""

from ...core.exhibits import Exhibit, Shelf, Study


def _exhibits() -> list[Exhibit]:
    # Listing the pages of a run should not load PyMC.
    from .catalogue import exhibits

    return exhibits()


STUDIES = (
    Study(
        "slips",
        "A gallery of slips",
        "What does the verifier say when a derivation or a sampler is wrong?",
        _exhibits,
        "Every message was produced for this page, on data simulated with fixed seeds.",
        Shelf.SLIPS,
        answer="It fails every one of these slips, and says where the work departs from the model.",
    ),
)
