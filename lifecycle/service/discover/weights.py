"""How much a choice of tool weighs. A helper is near 1, and a well-used framework near 8."""

from collections.abc import Sequence
from math import log2
from typing import Final

from lifecycle.service.discover.reach import Reach
from lifecycle.service.discover.timeline import Moment, Usage, days_between
from lifecycle.service.discover.tools import LANGUAGE, RESOURCE
from lifecycle.service.discover.traces import is_product_code

#: What was taken out sooner than this was tried, not used.
TRIAL_DAYS: Final = 120
_RUN_TIME_ROLES: Final = frozenset(
    {"for templates", "as the HTTP client", "for the command line", "for logging", "for JSON"}
)


def tool_weight(usage: Usage, reach: Reach) -> float:
    """What kind of tool it is, how much code rests on it, and how much work it has drawn."""
    talk = min(1.5, 0.35 * log2(1 + len(reach.mentions(usage))))
    if usage.tool.role == LANGUAGE:
        # A project's first language is rarely worth a record; a second one is.
        is_original = usage.spans[0].start.position < 20 and not usage.packages
        return 2.0 if is_original else 1.5 + min(3.0, 0.4 * log2(usage.most_places)) + talk / 2
    resources = {path for path, trace in usage.places if trace.ecosystem == RESOURCE}
    files = len(reach.importers(usage)) * reach.scale + len(resources)
    code = min(2.5, 0.5 * log2(1 + files))
    if usage.end and days_between(usage.start.landing.date, usage.end.landing.date) > TRIAL_DAYS:
        # Its importers are gone. The smaller of the changes that brought and took it stands in.
        changed = min(usage.start.commit.file_count, usage.end.commit.file_count)
        code = min(1.5, 0.35 * log2(max(changed, 1)))
    if usage.tool.weight is None:
        return 0.4 * (code + talk) if usage.is_dev else 0.8 + code + talk
    # A library of the product that only tests or tools use, such as a server to test a client on.
    is_aside = usage.is_dev and (usage.tool.weight > 3.5 or usage.tool.role in _RUN_TIME_ROLES)
    weight = usage.tool.weight + 0.7 * code + talk
    if not is_aside:
        return weight
    # Bundled front ends declare their framework for development, too.
    importers = reach.importers(usage)
    return 0 if importers and not any(map(is_product_code, importers)) else weight / 2


def deliberation(usages: Sequence[Usage], moments: Sequence[Moment], reason: str) -> float:
    """Whether a commit was about this very choice, and said why."""
    subjects = {commit.subject for m in moments for commit in (m.commit, m.landing)}
    is_said = any(usage.is_named_in(subject) for usage in usages for subject in subjects)
    return 0.7 * is_said + 0.9 * bool(reason)
