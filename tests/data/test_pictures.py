"""Pictures as stimuli. One file holds every test that loads the network, which takes seconds."""

import io
import shutil
import subprocess
import sys

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image
from pillow_heif import register_heif_opener

import catlib
from catlib.data import pictures as reader
from catlib.data.downloads import DataUnavailableError
from catlib.data.errors import ReadNote
from catlib.data.pictures import Pictures, files, network
from catlib_dashboard.cli import main
from tests.conftest import skip_outside_ci
from tests.data.photographs import saved, write_folder

register_heif_opener()
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def corners(content):
    square = np.array(files.square("a picture", content), int)
    return square[[80, 80, 140, 140], [40, 180, 40, 180]]


def quarters():
    """Twice as wide as it is high."""
    tiles = np.array([[RED, GREEN], [BLUE, (0, 0, 0)]], np.uint8)
    return Image.fromarray(tiles.repeat(32, axis=0).repeat(64, axis=1))


def test_the_features_are_the_networks_own_and_a_second_read_loads_no_torch(tmp_path):
    import torch

    try:
        weights = network.weights_folder(download=False)
    except DataUnavailableError as error:
        skip_outside_ci(str(error))
    pixels = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    write_folder(tmp_path / "photos", {"noise/1.png": saved(Image.fromarray(pixels))})
    found = catlib.read_pictures(tmp_path / "photos", download=False, cache=tmp_path / "cache")

    from transformers import Dinov2Model

    scaled = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = Dinov2Model.from_pretrained(weights, use_kernels=False)
    with torch.inference_mode():
        tokens = model(torch.tensor(scaled.transpose(2, 0, 1)[None]).float()).last_hidden_state
    assert_allclose(found.stimuli, tokens[:, 0], atol=2e-4)
    again = (
        "import sys, catlib; found = catlib.read_pictures('photos', download=False, cache='cache')"
        "\nprint(found.stimuli.sum(), 'torch' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", again], cwd=tmp_path, text=True)
    assert said.split() == [str(found.stimuli.sum()), "False"]


def test_a_network_with_untrained_or_damaged_weights_is_refused(tmp_path):
    from safetensors.numpy import save_file
    from transformers import BitImageProcessorPil, Dinov2Config

    Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1).save_pretrained(
        tmp_path
    )
    BitImageProcessorPil().save_pretrained(tmp_path)
    save_file({"layernorm.bias": np.zeros(8, "f")}, tmp_path / "model.safetensors")
    square = [files.square("a", saved(quarters()))]
    with pytest.raises(ValueError, match="no trained, pooled output"):
        network.features_of(square, tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ValueError, match="cannot be loaded"):
        network.features_of(square, tmp_path)


def test_weights_are_fetched_only_on_request_and_only_if_they_are_missing(tmp_path, monkeypatch):
    asked = []

    def fetch(name, file, local_files_only):
        asked.extend([] if local_files_only else [file])
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda name, file: None)
    with pytest.raises(DataUnavailableError, match=r"not on this computer\. .*CATLIB_NETWORK"):
        network.weights_folder(download=False)
    with pytest.raises(ValueError, match="is not a network's folder"):
        network.weights_folder(tmp_path / "absent")
    assert asked == []
    with pytest.raises(DataUnavailableError, match=r"could not be fetched \(no route\)"):
        network.weights_folder()
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _, file: f"kept/{file}")
    assert network.weights_folder().name == "kept"
    assert asked == ["config.json"]


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ValueError, match=r"pip install \S+\[pictures\]"):
        network.weights_folder()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF"])
@pytest.mark.parametrize(("tag", "turn"), [(1, 0), (3, 180), (6, 90), (8, 270)])
def test_a_phones_photograph_is_upright(kind, tag, turn):
    exif = Image.Exif()
    exif[0x0112] = tag
    content = saved(quarters().rotate(turn, expand=True), kind, exif=exif.tobytes())
    assert_allclose(corners(content), [RED, GREEN, BLUE, (0, 0, 0)], atol=12)


