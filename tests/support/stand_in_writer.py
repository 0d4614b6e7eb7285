"""A scripted stand-in for the model that drafts questions, and a small study for it to work on."""

import json

from study_forms import Material

SYSTEMS = ("north", "south", "west")


def contrast_material(texts=3, systems=SYSTEMS, **settings):
    """South is wrong about every text but the second, on which all agree."""

    def translation(number, system):
        day = "Thursday" if system == "south" and number != 1 else "Tuesday"
        return f"Ferry {number} sails on {day}, says wording {systems.index(system)}. Bring a ticket."

    return Material(
        {"name": "ferries", "language": "en", **settings},
        {
            "texts": [["text", "source"], *([f"t{n}", f"Prom {n} odpływa we wtorek."] for n in range(texts))],
            "translations": [
                ["text", "system", "translation"],
                *([f"t{n}", system, translation(n, system)] for n in range(texts) for system in systems),
            ],
        },
    )


def asks_in(request):
    return [json.loads(line) for line in request.splitlines() if line.startswith("{")]


def drafts_on(ask, count=2):
    translations = ask.get("translations", {})
    misleads = [
        {"translation": int(n), "words": "on Thursday"} for n, t in translations.items() if "Thurs" in t
    ]
    if translations and not misleads:
        return [{"text": ask["text"]}]
    first = len(ask.get("already_asked", ()))
    return [
        {
            "text": ask["text"],
            "evidence": ask["source"],
            "question": f"Fact {number}?",
            "right": f"True {number}",
            "wrong": ["Wrong one", "Wrong two", "Wrong three"],
            "kind": "time",
            "misleads": misleads,
        }
        for number in range(first, first + min(count, ask["most"]))
    ]


def lines_of(drafts):
    return "\n".join(json.dumps(draft, ensure_ascii=False) for draft in drafts)


def reply_to(request):
    return lines_of(draft for ask in asks_in(request) for draft in drafts_on(ask))


def omissions_for(request):
    """For any texts: one question on each, by which its first translation leaves something out."""
    omission = {"misleads": [{"translation": 1, "words": ""}]}
    return lines_of(drafts_on(ask | {"translations": {}}, 1)[0] | omission for ask in asks_in(request))


def answer_requests(study):
    for request in study.glob("drafting/request-*.txt"):
        reply = request.with_name(request.name.replace("request", "reply"))
        reply.write_text(omissions_for(request.read_text("utf-8")), "utf-8")
