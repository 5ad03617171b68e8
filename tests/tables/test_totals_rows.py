import pytest

import bayeszoo as bz

MODEL = bz.BetaBinomial("sales", trials="visits", by="page")


def pages(tmp_path, last_row):
    path = tmp_path / "pages.csv"
    path.write_text(f"page,sales,visits\nA,100,1000\nB,125,1000\n{last_row}\n")
    return path


@pytest.mark.parametrize("label", ["Total", "All pages", "Overall", "combined", ""])
def test_the_sum_of_two_groups_is_not_a_third(tmp_path, label):
    with pytest.raises(bz.InputError, match=r"totals row.*--skip-rows 4"):
        MODEL.fit(pages(tmp_path, f"{label},225,2000"))


@pytest.mark.parametrize("row", ["C,225,2000", "Allen,225,2000", "All,90,1000"])
def test_a_word_or_a_sum_alone_is_still_a_group(tmp_path, row):
    assert MODEL.fit(pages(tmp_path, row)).rows == 3


def test_a_standard_error_does_not_hide_the_mean_above_it(tmp_path):
    (path := tmp_path / "mice.csv").write_text("id,g\na,1\nb,2\nc,6\nMean,3\nS.D.,2.65\nSEM,1.53\n")
    with pytest.raises(bz.InputError, match="--skip-rows 5,6,7"):
        bz.Normal("g").fit(path)
