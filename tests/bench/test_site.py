import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from guiderail.bench.reporting.leaderboard import boards
from guiderail.bench.reporting.site import write_site
from guiderail.bench.reporting.site.clips import Clip, record_clip
from guiderail.bench.running.jobs import Job
from guiderail.tasks.core.seeds import Stream, episode_seeds

pytestmark = pytest.mark.slow


NAME = '_<img src=x onerror="document.title=1">$\\frac$ {{ 7 * 7 }} ' + "long" * 30


@pytest.fixture(scope="module")
def expert():
    return Job("go-to-pose", "expert", 0, Path(), quick=True).compute().result


def errors_by_frame(poster, result):
    """A poster's distance from each frame of the environment's own, where those differ."""
    with gym.make(result.env_id, render_mode="rgb_array") as env, Image.open(poster) as image:
        env.reset(seed=episode_seeds(result.seed, Stream.EVALUATION, 1)[0])
        frames = [env.render()]
        for action in result.episode.actions:
            env.step(action)
            frames.append(env.render())
        shown = np.asarray(image.resize(frames[0].shape[1::-1]), float)
    moving = np.ptp(frames, axis=0).max(axis=-1) > 50
    return [np.abs(shown - frame)[moving].mean() for frame in frames]


@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs chromium on the PATH")
def test_the_site_in_a_browser(expert, make_result, tmp_path):
    terms = {key: getattr(expert, key) for key in ("task", "env_id", "quick", "budget")}
    results = [
        expert,
        make_result(NAME, explanation="</pre><script>document.title=2</script>", **terms),
        make_result(
            "b", safe=[True] + [False] * 10, curve=[(1, 0.0), (9, 2.0)], uses=["reward"], **terms
        ),
        make_result(NAME, task="../../<b>", curve=[(1, 0.0)], uses=["reward"]),
    ]
    index = write_site(boards({Path(str(i)): r for i, r in enumerate(results)}), tmp_path / "site")
    assert list(tmp_path.iterdir()) == [tmp_path / "site"]

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(index.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            page.click("nav >> text=go-to-pose")
            video = page.locator("video").first
            video.evaluate("video => video.play()")
            page.wait_for_function("document.querySelector('video').currentTime > 0")
            page.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        *earlier, last = errors_by_frame(index.parent / video.get_attribute("poster"), expert)
        assert last < min(15, *earlier)  # levels of 255, which JPEG and the captions account for

        table, orders = page.locator("table").first, []
        for _ in range(2):
            table.get_by_role("button", name="safe success").click()
            orders.append(table.locator("tbody th").all_text_contents())
        assert orders == [["expert †", NAME, "b"], ["b", NAME, "expert †"]]  # 100, 50 and 9%
        assert results[1].explanation in page.locator("pre").all_text_contents()
        assert (page.title().startswith("go-to-pose"), errors) == (True, [])
        assert all(url.startswith((index.parent.as_uri(), "data:")) for url in requests)


@pytest.mark.parametrize(
    ("rival", "verdict"),
    [
        ([True, False], "<b>a, b</b> tie, at 50.0%"),
        ([True, True], "<b>b</b> leads, at 100.0%"),
    ],
)
def test_the_index_names_all_who_share_the_lead(rival, verdict, make_result, tmp_path):
    results = {
        Path("a"): make_result("a", safe=[True, False]),
        Path("b"): make_result("b", safe=rival),
        Path("c"): make_result("c", safe=[True, True], uses=["true state"]),
    }
    assert verdict in write_site(boards(results), tmp_path, clips=False).read_text("utf-8")


def test_an_episode_that_replays_otherwise_is_not_shown(expert, tmp_path):
    for changes in ({"total": 99.0}, {"actions": [0]}, {"actions": [[0.5]]}):
        spoiled = expert.model_copy(update={"episode": expert.episode.model_copy(update=changes)})
        assert "lead elsewhere" in record_clip(Clip(spoiled, tmp_path / "clip.mp4", spoiled.task))
    assert not list(tmp_path.iterdir())


def test_it_replaces_its_own_site_and_nothing_else(make_result, tmp_path):
    ranked = boards({Path("a"): make_result()})
    for _ in range(2):
        write_site(ranked, tmp_path / "site", clips=False)
    (tmp_path / "index.html").write_text("my home page")
    with pytest.raises(ValueError, match="other than a Guiderail site"):
        write_site(ranked, tmp_path, clips=False)
    assert (tmp_path / "index.html").read_text() == "my home page"
