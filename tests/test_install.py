"""The package as a user gets it, run from another folder with nothing to download."""

import shutil
from functools import partial
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


ROOT = Path(__file__).parents[1]
MAKE_ALL = """
import gymnasium as gym, guiderail
for env_id in gym.registry:
    if env_id.startswith("guiderail/"):
        gym.make(env_id).reset()
print(guiderail.__file__)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_benchmarks_and_films(source, python, tmp_path):
    if source == "wheel":
        # Without --wheel, build makes the wheel from the source archive, which checks that too.
        python("-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
        [package] = tmp_path.glob("dist/*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    python("-m", "pip", "install", *offline, "--target", "site", package)

    site = {"PYTHONPATH": str(tmp_path / "site")}
    # Each copy compiles its own kernels, so let only the wheel do that.
    script = MAKE_ALL if source == "wheel" else MAKE_ALL.replace(".reset()", "")
    assert python("-c", script, **site).startswith(site["PYTHONPATH"])
    command, agent = "site/bin/guiderail", ("wipe", "--agent", "null-space")
    assert "null-space" in python(command, "bench", *agent, "--quick", **site)
    if source == "wheel":
        python(command, "video", *agent, "--out", "wipe.mp4", **site)
        assert (tmp_path / "wipe.mp4").stat().st_size > 10_000
        a_users_task_passes_every_command(
            partial(python, command, **site, MINARI_DATASETS_PATH=str(tmp_path)), tmp_path
        )


def a_users_task_passes_every_command(guiderail, folder):
    for name in ("my_environment.py", "puck.xml"):
        shutil.copy(ROOT / "examples" / name, folder)
    page = (ROOT / "docs/your-task.md").read_text(encoding="utf-8")
    printed = {}
    for line in page.split("```sh\n")[1].split("```")[0].splitlines():
        _, name, *arguments = line.replace("--html site", "--html pages").split()
        shorter = {"bench": ["--quick"], "falsify": ["--episodes", 16], "demos": ["--episodes", 2]}
        printed[name] = guiderail(name, *arguments, *shorter.get(name, []))
    assert all(name in printed["bench"] for name in ("bc", "ppo", "my_environment:Weigher"))
    assert "mass_error: 0.000" in printed["explain"]
    assert "Tried 16 episodes" in printed["falsify"]
    assert "speed <=" in printed["mine"]
    assert "It is reproduced" in printed["verify"]
    assert (folder / "guiderail/puck/expert-v0/data").is_dir()
    assert len(list(folder.glob("pages/puck*.mp4"))) == 3
