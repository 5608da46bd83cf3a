"""What a worklist says about itself: its summary, its warnings and the sheet About."""

from math import ceil

from Orange.base import Model
from Orange.data import Table

from ..data.notices import notify
from ..data.words import counted, percent
from ..deciding.totals import card_of
from ..explain.overlap import count_training_rows
from ..monitoring.batch import BatchCheck, shift_notice, what_shifted
from ..monitoring.promise import follow_up_needed
from ..prediction import SetPrediction
from .record import DECISION, OUTCOME, Record

_NO_RULE = (
    "None. The model has no decision rule, so it was not tried on rows that it did not see. "
    "Decision Rule sets a limit on its errors, and leaves the doubtful rows undecided."
)
NOT_READ_ALIKE = (
    "Some columns were computed in Orange, and a workbook keeps only their values, so an audit of "
    "the returned list would misread them. Give Worklist the data as it was before preprocessing."
)
TOO_WIDE = (
    "The sheet of values has no room for all the columns that the model uses, so the list cannot "
    "be read back. Split the data into several lists, or use a model with fewer features."
)
#: With monthly lists, more than this is too long to wait.
_MANY_LISTS = 12


def warn_about_list(
    record: Record, sets: SetPrediction, batch: BatchCheck, n_left_out: int
) -> None:
    if shifted := shift_notice(batch):
        notify(shifted)
    if n_flagged := int(sets.approximate.sum()):
        notify(f"In {counted(n_flagged, 'row')} the possible answers may hold an extra class.")
    if not record.is_whole:
        notify(TOO_WIDE)
    elif n_left_out:
        notify(
            f"The sheet of values leaves out {counted(n_left_out, 'column')} that the model does "
            "not use, for lack of room. Use fewer rows, or choose columns with Select Columns."
        )
    if not record.is_read_alike:
        notify(NOT_READ_ALIKE)


def summary_text(n_undecided: int, n_rows: int, risk_of: str) -> str:
    if not n_undecided:
        return f"The model decides every row ({n_rows:,}), so none is left to decide."
    return (
        f"{n_undecided:,} of {counted(n_rows, 'row')} {'is' if n_undecided == 1 else 'are'} left "
        f"to decide, those most likely to be '{risk_of}' first."
    )


def checking_text(model: Model, n_drawn: int, n_rows: int) -> str:
    if not n_drawn:
        return "No row is drawn for checking, so an audit needs the outcomes of all rows."
    drawn = (
        f"{n_drawn:,} of {counted(n_rows, 'row')} {'is' if n_drawn == 1 else 'are'} drawn at "
        "random for checking, whatever the answer."
    )
    if (needed := follow_up_needed(model)) is None:
        return drawn
    rate = "wrong answers" if needed.measure == "wrong" else "misses"
    rate += f" of '{needed.class_name}'" if needed.class_name else ""
    n_lists = ceil(needed.rows / n_drawn)
    wait = (
        f"If {rate} doubled from {percent(needed.limit, 0)} to {percent(2 * needed.limit, 0)}, an "
        f"audit would probably see it within {counted(n_lists, 'list')} like this one "
        f"({counted(needed.rows, 'outcome')})."
    )
    is_slow = n_lists > _MANY_LISTS and n_drawn < n_rows
    return f"{drawn} {wait}" + " Draw a larger share to see it sooner." * is_slow


def about_list(
    model: Model, table: Table, record: Record, batch: BatchCheck, risk_of: str, checking: str
) -> tuple[tuple[str, str], ...]:
    rule, assessment = getattr(model, "rule", ""), str(getattr(model, "assessment", ""))
    if assessment and what_shifted(batch):
        assessment = (
            f"It does not apply to these rows, as {what_shifted(batch)} shifted. "
            f"For rows like the training data it was: {assessment}"
        )
    check = batch.headline
    if n_seen := count_training_rows(model, table):
        check += f" The model was trained on {percent(n_seen / len(table), 0)} of these rows."
    calibrated = "calibrated on tested rows" if rule else "not calibrated, so it may be too sure"
    if card_of(model):  # no rule calibrates whole points
        calibrated = "the one that the card gives for the row's total"
    has_ranges, has_totals = "Risk range" in record.titles, "Total" in record.titles
    texts = {
        "Summary": summary_text(int((~record.is_decided).sum()), len(table), risk_of),
        "List": f"{record.identity}, of {record.date}.",
        "Data": table.name if table.name != "untitled" else "",
        "Model": f"{model.name}, which predicts '{record.target}'. Its fingerprint is "
        f"{record.fingerprint}.",
        "Aim": f"{str(rule)[:1].upper()}{str(rule)[1:]}." if rule else "",
        "Promise": assessment or _NO_RULE,
        "Check of these rows": check,
        "Risk": f"The model's probability of '{risk_of}'. It is an estimate, and {calibrated}.",
        "Risk range": "What the risk may be once the row's blanks are filled in." * has_ranges,
        "Total": "The row's points on the card. A blank may make it a range." * has_totals,
        "Main factors": "The row's own values that weigh most in the model, the strongest first. "
        "They describe the model, not causes in the world.",
        OUTCOME: f"What the case turned out to be. A {DECISION} is what the reviewer chose, and is "
        "no outcome. Save this workbook as .xlsx, and open it in Returned Worklists.",
        record.code_title: "It ties a row to its values. Keep this column and the sheet Values, "
        "from which the list is read back.",
        "Checking": checking,
    }
    return tuple((title, text) for title, text in texts.items() if text)
