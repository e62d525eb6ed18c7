"""The two views of photographs, with files sent as the browser sends them."""

import pytest
from PIL import Image

from catlib.data.downloads import DataUnavailableError
from catlib.data.pictures import network
from catlib_dashboard.pages.mental_samples import PhotographSheet, TeachByClicking, album
from tests.dashboard.apps import named, words_on
from tests.dashboard.captions import tried
from tests.data.photographs import saved


def grey(level):
    return saved(Image.new("L", (8, 8), level))


def send(view, files, piece=50):
    """Returns the refusal, if there is one."""
    upload, replies = named(view, "Choose a folder of them"), []
    upload.send = replies.append
    names, contents = zip(*files, strict=True)
    whole, about = b"".join(contents), {"names": names, "sizes": [*map(len, contents)], "id": 0}
    for start in range(0, len(whole), piece):
        upload._receive(None, about | {"start": start}, [whole[start : start + piece]])
        if "refusal" in replies[-1]:
            return replies[-1]["refusal"]
    return None


def test_folders_and_loose_photographs_add_up_and_leave_nothing_on_disk(colour_network, tmp_path):
    view, before = PhotographSheet(), set(tmp_path.rglob("*"))
    files = {"all/dark/1.png": grey(0), "all/pale/1.PNG": grey(200), "all/pale/film.mov": b""}
    send(view, [*files.items(), ("all/pale/<b>.jpg", b"text")])
    assert all(each in words_on(view.widget) for each in ("film.mov", "&lt;b&gt;.jpg", "damaged"))
    send(view, [("image.png", grey(90)), ("image.png", grey(100))])
    pictures = view.drawn[1].pictures
    assert dict(zip(pictures.names, pictures.stimuli[:, 0], strict=True)) == {
        "dark/1.png": 0,
        "pale/1.PNG": 200,
        "set 1/image.png": 90,
        "set 1/image (2).png": 100,
    }
    assert [caption for _, caption in view._prototypes.groups[""]] == ["dark", "pale", "set 1"]
    assert len(colour_network) == 4 and set(tmp_path.rglob("*")) == before

    send(view, [('"><i>/<u>.png', grey(50))])
    assert "&lt;u&gt;" in (words := words_on(view.widget)) and "<i>" not in words

    send(view, [("only.jpg", b"text")])
    assert "'only.jpg' is damaged" in view.error and len(view.drawn[1].pictures) == 5
    many = [(f"{number}.png", b"-") for number in range(996)]
    assert "1,001 pictures, and the limit is 1,000" in send(view, many)
    assert "Found no pictures" in send(view, [("notes.txt", b"-")])


@pytest.mark.parametrize("memory", ["generated", "stored", "prototype"])
def test_clicks_teach_and_take_back(memory, colour_network):
    def piles():
        groups = view._sorted.groups.items()
        return {title[0]: [name[6:-4] for name, _ in cells] for title, cells in groups}

    view = TeachByClicking()
    view.state = view.state.replace(memory=memory)
    send(view, [(f"{level}.png", grey(level)) for level in (0, 20, 200, 250)])
    assert piles() == {"N": ["0", "20", "200", "250"]}
    view._teach("set 1/250.png")
    assert piles() == {"A": ["250", "200", "20", "0"]}
    view.set(brush="B")
    view._teach("set 1/0.png")
    assert piles() == {"A": ["250", "200"], "B": ["0", "20"]}
    view._teach("set 1/0.png")
    assert piles() == {"A": ["250", "200", "20", "0"]}


def test_a_second_folder_with_the_same_names_loses_no_picture(colour_network):
    view = PhotographSheet()
    for day, level in ("mon", 10), ("tue", 200), ("tue", 200):
        send(view, [(f"{day}/cats/1.png", grey(level)), (f"{day}/loose.png", grey(50))])
    pictures = view.drawn[1].pictures
    assert dict(zip(pictures.names, pictures.stimuli[:, 0], strict=True)) == {
        "cats/1.png": 10,
        "cats/1 (2).png": 200,
        "mon/loose.png": 50,
        "tue/loose.png": 50,
    }


def test_what_was_taught_stays_with_its_own_pictures(shared, colour_network):
    def taught():
        return set(view.table(*view.drawn).query("taught")["picture"])

    view = TeachByClicking()
    view.refresh()
    rocks, with_rocks = taught(), view.state
    send(view, [(f"{level}.png", grey(level)) for level in range(30)])
    view._teach("set 1/2.png")
    assert taught() == {"set 1/2.png"}
    with_own = view.state
    view.set_state(with_rocks)
    assert not taught()
    named(view, "Back to the rocks").click()
    view.set_state(with_own)
    assert taught() == rocks and len(rocks) == 4


def test_nothing_is_downloaded_until_a_button_is_pressed(colour_network, tmp_path, monkeypatch):
    def weights(download=True):
        fetched.extend([True] if download else [])
        if not fetched:
            raise DataUnavailableError

    fetched = []
    monkeypatch.setattr(network, "weights_folder", weights)
    monkeypatch.setenv("CATLIB_DATA", str(tmp_path))
    monkeypatch.setattr(album, "_rock_thumbnails", album._rock_thumbnails.__wrapped__)
    view = PhotographSheet()
    view.refresh()
    assert named(view, "Download the rocks (18 MB)") and "not on this" in words_on(view.widget)
    send(view, [("1.png", grey(0))])
    assert not fetched and not colour_network
    named(view, "Download the network (88 MB)").click()
    assert len(fetched) == len(view.drawn[1].pictures) == 1


def test_near_the_middle_the_same_few_rocks_come_again_and_again(shared):
    def distinct(view):
        return len({name for cells in view._components.groups.values() for name, _ in cells})

    view = tried(PhotographSheet, 0)
    near = distinct(view)
    view.set(reach=4)
    assert near < 15 / 2 and distinct(view) >= near + 2
