import pytest

from guiderail.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.setenv("COLUMNS", "120")

    def run(command, *, fails=False):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        printed = capsys.readouterr()
        assert bool(stop.value.code) == fails, printed.err
        if fails:
            assert printed.err.count("\n") == 1
        return printed.err if fails else printed.out

    return run
