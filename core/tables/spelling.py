"""How a table writes numbers, labels and missing values."""

from dataclasses import dataclass

TEXT_FILE_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")


@dataclass(frozen=True)
class Spelling:
    decimal: str = "."
    thousands: str | None = None
    missing: tuple[str, ...] = ("",)
    label_case: str = "refuse"
    """For labels that differ only by case: "refuse", "lower" or "keep"."""
    typed: bool = True
    """False where every cell arrives as text, so that "1" and "TRUE" may be an int and a bool."""
