"""A file as people save it gives the clean file's result, or a message that settles it."""

import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeszoo as bz
from bayeszoo.core.tables.files import delimited

CLEAN = "site,hits,hours\nnorth,3,1.5\nsouth,10,2.25\nnorth,4,1200.5\nNone,0,3\n"
MODEL = bz.GammaPoisson("hits", exposure="hours", by="site", shape=2, rate=1)
# Gamma(2 + events, 1 + hours), worked out by hand.
MEANS = {"rate[None]": 2 / 4, "rate[north]": 9 / 1203, "rate[south]": 12 / 3.25}


@pytest.fixture
def fit(tmp_path):
    def fit(content, name="data.csv", model=MODEL, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return model.fit(bz.read_table(path, **options))

    return fit


def assert_clean(posterior):
    assert posterior.summary()["mean"].to_dict() == pytest.approx(MEANS, rel=1e-14)
    assert (posterior.rows, posterior.dropped_rows) == (4, 0)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        *(CLEAN.replace(",", separator) for separator in ";\t| "),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("\n", "\n   \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("hours,", "hours"),
        "\n\n" + CLEAN,
        "Hits by site\n" + CLEAN,
        "Hits, by site\nExported 2024-01-02\n\n" + CLEAN,
        "Hits by site,,\nAuthor,Ann,\n,,\n" + CLEAN,
        '"Hits\nby site"\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("site,hits,hours", " Site ,HITS,Hours "),
        CLEAN.replace("south", '" south "').replace("10", "10.0"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", "\t").replace(".", ",").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace(",", "   "),
        "Hits by the hour\n\n" + pd.read_csv(io.StringIO(CLEAN), na_filter=False).to_string(),
    ],
)
def test_spellings_that_need_no_flag(fit, content):
    assert_clean(fit(content))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"').replace("1200.5", '"1200,5"'),
            "row 2 .*--decimal ','",
            {"decimal": ","},
        ),
        (CLEAN.replace("1200.5", '"1,200.5"'), "row 4 .*--thousands ','", {"thousands": ","}),
        (CLEAN.replace("1200.5", "1\u00a0200.5"), "--thousands ' '", {"thousands": " "}),
        (("Größe\n" + CLEAN).encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (CLEAN.replace("hours\n", "hours\n,count,h\n"), "units.*--skip-rows 2", {"skip_rows": [2]}),
        (CLEAN + "Total,17,1207.25\n", "totals.*--skip-rows 6", {"skip_rows": [6]}),
        (CLEAN + ",17,1207.25\n", "totals.*--skip-rows 6", {"skip_rows": [6]}),
        (CLEAN + "Source: logs\n", "row 6 has 1 cell ", {"skip_rows": [6]}),
        (CLEAN.replace("south", "site,hits,hours\nsouth"), "header again", {"skip_rows": [3]}),
    ],
)
def test_the_message_names_the_flag_that_settles_it(fit, content, message, options):
    with pytest.raises(bz.InputError, match=message):
        fit(content)
    assert_clean(fit(content, **options))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("site,hits,hours\n", "no rows"),
        (CLEAN.replace("hours", "horus"), "no column 'hours'.*Did you mean 'horus'"),
        (CLEAN.replace("10", "ten"), "'hits' should hold numbers, but row 3 .*'ten'"),
        (CLEAN.replace("2.25", "inf"), "infinite value in row 3"),
        (CLEAN.replace("2.25", "2,25"), "row 3 has 4 cells.*decimal comma"),
        (CLEAN.replace("10", "-1"), "row 3 .*whole number"),
        (CLEAN.replace("10", "3.7"), "row 3 .*whole number"),
        ("site,hits,hits,hours\na,1,2,3\n", "Rename"),
        ("site;hits;hours\na;1;1.200\nb;2;950\n", "--decimal '.'.*--thousands '.'"),
        ('hits,hours,site\n1,2,"a\n3,4,b\n5,6,c\n', "a quote in row 2"),
    ],
)
def test_bad_files_are_named(fit, content, message):
    with pytest.raises(bz.InputError, match=message):
        fit(content)


def test_labels_that_differ_by_case(fit):
    content = CLEAN.replace("north,4", "North,4")
    with pytest.raises(bz.InputError, match=r"'North', 'north'.*--label-case"):
        fit(content)
    assert fit(content, label_case="lower").marginal("rate[north]").mean() == pytest.approx(
        9 / 1203
    )
    assert len(fit(content, label_case="keep").summary()) == 4


def test_missing_cells_are_counted(fit):
    with pytest.warns(bz.DataWarning, match="Left out 3 of 7 rows.*row 6 of"):
        posterior = fit(CLEAN + "NA,NA,NA\nsouth,,1\nsouth,1,-999.0\n", missing=["-999"])
    assert posterior.summary()["mean"].to_dict() == pytest.approx(MEANS)
    assert "rate[NA]" in fit(CLEAN + "NA,1,1\n", not_missing=["NA"]).summary().index


def test_title_above_a_single_column(fit):
    with pytest.warns(bz.DataWarning, match="row 2 .* as the header"):
        posterior = fit("Candy log\nflavor\na\nb\na\n", model=bz.BetaBinomial("flavor", "a"))
    assert posterior.marginal("theta").args == (3, 2)


def test_decimal_commas_in_a_single_column(fit):
    with pytest.raises(bz.InputError, match="--decimal ','"):
        fit("hits\n1,0\n2,0\n", model=bz.GammaPoisson("hits"))


