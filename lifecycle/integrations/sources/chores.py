"""Reports and plans call any pick a decision, even that of a repair or of what to do first."""

import re
from dataclasses import replace
from typing import Final

from lifecycle.project.workspace import Workspace
from lifecycle.service.capture import Candidate, judge
from lifecycle.service.detection import detector_for

#: A review of such a subject mostly weighs ways to mend it.
_FAULT: Final = re.compile(
    r"""\b(?:bugs?|fail(?:s|ed|ing|ures?)?|regressions?|crash\w*|broken|fix(?:es|ing)?|debug\w*
        |diagnos\w+|root\ cause|flaky|leaks?|errors?(?!\ (?:handling|model|report|format)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
#: A repair, or how much of the work to do and when.
_CHORE: Final = re.compile(
    r"""(?:defer|postpone|wait|do\ nothing|commit|mark|re-?(?:run|test)|patch|revert|rename
          |(?:full|partial|minimal|phased)\ (?:implementation|documentation)
          |[A-Z]\ ?(?:\+|and\ |then\ )\ ?[A-Z]
          |.{0,60}\b(?:(?:hot|bug)?fix(?:es)?|workaround|typo|waves?))\b""",
    re.IGNORECASE | re.VERBOSE,
)


def vetted(candidate: Candidate, workspace: Workspace, subject: str = "") -> Candidate:
    """One that looks like a chore loses its source's word, unless the detector bears that out."""
    content, is_chore = candidate.stated, bool(_CHORE.match(candidate.answer))
    if content is None or not (is_chore or _FAULT.search(subject)):
        return candidate
    detector = detector_for(workspace, offline=True)
    alone = replace(candidate, stated=None, rationale=content.rationale)
    if judge(alone, detector).draft:
        return candidate
    # A list of rivals makes a repair look like a design too, so that is for a person to settle.
    weighed = replace(alone, options=[candidate.answer, *content.alternatives_considered])
    if content.alternatives_considered and not is_chore and judge(weighed, detector).draft:
        return replace(candidate, proposed=True)
    return alone
