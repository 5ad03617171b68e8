"""Files that released versions wrote must open whole. Never rewrite one: add a folder."""

import json
from dataclasses import MISSING, fields
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeszoo as bz
from bayeszoo.core.storable import STORABLE
from bayeszoo.models import find_model, model_names

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("version-*/*.json"))
# Each file is a fit of these rows, and answers.json has what its release made of it.
ROWS = pd.read_csv(HERE / "rows.csv")
ANSWERS = json.loads((HERE / "answers.json").read_text())


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_an_old_file_gives_its_old_answers_and_goes_on(path):
    loaded, answers = bz.load(path), ANSWERS[name_of(path)]
    assert loaded.summary()["mean"].to_dict() == pytest.approx(answers["means"], rel=1e-9)
    assert (loaded.log_evidence or 0) == pytest.approx(answers["log_evidence"] or 0, rel=1e-9)
    assert loaded.log_predictive(ROWS).sum() == pytest.approx(answers["log_score"], rel=1e-9)
    twice = loaded.model.fit(pd.concat([ROWS, ROWS]))
    pd.testing.assert_frame_equal(loaded.update(ROWS).summary(), twice.summary(), rtol=1e-9)


def test_the_files_cover_every_model_and_type_and_the_manual_lists_them():
    kept = "".join(path.read_text() for path in HERE.glob("*/*.json"))
    manual = (HERE.parents[1] / "docs/formats.md").read_text()
    for name in model_names():
        assert f'"model": "{find_model(name).name}"' in kept
    for tag in STORABLE:
        assert f'"type": "{tag}"' in kept
        assert f"| `{tag}` |" in manual


def saved_types():
    return {cls.name: cls for cls in map(find_model, model_names())}, STORABLE


def test_saved_keys_keep_their_names():
    """Keys are field names. A line of keys.txt never loses one, and gains only optional ones."""
    lines = [
        " ".join([kind, f"{name}:", *(key_of(each) for each in fields(cls) if each.init)])
        for kind, types in zip(("model", "type"), saved_types(), strict=True)
        for name, cls in sorted(types.items())
    ]
    assert lines == (HERE / "keys.txt").read_text().splitlines()


def key_of(field):
    return field.name + "?" * (field.default is not MISSING or field.default_factory is not MISSING)


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_saving_an_old_file_again_keeps_every_key(path, tmp_path):
    def keys(file):
        found = places(json.loads(file.read_text()))
        return {(each.get("type"), key) for each, key in found if isinstance(each, dict)}

    bz.load(path).save(tmp_path / "again.json")
    assert keys(path) <= keys(tmp_path / "again.json")


def places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", FILES, ids=name_of)
@given(st.data())
def test_a_damaged_file_works_or_is_refused_clearly(tmp_path, path, data):
    document = json.loads(path.read_text())
    found = list(places(document))
    parent, key = found[data.draw(st.integers(0, len(found) - 1))]
    parent[key] = data.draw(st.sampled_from([None, -1, "x", [], {}, [[1]], {"type": "os"}]))
    (tmp_path / "damaged.json").write_text(json.dumps(document))
    try:
        loaded = bz.load(tmp_path / "damaged.json")
        loaded.summary()
        loaded.log_predictive(ROWS)
    except bz.InputError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:40], "not JSON"),
        (lambda text: "[]", "not a saved posterior"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "Upgrade bayeszoo"),
        (lambda text: text.replace('"beta-binomial"', '"os"'), "Unknown model"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, edit, message):
    (tmp_path / "saved.json").write_text(edit((HERE / "version-1/counts.json").read_text()))
    with pytest.raises(bz.InputError, match=message):
        bz.load(tmp_path / "saved.json")


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def half_write(path, text, **keywords):
        path.write_bytes(text[:20].encode())
        raise OSError(28, "No space left on device")

    (tmp_path / "saved.json").write_text("old")
    monkeypatch.setattr(Path, "write_text", half_write)
    with pytest.raises(bz.InputError, match="No space left"):
        bz.load(FILES[0]).save(tmp_path / "saved.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
