"""A confirmed row with no slot marked says "no slots" only if slots were asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from viraal_pipeline.labelling.store.records import PAGE, Answer, Batch, parse_row_id


def without_unasked_slots(answers: Sequence[Answer], batches: Sequence[Batch]) -> Iterator[Answer]:
    """They were asked for if the batch offered a slot, or the sheet or the text has one marked."""
    batch_of = {question.key: batch for batch in batches for question in batch.questions}

    def sheet_of(answer: Answer) -> tuple[str, str | int] | None:
        """Label Studio is one source for all batches. The page says itself what it asked for."""
        if answer.source == PAGE:
            return None
        if answer.review:
            return answer.source, answer.review
        is_ours = answer.key in batch_of and parse_row_id(answer.utterance.id)[0]
        return (answer.source, batch_of[answer.key].number) if is_ours else None

    marked = [answer for answer in answers if answer.utterance.slots]
    sheets = {sheet_of(answer) for answer in marked}
    first_on = {answer.key: answer.number for answer in reversed(marked)}

    def were_asked_for(answer: Answer) -> bool:
        sheet = sheet_of(answer)
        if not sheet or sheet in sheets or first_on.get(answer.key, answer.number) < answer.number:
            return True
        if answer.review:
            return False
        batch = batch_of[answer.key]  # format 1 did not record what it offered
        return batch.offers_slots or bool(marked and marked[0].number <= batch.last_answer)

    for answer in answers:
        row = answer.utterance
        is_mute = row.intent is not None and row.slots == () and not were_asked_for(answer)
        yield replace(answer, utterance=replace(row, slots=None)) if is_mute else answer
