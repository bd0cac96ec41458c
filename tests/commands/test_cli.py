import re

from tests.workspace import ROOT, Workspace
from wardrisk.cli import COMMANDS


def test_help_lists_every_command_and_make_has_a_target_for_each(workspace):
    assert set(re.findall(r"^  (\w+) ", workspace.wardrisk("--help"), re.MULTILINE)) == set(COMMANDS)
    assert set(re.findall(r"^  make (\w+)", workspace.call("make", "help"), re.MULTILINE)) == {*COMMANDS, "help"} - {
        "init"
    }
    assert "at=TIME" in workspace.wardrisk("score", "--help")


def test_a_mistyped_command_or_key_names_the_likely_one(workspace):
    assert "Did you mean `promote`" in workspace.wardrisk("promot", exit_code=2)
    assert "Did you mean force" in workspace.wardrisk("promote", "forse=true", exit_code=2)
    assert ".csv, .parquet or .html" in workspace.wardrisk("score", "out=list.xlsx", exit_code=2)


def test_help_and_mistakes_load_no_heavy_library(workspace):
    loaded = workspace.python("""
        import sys
        from wardrisk.cli import main
        for sys.argv[1:] in (["--help"], ["run", "sed=1"], ["score", "ot=x"], ["promote", "modl=x"]):
            main()
        print(sorted({"mlflow", "pandas", "sklearn", "numba", "matplotlib"} & set(sys.modules)))
    """)

    assert loaded.splitlines()[-1] == "[]"


def test_a_folder_that_is_no_workspace_says_how_to_make_one(tmp_path):
    assert "wardrisk init" in Workspace(tmp_path).wardrisk("run", exit_code=2)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "Makefile").write_text("mine")

    assert "already has Makefile" in Workspace(ROOT).wardrisk("init", tmp_path, exit_code=2)
    assert [path.name for path in tmp_path.iterdir()] == ["Makefile"]
