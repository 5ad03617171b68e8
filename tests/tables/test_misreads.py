"""Cells that could be taken for something else are read rightly, or refused with the cause."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import bayeszoo as bz

Y = [1, 1.2, 5, 5.2, 2, 2.2]
LONG = 2**53


def text(content, **options):
    return bz.read_table(io.StringIO(content), **options)


def column(cells, **options):
    return text("k,x\n" + "".join(f'a,"{cell}"\n' for cell in cells), **options).head


def regression(formula):
    return bz.LinearRegression(formula, prior="reference")


@pytest.mark.parametrize(
    ("codes", "in_file"),
    [(("01", "02", "03"), False), (("1", "2", "3"), False), (("02", "10", "11"), True)],
)
def test_codes_are_labels(codes, in_file):
    frame = pd.DataFrame({"g": np.repeat(codes, 2), "y": Y})
    table = text(frame.to_csv(index=False)) if in_file else frame
    with pytest.warns(bz.DataWarning, match="'g' holds codes .* count as labels"):
        posterior = regression("y ~ g").fit(table)
    assert posterior.predict({"g": codes})["mean"].tolist() == pytest.approx([1.1, 5.1, 2.1])
    with pytest.warns(bz.DataWarning, match="codes"):
        assert bz.NaiveBayes("y", ["g"]).prepare(bz.read_table(frame)).numeric_features == ()
    assert list(regression("y ~ I(g)").fit(table).summary().index)[1] == "w[I(g)]"


def test_a_padded_response_is_still_numbers():
    posterior = regression("y ~ 1").fit(text("y\n01\n02\n09\n"))
    assert posterior.marginal("w[Intercept]").mean() == pytest.approx(4)


@pytest.mark.parametrize(
    "doses", [("0,50", "1,00", "2,5"), ("5%", "10%", "20%"), ("0.50", "1", "2")]
)
def test_numbers_declared_as_labels_keep_their_spelling(doses):
    rows = "".join(
        f"{dose};{round(y * 10)}\n" for dose, y in zip(np.repeat(doses, 2), Y, strict=True)
    )
    posterior = regression("y ~ C(dose)").fit(text("dose;y\n" + rows))
    assert posterior.predict(posterior.preview.frame)["mean"][::2].tolist() == pytest.approx(
        [11, 51, 21]
    )


def test_long_ids_stay_apart(tmp_path):
    columns = {"id": [LONG, LONG + 1, None], "n": [1, 2, 3]}
    frame = pd.DataFrame({"id": pd.array(columns["id"]), "n": columns["n"]})
    frame.to_parquet(tmp_path / "ids.parquet")
    rows = [{"id": each, "n": 1} for each in columns["id"]]
    csv = text(frame.to_csv(index=False))
    for table in (columns, rows, frame, pl.DataFrame(columns), tmp_path / "ids.parquet", csv):
        with pytest.warns(bz.DataWarning, match="Left out 1"):
            posterior = bz.GammaPoisson("n", by="id").fit(table)
        assert (
            posterior.groups.labels == posterior.preview.labels("id")[0].labels == (LONG, LONG + 1)
        )
    with pytest.warns(bz.DataWarning, match="may have merged"):
        bz.GammaPoisson("n", by="id").fit(frame[:2].astype(float))


def test_a_saved_index_is_read_only_if_named(tmp_path):
    frame = pd.DataFrame({"id": [7, 1, 5, 2, 9, 4], "x": range(6), "y": Y}).set_index("id")
    frame.to_parquet(tmp_path / "a.parquet")
    assert regression("y ~ .").fit(tmp_path / "a.parquet").model.given_columns == ["x"]
    assert regression("y ~ id").fit(tmp_path / "a.parquet").model.given_columns == ["id"]


def test_a_hidden_sheet_is_read_only_if_named(tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1), (book.create_sheet("Shown"), 2)):
        sheet["A1"], sheet["A2"] = "x", value
    book["Sheet"].sheet_state = "hidden"
    book.save(tmp_path / "book.xlsx")
    assert bz.read_table(tmp_path / "book.xlsx").head.numbers("x") == [2]
    assert bz.read_table(tmp_path / "book.xlsx", sheet="Sheet").head.numbers("x") == [1]


SCORES = "name,x,y\nAnn,1,10\nBo,2,15\nCy,4,30\n"


@pytest.mark.parametrize(
    ("closing", "rows"),
    [
        ("Average,2.33,18.3", "5"),
        ("Class mean,2.3,18", "5"),
        ("Median,2,15", "5"),
        ("Max,4,30", "5"),
        ("Total,7,55\nAvg,2.3,18.3\nStd dev,1.53,10.4", "5,6,7"),
    ],
)
def test_summary_rows_are_not_data(closing, rows):
    with pytest.raises(bz.InputError, match=f"row 5 looks like.*--skip-rows {rows};"):
        text(SCORES + closing).whole()


@pytest.mark.parametrize("closing", ["Max,5,12", "Average,9,3", "Mean Girls,2,40"])
def test_a_label_that_only_sounds_like_a_summary(closing):
    assert len(text(SCORES + closing).whole()) == 4


@pytest.mark.parametrize(
    "cells",
    [
        ["$80K", "$95K", "$120K", "$1M"],
        ["1:02:03", "0:59:10", "1:15:00"],
        ["2h 30m", "45m", "1h 5m"],
        pd.to_timedelta([61, 75, 4000], unit="s"),
    ],
)
def test_amounts_and_durations_never_get_a_label_a_row(cells):
    for chunk in (column(cells), bz.read_table({"x": cells}).head):
        with pytest.raises(bz.InputError, match=r"declare .* category|declare it as one"):
            chunk.is_numeric("x")


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%d.%m.%Y", "%b %d, %Y"])
def test_a_trend_in_dates_is_by_the_day(written):
    days = np.array([0, 3, 14, 20, 41, 50])
    dates = (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, unit="D")).strftime(written)
    with pytest.warns(bz.DataWarning, match="days since 1970"):
        posterior = regression("y ~ date").fit({"date": dates, "y": Y})
    assert posterior.marginal("w[date]").mean() == pytest.approx(np.polyfit(days, Y, 1)[0])
    with pytest.warns(bz.DataWarning, match="dates .* count as labels"):
        assert len(regression("y ~ date").fit({"date": dates[:3].repeat(2), "y": Y}).summary()) == 4


def test_a_test_for_a_label_that_no_row_has():
    table = {"a": list("xxyyzz"), "k": [1, 1, 2, 2, 3, 3], "y": Y}
    with pytest.raises(bz.InputError, match="No row of column 'a' has the label 'nope'"):
        regression('y ~ I(a != "nope")').fit(table)
    with pytest.warns(bz.DataWarning, match="No row of column 'k' has 9"):
        bz.LinearRegression("y ~ I(k == 9)").fit(table)


@pytest.mark.filterwarnings("ignore:.*percentages")
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["4%", "12.5 %", "-1.250%", "0"], [0.04, 0.125, -0.0125, 0]),
        (["4,5%", "12%"], [0.045, 0.12]),
        (["$1,200.00", "-$3.50", "($7.00)", "$-1", "NA"], [1200, -3.5, -7, -1, np.nan]),
        (["$1,200", "$950"], [1200, 950]),
        (["£3.459", "4"], [3.459, 4]),
        (["2,50 €", "1.200 €", "-3\xa0€"], [2.5, 1200, -3]),
        (["1 200,50 €", "7 €"], [1200.5, 7]),
        (["R$ 1.200,50", "R$ 3"], [1200.5, 3]),
    ],
)
def test_percent_and_currency(cells, values):
    assert column(cells).is_numeric("x")
    np.testing.assert_allclose(column(cells).numbers("x"), values, 1e-15)


@pytest.mark.parametrize("cells", [["$5", "€6"], ["4%", "5"], ["1,200 €", "7 €"], ["€1.200", "€7"]])
def test_amounts_in_doubt(cells):
    with pytest.raises(bz.InputError, match=r"same throughout|--decimal"):
        column(cells).numbers("x")


def test_a_flag_settles_an_amount():
    assert column(["€1.200"], decimal=".").numbers("x") == [1.2]
    assert column(["€1.200"], decimal=",").numbers("x") == [1200]


def test_aligned_columns_with_spaces_and_gaps_in_cells():
    chunk = text(
        "city       x    y\nNew York  10  1.5\n\nRome           2.5\nOslo       3  3.5\n"
    ).head
    assert chunk.labels("city")[0].labels == ("New York", "Oslo", "Rome")
    np.testing.assert_array_equal(chunk.matrix(["x", "y"]), [[10, 1.5], [np.nan, 2.5], [3, 3.5]])
    assert chunk.row_numbers.tolist() == [2, 4, 5]


def test_stata_zip_and_open_files(tmp_path):
    frame = pd.read_csv(io.StringIO(SCORES))
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    frame.to_csv(tmp_path / "a.csv.zip", index=False)
    frame.to_csv(tmp_path / "a.csv.gz", index=False)
    with (tmp_path / "a.dta").open("rb") as binary, gzip.open(tmp_path / "a.csv.gz") as unpacked:
        opened = binary, unpacked, io.BytesIO(SCORES.encode())
        for source in (tmp_path / "a.dta", tmp_path / "a.csv.zip", *opened):
            assert bz.read_table(source).whole().numbers("y").tolist() == [10, 15, 30]
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "a") as archive:
        archive.writestr("b.csv", SCORES)
    for name in ("b.dta", "b.zip"):
        (tmp_path / name).write_text(SCORES)
    for name in ("a.csv.zip", "b.dta", "b.zip"):
        with pytest.raises(bz.InputError, match=r"one table|Cannot read"):
            bz.read_table(tmp_path / name)


def test_months_as_excel_shows_them_are_not_a_label_a_row():
    months = pd.date_range("2024-01-01", periods=6, freq="MS")
    table = {"month": months.strftime("%b-%y"), "y": Y}
    with pytest.warns(bz.DataWarning), pytest.raises(bz.InputError, match="%b-%y"):
        regression("y ~ month").fit(table)
    with pytest.warns(bz.DataWarning, match="days since 1970"):
        posterior = regression("y ~ month").fit(bz.read_table(table, date_format="%b-%y"))
    slope = np.polyfit(months.day_of_year, Y, 1)[0]
    assert posterior.marginal("w[month]").mean() == pytest.approx(slope)


def test_a_shifted_logarithm_is_undone():
    found = (
        regression("log(y + 1) ~ 1").fit({"y": [0, 3, 15]}).predict({"x": [1]}, scale="original")
    )
    assert found["median"][0] == pytest.approx(3)


@pytest.mark.filterwarnings("ignore:.*days since 1970")
def test_a_spreadsheets_day_numbers_are_not_taken_for_the_fitted_dates(tmp_path):
    rows = {"day": pd.date_range("2024-03-05", periods=6), "y": Y}
    regression("y ~ day").fit(rows).save(tmp_path / "trend.json")
    with pytest.raises(bz.InputError, match=r"'45356' in row 2 .* had dates there"):
        bz.load(tmp_path / "trend.json").predict(text("day,y\n45356,1\n"))


def test_a_group_renamed_in_one_table_of_a_saved_file(tmp_path):
    bz.GammaPoisson("y", by="g").fit({"g": ["p", "q"], "y": [1, 2]}).save(path := tmp_path / "a")
    path.write_text(path.read_text().replace('"p"', '"o"', 1))
    with pytest.raises(bz.InputError, match="different groups"):
        bz.load(path)


def test_bins_are_labels():
    table = {"age": ["<25", "<25", "25-34", "25-34", ">34", ">34"], "y": Y}
    means = regression("y ~ age").fit(table).predict(table)["mean"]
    assert means[::2].tolist() == pytest.approx([1.1, 5.1, 2.1])
