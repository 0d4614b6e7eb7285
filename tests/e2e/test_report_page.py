"""The report in a real browser: on a phone, and on paper."""

import re
import shutil

import pytest
from playwright.async_api import async_playwright

from analysis.results import Results
from content.questions.multiple_choice import Misreading
from report_datasets import drawn, make_study

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
LINES = """all => all.map(node => {
  const range = new Range();
  range.selectNodeContents(node);
  return range.getClientRects().length;
})"""
SENTENCE = "The ferry, which should have left the harbour at nine, was held back by the storm for two days. "


def large_contrast_study():
    systems = [f"organisation/model-{number}-instruct" for number in range(14)]
    study = make_study(systems, 12, 3, texts_per_participant=6, ratings=("fluency",))
    doubt = {"evidence": "the storm", "misleads": (Misreading(system=systems[0], words="held back"),)}
    study = study.replaced(
        texts=[text.model_copy(update={"source": SENTENCE * 9}) for text in study.texts],
        translations=[row.model_copy(update={"translation": SENTENCE * 9}) for row in study.translations],
        questions=[question.model_copy(update=doubt) for question in study.questions],
    )
    return drawn(study, {system: 0.3 + 0.04 * place for place, system in enumerate(systems)}, 120)


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium on the PATH")
async def test_a_large_study_fits_a_phone_and_six_pages():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])
        page = await browser.new_page(viewport={"width": 360, "height": 740})
        await page.set_content(Results(large_contrast_study()).to_html())
        headline = await page.locator(".headline").bounding_box()
        printed = await page.pdf(format="A4")
        await page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        width = await page.evaluate("document.documentElement.scrollWidth")
        figures = await page.locator(".loss > :last-child").evaluate_all(LINES)
        await browser.close()
    assert headline["y"] + headline["height"] <= 740
    assert 3 <= len(re.findall(rb"/Type /Page\b", printed)) <= 6
    assert width == 360
    assert set(figures) == {1}