@pytest.mark.parametrize(
    ("image", "kind", "seen"),
    [
        (Image.new("L", (9, 9), 100), "JPEG", (100,) * 3),
        (Image.new("1", (9, 9), 0), "BMP", (0,) * 3),
        (Image.new("I;16", (9, 9), 100 * 257), "PNG", (100,) * 3),
        (Image.new("I;16B", (9, 9), 100 * 257), "TIFF", (100,) * 3),
        (Image.new("F", (9, 9), 0.5), "TIFF", WHITE),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", RED),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG", WHITE),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "GIF", WHITE),
        (Image.new("LA", (9, 9), (0, 128)), "PNG", (127,) * 3),
    ],
)
def test_every_kind_of_pixel_becomes_the_colour_that_a_viewer_shows(image, kind, seen):
    assert_allclose(corners(saved(image, kind)), [seen] * 4, atol=2)


@given(st.integers(1, 500), st.integers(1, 500))
def test_the_whole_picture_is_kept_in_its_own_proportions(width, height):
    dark = np.array(files.square("a", saved(Image.new("L", (width, height)))))[..., 0] == 0
    spans = np.array([dark.any(axis=0).sum(), dark.any(axis=1).sum()])
    assert_allclose(spans, 224 * np.array([width, height]) / max(width, height), atol=1)


@pytest.mark.usefixtures("colour_network")
def test_subfolders_are_categories_and_strays_are_named(tmp_path):
    folder = write_folder(
        tmp_path / "photos",
        {"b/IMG_10.JPG": RED, "b/IMG_9.HEIC": GREEN, "a\u0301/2020/x.png": BLUE, "loose.png": RED}
        | dict.fromkeys(["b/notes.txt", "b/._IMG_10.JPG", ".DS_Store", "__MACOSX/b/x.jpg"], b"-"),
    )
    (folder / "c").symlink_to(write_folder(tmp_path / "elsewhere", {"y.png": WHITE}))
    (folder / "b" / "circle").symlink_to(folder)
    with pytest.warns(ReadNote, match=r"not a picture: 'b/notes.txt'\.$") as notes:
        found = catlib.read_pictures(str(folder))
    assert notes[0].filename == __file__
    assert [*found.names] == [
        "á/2020/x.png",
        "b/IMG_9.HEIC",
        "b/IMG_10.JPG",
        "c/y.png",
        "loose.png",
    ]
    assert [*found.labels] == ["á", "b", "b", "c", None]
    assert_allclose(found.stimuli, [BLUE, GREEN, RED, WHITE, RED], atol=4)
    assert catlib.read_pictures(folder / "c").labels is None


def test_features_are_kept_until_the_picture_or_the_network_changes(colour_network, tmp_path):
    def read(**options):
        colour_network.clear()
        found = catlib.read_pictures(folder, **options)
        assert_allclose(found.stimuli, colours)
        return len(colour_network)

    colours = [RED, GREEN]
    folder = write_folder(tmp_path / "photos", {"1.bmp": RED, "2.bmp": GREEN})
    assert read(cache=False) == 2 and not (tmp_path / "cache").exists()
    assert [read(), read(), read(cache=False)] == [2, 0, 2]
    write_folder(folder, {"2.bmp": BLUE})
    colours = [RED, BLUE]
    assert read() == 1
    for entry in (tmp_path / "cache").rglob("*.npy"):
        entry.write_bytes(entry.read_bytes()[:-1])
    assert [read(), read()] == [2, 0]
    assert read(network=shutil.copytree(tmp_path / "weights", tmp_path / "other")) == 2
    assert read(cache=folder / "1.bmp") == 2  # Nothing can be written there.


