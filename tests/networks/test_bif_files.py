import gzip

import numpy as np
import pandas as pd
import pytest
from networks.oracles import BURGLARY

import bayeszoo as bz
from bayeszoo.models.bayes_net.examples import COMMUTE

# The format's own style: quotes, no commas, and one list in which the child varies slowest.
QUOTED = """
/* a comment { with a brace */
network "Two nodes" { property "credit = none; at all" ; }
variable "wet grass" { // another
  type discrete[2] { "very wet" "dry" };
  property "position = (1, 2)" ;
}
variable "sky" { type discrete[3] { "sun" "cloud" "rain" }; }
probability ( "wet grass" "sky" ) { table 0.1 0.2 0.9 0.9 0.8 0.1 ; }
probability ( "sky" ) { table 5e-1 .25 0.25 ; }
"""
AWKWARD = {
    "M. Work": ["<140", ">=140"],
    "age (years)": ["(0, 20]", "(20, 99]"],
    "table1": ["on time", "n/a;"],
    "味": ["甘い", "苦い"],
}


def assert_same_network(ours, theirs):
    assert (ours.edges, ours.states) == (theirs.edges, theirs.states)
    for node in ours.nodes:
        assert ours.tables[node] == pytest.approx(theirs.tables[node], rel=1e-14)


def awkward_posterior():
    rows = pd.DataFrame(AWKWARD).iloc[[0, 0, 1]]
    return bz.BayesNet("M. Work->age (years)->table1, 味->table1").fit(rows)


def test_quoted_names_and_whole_tables(read_text):
    answer = read_text(QUOTED).query("wet grass", {"sky": "cloud"})["probability"]
    assert answer.to_dict() == pytest.approx({"very wet": 0.2, "dry": 0.8})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + BURGLARY.replace("\n", "\r\n"),
        BURGLARY.replace("\n", ""),
        BURGLARY.replace("(no, no)", "default"),
        "\n".join(reversed(BURGLARY.replace(";\n", ";").replace("{\n", "{").splitlines())),
    ],
    ids=["windows", "one line", "default row", "tables first"],
)
def test_other_layouts_of_one_network(read_text, burglary, text):
    assert_same_network(read_text(text), burglary)


def test_a_gzipped_file(tmp_path, burglary):
    (tmp_path / "net.bif.gz").write_bytes(gzip.compress(BURGLARY.encode()))
    assert_same_network(bz.read_bif(tmp_path / "net.bif.gz"), burglary)


@pytest.mark.parametrize("name", ["commute.bif", "commute.bif.gz"])
def test_what_is_written_is_read_back(tmp_path, name):
    COMMUTE.to_bif(tmp_path / name)
    assert_same_network(bz.read_bif(tmp_path / name), COMMUTE)


def test_names_that_bif_cannot_hold_are_restored(tmp_path):
    post = awkward_posterior()
    with pytest.warns(bz.DataWarning, match="underscores"):
        post.to_bif(tmp_path / "net.bif")
    assert_same_network(bz.read_bif(tmp_path / "net.bif"), post.network)


@pytest.mark.filterwarnings("ignore")
def test_pgmpy_reads_our_files_and_we_read_its(tmp_path):
    pgmpy = pytest.importorskip("pgmpy.readwrite")
    for network in (COMMUTE, awkward_posterior().network):
        network.to_bif(tmp_path / "ours.bif")
        reader = pgmpy.BIFReader(tmp_path / "ours.bif")
        model = reader.get_model()
        assert model.check_model()
        assert len(model.nodes) == len(network.nodes)
        for node, name in zip(network.levels, reader.variable_names, strict=True):
            values = np.moveaxis(model.get_cpds(name).values, 0, -1)
            assert values == pytest.approx(network.tables[node])
        (tmp_path / "theirs.bif").write_text(str(pgmpy.BIFWriter(model)), encoding="utf-8")
        again = bz.read_bif(tmp_path / "theirs.bif")
        for table in model.get_cpds():
            evidence = {parent: table.state_names[parent][-1] for parent in table.variables[1:]}
            answer = again.query(table.variable, evidence)["probability"]
            assert list(answer) == pytest.approx(table.get_values()[:, -1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.94, 0.06", "0.94, 0.6", "Line 12 .*sum to 1"),
        ("0.94, 0.06", "1.1, -0.1", "Line 12 .*0 or more"),
        ("0.94, 0.06", "nan, 0.06", "Line 12 .*0 or more"),
        ("0.94, 0.06", "0.94", "Line 12 .*Expected 2 numbers"),
        ("(no, yes) 0.94, 0.06;", "", r"Line 10 .*no probabilities for \(no, yes\)"),
        ("(no, yes)", "(no, no)", "Line 14 .*given already"),
        ("(no, yes)", "(no, maybe)", "Line 12 .*no state 'maybe'"),
        ("john | alarm", "john | siren", "Line 16 .*declares 'siren'"),
        ("john | alarm", "mary | alarm", "Line 17 .*two tables"),
        ("variable mary", "variable john", "Line 7 .*declared twice"),
        ("[ 2 ]", "[ 3 ]", "Line 3 .*2 states, not 3"),
        ("discrete", "continuous", "Line 3 .*is not `type discrete"),
        ("0.99; }", "0.99;", "Line 17 .*balanced braces"),
        ("probability ( quake ) { table 0.002, 0.998; }", "", "no probability block for 'quake'"),
        ("( quake ) { table", "( quake | mary ) { default", "cycle"),
        (BURGLARY, "", "declares no variable"),
        (BURGLARY, "a,b\n1,2\n", "Line 1 "),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_file_is_refused_with_its_line(read_text, old, new, message):
    with pytest.raises(bz.InputError, match=message):
        read_text(BURGLARY.replace(old, new))


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(bz.InputError, match="Cannot read"):
        bz.read_bif(tmp_path / "absent.bif")
