"""A line of promised.txt may gain optional arguments, flags or keys, and never loses one."""

from pathlib import Path

from surface import surface


def test_the_surface_is_the_promised_one():
    assert surface.lines() == (Path(__file__).parent / "promised.txt").read_text().splitlines()
