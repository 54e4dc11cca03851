import imageio.v3 as iio
import pytest

import guiderail
from guiderail.cli import main
from guiderail.stl import parse


def test_mine_prints_a_formula_that_the_demonstrations_satisfy(cli):
    traces = [episode.signals for episode in guiderail.demonstrations("guiderail/Suitcase-v0", 10)]
    mined = parse(cli("mine suitcase --episodes 10 --signal force --signal lid_angle"))
    assert set(mined.signals) == {"force", "lid_angle"}
    assert mined.satisfied(traces, 0.05).all()
    tightest = parse(cli("mine suitcase --episodes 10 --template always(force<=?limit)"))
    assert tightest.robustness(traces, 0.05).min() == 0


def test_a_syntax_error_keeps_its_caret(capsys):
    with pytest.raises(SystemExit):
        main(["mine", "wipe", "--template", "always(force <= )"])
    _, text, caret = capsys.readouterr().err.splitlines()
    assert text[caret.index("^")] == ")"


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # imageio's reader leaves pipes open
def test_falsify_saves_and_films_the_worst_episode_and_keeps_it(cli, tmp_path):
    printed = cli("falsify cartpole --agent random --episodes 8")
    assert all(words in printed for words in ("8 failed", "They cover", "is false at"))
    folder = tmp_path / "runs/falsify/cartpole/random"
    episode = guiderail.Counterexample.load(folder / "worst.json").replay()
    assert (
        str(guiderail.specification("guiderail/CartPole-v0").explain(episode.signals, 0.02))
        in printed
    )
    assert len(iio.imread(folder / "worst.mp4", plugin="FFMPEG")) == len(episode) + 1 + 50
    assert "--overwrite" in cli("falsify cartpole --agent random", fails=True)
