"""Having a model word a candidate's reason from its quote. It may add nothing."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from detectors.llm import LLMClient, LLMError, LLMSettings
from detectors.prompt_texts import load_prompt
from lifecycle.core.errors import BadInput
from lifecycle.project.workspace import Workspace
from lifecycle.service.detection import input_errors
from lifecycle.service.discover.candidate import Discovery
from lifecycle.text.lines import one_line
from lifecycle.text.stems import stem
from lifecycle.text.words import STOP_WORDS, split

#: How much of the new wording must be words of the evidence.
_LEAST_SHARED = 0.7


class _Reply(BaseModel):
    rationale: str = Field(max_length=600)


def reworded(workspace: Workspace, found: Sequence[Discovery]) -> list[Discovery]:
    """Only candidates with a quoted reason are sent. After a failure the rest keep their quotes."""
    with input_errors("bad_config"):
        settings = LLMSettings.from_environment(workspace.user_config.values)
    if settings is None:
        raise BadInput("bad_usage", "--reword needs a model.", "Set ADRL_LLM_MODEL.")
    client, results = LLMClient(settings, cache_dir=workspace.cache_dir / "llm"), list(found)
    for position, each in enumerate(found):
        if not each.rationale or each.recorded_in:
            continue
        evidence = {"title": each.title, "quote": each.rationale}
        try:
            text = one_line(
                client.ask(load_prompt("discover/reword.v1"), evidence, _Reply).rationale
            )
        except LLMError as error:
            workspace.warn(f"The model failed, so the reasons stay as quoted. {error}")
            break
        if _adds_nothing(text, " ".join(evidence.values())):
            results[position] = each._replace(rationale=text, quote=each.rationale)
    return results


def _adds_nothing(text: str, evidence: str) -> bool:
    said, known = (
        {stem(w) for w in split(each) if w not in STOP_WORDS} for each in (text, evidence)
    )
    has_new_figure = not set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", evidence))
    return bool(said) and len(said & known) >= _LEAST_SHARED * len(said) and not has_new_figure
