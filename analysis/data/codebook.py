"""The columns of the four tables, as the export writes them and the report reads them."""

from content.model.counting import GRACE_MINUTES

_WHO = {
    "study": "The study's name.",
    "participant": "A random pseudonym, one per person and study.",
}
_SITTING = {
    **_WHO,
    "sitting": "One participant reading one cell.",
    "text": "The text's id.",
    "language": "The language read.",
    "system": "What made the translation; no-text for the control.",
}
_SCORED = {"scored": "1 if the sitting counts in the comparison; always 0 for pilots and the control."}
_KIND = {"kind": "main, control (questions without the text) or pilot."}
_SIMULATED = {"simulated": "1 if a program, not a person, took part."}
_CHANNEL = {"channel": "telegram or web; simulation for `matura simulate`."}

ANSWERS = {
    **_SITTING,
    "question": "The question's id, unique within its text and language.",
    "answer": "The chosen option's text, or what was typed in a gap; "
    "empty for do_not_know, unclear, skills and timeout.",
    "outcome": "correct, wrong, do_not_know (gaps only), unclear (translation impossible to understand), "
    "skills (my language is not good enough) or timeout (no answer).",
    "correct": "1 or 0, by the current key and the answers accepted in review.",
    "seconds": "Time on the clock from the question's delivery to the answer; empty for a timeout.",
    **_SCORED,
    **_KIND,
    "attention_check": "1 for an attention check, which is no part of a score.",
    "excluded": "1 if a researcher excluded the question, which is then no part of a score.",
    "letter": "The letter tapped; options are shuffled for each sitting. Empty for a gap.",
    "first_correct": "1 or 0, by the key before any correction or review.",
    **_SIMULATED,
    "stopped": "1 if the reader's /stop, or the study's end, left it unanswered; its outcome is timeout.",
    "unreviewed": "1 if a typed word differs from the key, and awaits review. It counts as wrong.",
}

# Further columns of the answers table, in a study with gaps.
GAPS = {
    "key": "The gap's missing word, then any others that the study accepts, each after a |.",
    "judged_by": "Who reviewed a word that differs from the key: researcher, or, if it is model-judged, "
    "model: and the model's name.",
}

SITTINGS = {
    **_SITTING,
    "source_language": "The language translated from; empty if the study does not say.",
    **_KIND,
    "measure": "all (the questions and every rating), questions, comprehensibility or fluency.",
    "status": "running, finished, timeout (cut short, but enough was answered), "
    f"pending (cut short; scored if the reader returns within {GRACE_MINUTES} minutes), abandoned, "
    "or ended (under way when the study was ended).",
    **_SCORED,
    "left_out": "Why it is left out: too_fast or ended (this sitting), or failed_check, one_letter, "
    "same_ratings or researcher (all of this participant's); else empty.",
    "flags": "Any of fast, same_ratings, outage, translator, shared_id, translated and hidden, "
    "separated by spaces.",
    "score": "Correct answers over all questions, checks and excluded questions aside; "
    "empty while running or with no questions.",
    "proficiency": "The reader's own level in the language read: none, basic, medium, good or native.",
    "started_at": "When it began, in UTC (ISO 8601).",
    "reading_seconds": "Time on the clock before the first question or rating.",
    "seconds": "Time on the clock in all.",
    "limit_seconds": "The time limit.",
    **_SIMULATED,
    "refunded_seconds": "Time on screen that was taken off the clock because the bot could not hear taps; "
    "empty for sittings begun under Matura 0.1.",
    "stopped": "1 if the reader ended it by sending /stop.",
    "stage": "The span of the study in which it began. The same systems are served throughout a stage.",
    **_CHANNEL,
}

RATINGS = {
    **_SITTING,
    "scale": "comprehensibility or fluency.",
    "rating": "1 (worst) to 4 (best).",
    "seconds": "Time from the rating's delivery to the tap.",
    **_SCORED,
    **_KIND,
    **_SIMULATED,
}

PARTICIPANTS = {
    **_WHO,
    "pilot": "1 if they took part in a pilot.",
    "status": "enrolling, reading, stopped or idle; or an ending: finished, incomplete (abandoned over half "
    "of their texts), screened_out (language level), already_read (had met the texts), full or failed_check.",
    "left_out": "failed_check, one_letter, same_ratings or researcher; else empty.",
    "sittings": "How many they began.",
    "consented_at": "When they agreed, in UTC (ISO 8601).",
    "consent": "The wording that they agreed to.",
    "used_translator": "1 or 0 where they were asked; else empty.",
    "waited_seconds": "Time spent waiting for the bot's messages, off the clock.",
    **_SIMULATED,
    **_CHANNEL,
}

# Further columns of the participants table, one per language and intake question, by how their names start.
_EXTRAS = {
    "proficiency_": "Their own level in that language.",
    "intake_": "Their reply to that intake question, unless it is personal.",
}

TABLES = {
    "answers": ANSWERS,
    "sittings": SITTINGS,
    "ratings": RATINGS,
    "participants": PARTICIPANTS,
}


def extra_meaning(column: str) -> str:
    """Of a column for a language or an intake question; empty for any other."""
    return next((meaning for start, meaning in _EXTRAS.items() if column.startswith(start)), "")
