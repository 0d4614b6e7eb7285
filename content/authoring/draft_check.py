"""The researcher's blind check of the drafts: a page that names no system, and the drafts to drop."""

import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from content.authoring.screening import DraftedText, drafted_texts
from content.model.study import Study
from content.problems import Refusal
from content.questions.multiple_choice import MODEL_TAG, MultipleChoice
from content.text.names import normalise
from content.text.phrases import first_few

PAGE = "check.html"


def check_page(study: Study, command: str) -> str:
    """`command` is what drops drafts, when their names are put after it."""
    texts = [_shown(text) for text in drafted_texts(study).values() if text.drafts]
    template = (files("content.authoring") / "draft_check.html").read_text("utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(template)
    return page.render(study=study, texts=texts, command=command)


def without_drafts(study: Study, typed: Iterable[str]) -> Study:
    """Refuses a name that is no draft's."""
    known = {normalise(_name(one)): (one.text, one.id) for one in study.questions if MODEL_TAG in one.tags}
    lists = ([word] if normalise(word) in known else re.findall(r"[^\s,;]+", word) for word in typed)
    names = [name for own in lists for name in own]
    if unknown := [name for name in names if normalise(name) not in known]:
        raise Refusal(
            f"Nothing was dropped, as no draft is called {first_few(unknown)}. Was it dropped already?"
        )
    named = {known[normalise(name)] for name in names}
    return study.replaced(questions=tuple(one for one in study.questions if (one.text, one.id) not in named))


def _shown(text: DraftedText) -> dict[str, object]:
    """Each draft comes with the words that may mislead, by the number of their translation."""
    numbers = {translation: number for number, translation in text.numbered.items()}
    of_system = {row.system: numbers[row.translation] for row in text.compared}
    misleading = [
        {of_system[one.system]: one.words for one in draft.misleads if one.system in of_system}
        for draft in text.drafts
    ]
    return {
        "id": text.id,
        "language": text.language,
        "source": _marked(text.source, (draft.evidence for draft in text.drafts)),
        "drafts": zip(map(_name, text.drafts), text.drafts, misleading, strict=True),
        "translations": [
            _marked(translation, (own.get(number, "") for own in misleading))
            for translation, number in numbers.items()
        ],
    }


def _name(draft: MultipleChoice) -> str:
    """Drafting gives ids such as d7, which are unique in the whole study."""
    return draft.id if re.fullmatch(r"d\d+", draft.id) else f"{draft.text}/{draft.id}"


def _marked(text: str, quotes: Iterable[str]) -> Markup:
    pieces, end = [], 0
    for start, quote in sorted((text.find(quote), quote) for quote in quotes if quote):
        if start >= end:
            pieces += [escape(text[end:start]), "<mark>", escape(quote), "</mark>"]
            end = start + len(quote)
    return Markup("".join([*pieces, escape(text[end:])]))