def test_other_containers(tmp_path, fit):
    assert_clean(fit(gzip.compress(CLEAN.encode()), "data.csv.gz"))
    (tmp_path / "clean.csv").write_text(CLEAN)
    frame = pd.read_csv(tmp_path / "clean.csv", keep_default_na=False)
    frame.set_axis(list("abcd")).to_parquet(tmp_path / "data.parquet")
    frame.to_excel(tmp_path / "data.xlsx", startrow=2, startcol=1, index=False)
    frame[:1].to_csv(tmp_path / "part1.csv", index=False)
    frame[1:].iloc[:, ::-1].to_csv(tmp_path / "part2.csv", index=False, sep=";")
    columns = {name: column.to_numpy().reshape(-1, 1) for name, column in frame.items()}
    for name in ("data.parquet", "data.xlsx", "part*.csv"):
        assert_clean(MODEL.fit(tmp_path / name))
        assert MODEL.fit(frame).predict(tmp_path / name).index.tolist() == [0, 1, 2, 3]
        assert len(bz.read_table(tmp_path / name).whole()) == 4
    for table in (pl.from_pandas(frame), pl.from_pandas(frame).lazy(), columns):
        assert_clean(MODEL.fit(table))


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(fit, name):
    with pytest.raises(bz.InputError, match="Cannot read"):
        fit(CLEAN, name)


def test_an_error_deep_in_a_file_names_its_row(fit, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    rows = ['"two\nlines",1,1\n', "\n", "  \n"] * 3_000
    assert fit("site,hits,hours\n" + "".join(rows)).rows == 3_000
    with pytest.raises(bz.InputError, match="row 9,002 of"):
        fit("site,hits,hours\n" + "".join(rows) + "a,x,1\n")


def test_an_id_column_is_refused_as_a_category():
    with pytest.raises(bz.InputError, match="more than 1,000 different labels"):
        bz.LinearRegression("hits ~ C(site)").fit({"site": np.arange(50_000), "hits": 1})


def test_a_nearly_numeric_column_is_not_a_category():
    with pytest.raises(bz.InputError, match=r"index 2 has 'n\.d\.'"):
        bz.read_table({"x": ["1.5", "2", "n.d.", "4"]}).head.is_numeric("x")
    assert not bz.read_table({"x": ["1st", "2nd", "3", "crew"]}).head.is_numeric("x")


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6))
def test_numbers_are_read_to_the_last_bit(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("bits") / "x.csv"
    path.write_text("x\n" + "\n".join(map(repr, values)))
    assert bz.read_table(path, keep_all_rows=True).whole().numbers("x").tolist() == values


def test_an_accent_is_one_letter_however_it_is_encoded():
    table = {"cafe\u0301": ["th\u00e9", "the\u0301", "eau"]}
    assert bz.BetaBinomial("caf\u00e9", "th\u00e9").fit(table).marginal("theta").args == (3, 2)


@pytest.mark.parametrize("twin", ["NewYork", "New York.", "Ｎｅｗ York"])
def test_labels_that_a_reader_takes_for_one(twin):
    table = {"site": ["New York", twin], "hits": 1, "hours": 1}
    with pytest.raises(bz.InputError, match="spacing or spelling"):
        MODEL.fit(table)
    assert len(MODEL.fit(bz.read_table(table, label_case="keep")).summary()) == 2


def test_a_date_is_one_label_in_every_format(fit):
    posterior = fit("site,hits,hours\n2020-01-02,1,1\n")
    more = {"site": pd.to_datetime(["2020-01-02"]), "hits": 1, "hours": 1}
    assert list(posterior.update(more).summary().index) == ["rate[2020-01-02]"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1 kg", "2 kg", "3.5 kg"], "no unit"),
        (["1%", "2.4%", "3"], "percent"),
        (["1", "2", "?", "-", "?"], r"--missing '\?'"),
        (["none"] * 9 + ["1.5", "2", "7", "8"], "--missing 'none'"),
    ],
)
def test_amounts_never_become_a_category(cells, message):
    with pytest.raises(bz.InputError, match=message):
        bz.read_table({"x": cells}).head.is_numeric("x")


@pytest.mark.parametrize("cells", [["36 months", "60 months"], ["+", "-"], ["0-9", "10-19", "20+"]])
def test_labels_with_digits_or_no_letters_stay_labels(cells):
    assert not bz.read_table({"x": cells}).head.is_numeric("x")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("columns", [["hours"], ["hours", "note"]])
def test_a_row_of_empty_cells_keeps_its_place_among_predictions(tmp_path, suffix, columns):
    posterior = bz.GammaPoisson("hits", "hours", shape=1, rate=1).fit({"hits": 3, "hours": 1})
    new = pd.DataFrame({"hours": [1, None, 3], "note": ["a", None, "b"]})[columns]
    getattr(new, "to_csv" if suffix == "csv" else "to_excel")(tmp_path / f"x.{suffix}", index=False)
    means = posterior.predict(tmp_path / f"x.{suffix}")["mean"]
    assert means.tolist() == pytest.approx([2, np.nan, 6], nan_ok=True)


def test_one_row_or_a_list_of_rows_is_a_table(fit):
    posterior, rows = fit(CLEAN), [{"site": "north", "hours": 1203}]
    for table in (rows, pd.DataFrame(rows).iloc[0]):
        assert posterior.predict(table)["mean"].tolist() == pytest.approx([9])


def test_results_are_never_written_over_a_table(fit, tmp_path):
    with pytest.raises(bz.InputError, match="would destroy"):
        fit(CLEAN).save(tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == CLEAN


def test_several_columns_where_one_is_wanted():
    with pytest.raises(bz.InputError, match="Name one column"):
        bz.BetaBinomial("y", by=["a", "b"]).fit({"y": [1], "a": [1], "b": [1]})