def test_faults_are_named_and_limits_refused_before_any_work(colour_network, tmp_path, monkeypatch):
    def refusal(contents):
        shutil.rmtree(folder := tmp_path / "photos", ignore_errors=True)
        with pytest.raises(ValueError) as error:
            catlib.read_pictures(write_folder(folder, contents))
        return str(error.value)

    good = {f"{number}.png": RED for number in range(8)}
    words = refusal(
        good | {"empty.jpg": b"", "page.heic": b"<html>", "x.png": saved(quarters(), "EPS")}
    )
    assert all(f"'{name}' is damaged" in words for name in ("empty.jpg", "page.heic", "x.png"))
    for side in (9_000, 30_000):  # Pillow itself refuses the second.
        header = bytearray(saved(quarters(), "BMP"))
        header[18:26] = side.to_bytes(4, "little") * 2
        assert "'vast.bmp' is over the limit of 80,000,000" in refusal(good | {"vast.bmp": header})
    assert "Found no pictures" in refusal({"notes.txt": b""})
    with pytest.raises(ValueError, match="There is no folder"):
        catlib.read_pictures(tmp_path / "absent")
    assert colour_network == []
    assert "'cut.jpg' is damaged" in refusal(good | {"cut.jpg": saved(quarters(), "JPEG")[:-40]})
    assert len(list((tmp_path / "cache").rglob("*.npy"))) == 8
    monkeypatch.setattr(files, "MOST_PICTURES", 7)
    assert "8 pictures, and the limit is 7" in refusal(good)


@pytest.mark.usefixtures("colour_network")
def test_a_job_shows_its_progress(tmp_path, capsys):
    folder = write_folder(tmp_path / "photos", {f"{number}.png": RED for number in range(9)})
    assert [job.share for job in reader.read_pictures.job(folder)] == [n / 10 for n in range(1, 11)]
    assert "9/9" in capsys.readouterr().err


TRIALS = "participant,image,label,response\n" + "".join(
    f"{person},{image},{label},{label}\n"
    for person in (1, 2)
    for image, label in [("img/hot/1.png", "A"), ("COLD\\1.JPG", "B"), ("2", "A"), ("cold/1", "B")]
)


@pytest.mark.usefixtures("colour_network")
def test_trials_name_pictures_however_their_paths_are_written(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    contents = {"hot/1.png": RED, "hot/2.png": GREEN, "cold/1.png": BLUE, "about.txt": b"-"}
    write_folder(tmp_path / "photos", contents)
    (tmp_path / "lab.csv").write_text(TRIALS)
    with pytest.raises(ValueError, match=r"'lab.csv', stimuli='photos', [^\[]*'image'[^\[]*\)$"):
        catlib.read_trials("lab.csv", stimuli="photos")
    with pytest.warns(ReadNote, match="about.txt") as notes:
        trials = catlib.read_trials("lab.csv", stimuli="photos", stimulus="image")
    assert len(notes) == 1
    assert_allclose(trials.filter(like="feature"), [RED, BLUE, GREEN, BLUE] * 2)
    flags = "--stimuli photos --stimulus image --model Prototype --folds 0 --free lapse"
    assert main(["fit", "lab.csv", *flags.split()]) == 0
    assert "8 responses, 2 participants, 3 features" in capsys.readouterr().err

    pictures = Pictures.of(["hot/1.png", "cold/1.png", "hot/2.png"], [RED, BLUE, GREEN])
    saved_table = pictures.table().to_csv(index=False).encode()  # As Your data is given it.
    keys = {"stimulus": "image", "stimulus_key": "picture", "features": pictures.features}
    pd.testing.assert_frame_equal(
        catlib.read_trials("lab.csv", stimuli=saved_table, **keys), trials
    )
    for name, problem in [("1.png", "could be either"), ("cold/2.png", "not in the folder")]:
        table = pd.read_csv(io.StringIO(TRIALS)).assign(image=name)
        with pytest.raises(ValueError, match=f"'{name}' .* {problem}"):
            catlib.read_trials(table, stimuli=pictures, stimulus="image")


def test_a_list_of_files_keeps_its_order(colour_network, tmp_path):
    for level in 200, 10, 90:
        Image.new("L", (8, 8), level).save(tmp_path / f"{level}.png")
    given = (tmp_path / f"{level}.png" for level in (200, 10, 90))
    assert catlib.read_pictures(given).stimuli[:, 0].tolist() == [200, 10, 90]
