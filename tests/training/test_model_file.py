import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from stylegrid import api
from stylegrid.corpus.fingerprints import fingerprint_of
from stylegrid.errors import InputError
from stylegrid.training import model_file
from stylegrid.training.model_file import load_model, save_model
from stylegrid.training.prediction import predict_styles
from tests.tunes import described, melody_of

# Never regenerate these: they stand for the models that users have saved.
FORMAT_1 = Path(__file__).with_name("format-1")
TUNES = json.loads((FORMAT_1 / "tunes.json").read_text())
MELODIES = [melody_of(one["notes"], tonic=one["tonic"], minor=one["minor"]) for one in TUNES]


def edited(folder, form, /, **changes):
    """A copy of a saved model, with other arrays or other fields in its specification."""
    with zipfile.ZipFile(FORMAT_1 / f"{form}.model") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    specification = json.loads(members["model.json"])
    for name, value in changes.items():
        if isinstance(value, np.ndarray):
            np.save(stream := io.BytesIO(), value)
            members[f"{name}.npy"] = stream.getvalue()
        else:
            specification[name] = value
    with zipfile.ZipFile(folder / "edited.model", "w") as archive:
        for name, content in (members | {"model.json": json.dumps(specification)}).items():
            archive.writestr(name, content)
    return folder / "edited.model"


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_model(path)
    assert str(caught.value).startswith(f"{path}: ") and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("form", ["solved", "examples"])
def test_the_first_format_opens(form):
    found = predict_styles(load_model(FORMAT_1 / f"{form}.model"), MELODIES)
    assert [prediction.style for prediction in found] == [tune["style"] for tune in TUNES]


@pytest.mark.parametrize("form", ["linear", "solved"])
def test_the_second_format_gives_what_it_did(form):
    folder = FORMAT_1.with_name("format-2")
    (row,) = api.classify(folder / f"{form}.model", folder / "new.krn", explain=True).files
    then = json.loads((folder / "answers.json").read_text())[form]
    assert row["probabilities"] == pytest.approx(then["probabilities"])
    assert [one["name"] for one in row["explanation"]["reasons_for"]] == then["reasons"]
    assert row["explanation"]["similar"][0] == pytest.approx(then["similar"], abs=1e-3)


def test_the_third_format_gives_what_it_did():
    folder, new = FORMAT_1.with_name("format-3"), FORMAT_1.with_name("format-2") / "new.krn"
    (row,) = api.classify(folder / "blend.model", new, explain=True).files
    then = json.loads((folder / "answers.json").read_text())
    assert row["explanation"]["margin"] == pytest.approx(then["margin"], abs=1e-5)
    for measure in ("probabilities", "typicality"):
        assert row[measure] == pytest.approx(then[measure], abs=1e-5)


def test_descriptors_and_shapes_mean_what_they_did_in_the_first_format():
    saved = load_model(FORMAT_1 / "examples.model")
    now = described(MELODIES, saved.model, saved.window)
    np.testing.assert_allclose(now, saved.learned.to_arrays()["values"], atol=1e-12)
    assert saved.melodies == tuple(fingerprint_of(one).whole.hex() for one in MELODIES)


def test_saving_what_was_loaded_gives_the_same_bytes(default_model, tmp_path):
    save_model(load_model(default_model), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == default_model.read_bytes()


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", np.zeros(3))
    (tmp_path / "empty").touch()
    for path in tmp_path / "arrays.npz", tmp_path / "empty", edited(tmp_path, "solved", format="x"):
        assert "not a stylegrid model" in refusal(path)
    assert "No such file" in refusal(tmp_path / "absent")
    refusal(tmp_path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    assert "upgrade" in refusal(edited(tmp_path, "solved", version=99, form="other"))


def test_an_oversized_model_is_refused(monkeypatch):
    monkeypatch.setattr(model_file, "LARGEST_BYTES", 10_000)
    assert "larger than" in refusal(FORMAT_1 / "solved.model")


def test_a_cut_or_a_changed_byte_never_changes_the_model(tmp_path):
    path, whole = tmp_path / "m", (FORMAT_1 / "solved.model").read_bytes()
    save_model(load_model(FORMAT_1 / "solved.model"), tmp_path / "sound")
    for at in range(0, len(whole), 23):
        path.write_bytes(whole[:at])
        refusal(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        try:
            save_model(load_model(path), path)
        except InputError:
            continue
        assert path.read_bytes() == (tmp_path / "sound").read_bytes()


@pytest.mark.parametrize(
    ("form", "name", "value"),
    [
        ("solved", "omega", "8"),
        ("solved", "delta", 1),
        ("solved", "styles", ["wild", "calm"]),
        ("solved", "descriptors", []),
        ("solved", "keys", None),
        ("solved", "weights", np.zeros((4, 3))),
        ("solved", "sharpness", np.array(np.nan)),
        ("examples", "sizes", np.array([1, 1, 1, 9])),
        ("examples", "sizes", np.array([3, -1, 1, 1])),
        ("examples", "sizes", np.ones(4)),
        ("examples", "file_styles", np.array([0, 0, 1, 2])),
    ],
)
def test_parts_that_do_not_fit_are_named(form, name, value, tmp_path):
    assert f"damaged: its {name!r}" in refusal(edited(tmp_path, form, **{name: value}))


def test_nothing_is_unpickled_or_imported(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    assert "damaged" in refusal(edited(tmp_path, "solved", centre=np.array([Marker()])))
    assert not (tmp_path / "ran").exists()
    assert "needs the classifier" in refusal(edited(tmp_path, "examples", classifier="json.loads"))
