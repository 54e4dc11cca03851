"""The package as a user gets it, run from another folder with nothing to download."""

from pathlib import Path

import pytest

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
