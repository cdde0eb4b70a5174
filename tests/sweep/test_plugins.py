import shutil
import subprocess
import sys
from pathlib import Path

from tests.plugin_packages import write_plugin

EXAMPLE = Path(__file__).parents[2] / "docs/example-plugin"

FAULTY = """
    import os, signal
    from sklearn.dummy import DummyClassifier

    def undefined(segment):
        return 0 if os.path.exists("mended") else float("nan")

    class killer(DummyClassifier):
        def fit(self, values, styles):
            if values.shape[1] == 6 and not os.path.exists("mended"):
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(values, styles)
"""


def test_the_example_installs_sweeps_and_conforms(stylegrid, corpus, stored, tmp_path):
    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site-packages"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", site, source], check=True)
    env = {"PYTHONPATH": str(site)}
    grid = ["--omega", "4", "--delta", "4", "--models", "mine=6+rising"]
    done = stylegrid("sweep", "tunes", *grid, "--classifiers", "nn,tree:depth=1/3", env=env)
    assert "tree:depth=3" in done.stdout
    assert [result.balanced_accuracy > 0.6 for result in stored()] == [True] * 3
    check = "from stylegrid.classifiers.conformance import *; check_classifier('tree')"
    subprocess.run([sys.executable, "-c", check], env=env, check=True)
    assert "'rising'" in stylegrid("sweep", "tunes", *grid, status=2).stderr


def test_a_changed_plugin_gets_no_old_result(stylegrid, corpus, stored, tmp_path):
    source = "import helper\ndef mine(segment): return helper.measure(segment)"
    env = write_plugin(tmp_path / "plugin", source, descriptors=["mine"])
    scores = []
    for measure in ("0", "segment.pitch.std()"):
        (tmp_path / "plugin/helper.py").write_text(f"def measure(segment): return {measure}")
        stylegrid("sweep", "tunes", "--omega", "6", "--delta", "6", "--models", "mine", env=env)
        scores.append(stored()[0].balanced_accuracy)
    assert scores[0] == 0.5 != scores[1]


def test_faulty_experiments_fail_alone_and_a_rerun_retries(stylegrid, corpus, stored, tmp_path):
    env = write_plugin(tmp_path / "plugin", FAULTY, ["undefined"], ["killer"])
    sweep = ["sweep", "tunes", "--omega", "2", "--models", "6,7,bad=7+undefined"]
    done = stylegrid(*sweep, "--classifiers", "nn,killer", env=env, status=1)
    assert "4 failed: descriptor undefined gave nan" in done.stdout
    assert "2 failed: its process died" in done.stdout
    failed = {(one.model[:3], one.classifier[:6]) for one in stored() if one.failed}
    assert failed == {("bad", "nn"), ("bad", "killer"), ("6", "killer")}

    (tmp_path / "mended").touch()
    assert "| 6 / 12" in stylegrid(*sweep, "--classifiers", "nn,killer", env=env).stderr
    assert [one.failed for one in stored()] == [False] * 12
