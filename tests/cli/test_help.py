import re

from click.testing import CliRunner

from bayeszoo.cli import groups, main


def test_every_command_is_listed_once_under_what_it_is_for():
    text = CliRunner().invoke(main, ["--help"]).stdout
    parts = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE))
    listed = {each: re.findall(r"^  (\S+)", parts[each], re.MULTILINE) for each in groups.IN_ORDER}
    assert sorted(name for names in listed.values() for name in names) == main.list_commands(None)
    assert "verify" in listed[groups.CHECK]
    assert {"fit", "predict", "update"} <= set(listed[groups.FIT])
    assert "..." not in "".join(parts[each] for each in groups.IN_ORDER)
