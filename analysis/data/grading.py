"""Whether each response is right. Matura's own readers, surveys and tables with keys are all graded here."""

from functools import cache

import pandas as pd

from analysis.data.scoring import QUESTION, Questions, questions_by_id
from content.model.study import AnyQuestion, Study
from content.questions.gap import Gap
from content.questions.grading import normal_form
from content.questions.review import could_be_a_word

NO_OPTION = -1
# A raw response. It has an `option`, which is its place in the study's order, or a typed `answer`, or an
# `outcome` such as timeout. `key` is empty unless the table gave its own, as in `boat|ship`.
RESPONSE = [*QUESTION, "key", "option", "answer", "outcome"]
_GRADE = {"key": "str", "answer": "str", "outcome": "str", "correct": "int64", "attention_check": "int64"}


def grade(responses: pd.DataFrame, study: Study | None) -> pd.DataFrame:
    """The columns of `_GRADE`, with the answer in words, under the index of `responses`."""
    questions = questions_by_id(study)

    @cache
    def question_at(text: str, language: str, id: str, key: str) -> AnyQuestion | None:
        name = text, language, id
        return gap_with_key(questions, *name, key) if key else questions.get(name)

    # Far fewer responses differ than there are answers, so each is graded once.
    alike = responses.groupby(RESPONSE, sort=False).ngroup()
    different = responses.loc[~alike.duplicated().to_numpy(), RESPONSE].itertuples(index=False, name=None)
    grades = [_graded(question_at(*row[:4]), *row[4:]) for row in different]
    return pd.DataFrame(grades, columns=list(_GRADE)).astype(_GRADE).iloc[alike].set_axis(responses.index)


def unreviewed(answers: pd.DataFrame) -> "pd.Series[int]":
    """The column of that name, for answers that have only been compared with their keys."""
    if "key" not in answers:
        return pd.Series(0, answers.index)
    wrong = answers["outcome"].isin(["wrong"]) & (answers["attention_check"] == 0)
    words = [typed for typed in answers.loc[wrong, "answer"].unique() if could_be_a_word(typed)]
    return (wrong & answers["answer"].isin(words)).astype(int)


def gap_with_key(
    questions: Questions, text: str, language: str, id: str, key: str, sentence: str = ""
) -> Gap:
    """The study's gap, which then accepts the words of both. If their keys differ, the table's decides."""
    words = key.split("|")
    known = questions.get((text, language, id))
    if isinstance(known, Gap) and set(map(normal_form, words)) & set(map(normal_form, known.accepted)):
        further = (word for word in words if word not in known.accepted)
        return known.model_copy(update={"also_accepted": (*known.also_accepted, *further)})
    # Without a sentence, only its key tells a gap from another of the same id.
    sentence, others = sentence or words[0], tuple(words[1:])
    return Gap(
        text=text, language=language, id=id, question=sentence, place=0, key=words[0], also_accepted=others
    )


def _graded(question: AnyQuestion | None, option: int, answer: str, outcome: str) -> tuple[str | bool, ...]:
    key = "|".join(question.accepted) if isinstance(question, Gap) else ""
    response, is_right = answer if option == NO_OPTION else option, False
    if question and response != "":
        answer, is_right = question.in_words(response), question.is_right(response)
    outcome = outcome or ("correct" if is_right else "wrong")
    return key, answer, outcome, is_right, bool(question and question.is_check)
