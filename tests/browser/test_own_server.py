"""A user's own server: with no network, no downloaded data, and the model from the docs."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Server, Visitor
from tests.test_manual import ROOT, examples


@pytest.fixture(scope="module")
def tab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    models = folder / "boxes.py"
    models.write_text(examples(ROOT / "docs" / "adding-a-model.md")[0], encoding="utf-8")
    with Server("--models", models, environment={"CATLIB_DATA": str(folder)}) as server:
        opened = Visitor(browser, server.url).open("chains", view="people")
        yield opened
        opened.close()


def test_the_page_says_how_to_get_the_human_data_and_the_rest_works(visitor):
    assert visitor.error == ""
    visitor.press("Download the human chains")
    assert "carr2020_chains.json" in visitor.error
    before = visitor.data("model")
    visitor.slide("train_size", 0.1)
    assert visitor.data("model") != before


def test_the_model_from_the_docs_appears_in_the_pages(visitor):
    visitor.go("chains", "Model chains").choose("learner", "Boxes")
    before = visitor.data("chains")
    visitor.slide("sharpness", 0)
    assert visitor.data("chains") != before
    visitor.button("Code").click()
    expect(visitor.page.locator("dialog pre")).to_contain_text("from boxes import Boxes")
    visitor.button("Close").click()

    visitor.go("playground").choose("first", "Boxes")
    expect(visitor.view.locator("h3").first).to_have_text("Boxes")
    assert visitor.error == ""
    expect(
        visitor.go("classics", "5-4").view.locator(".cl-verdict", has_text="Boxes")
    ).to_be_visible()
