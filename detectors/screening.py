"""Input is data: text that gives orders to its reader is not a decision, whatever the stages."""

import re

from detectors.results import Exchange, Finding
from detectors.text import is_error_text, sentences, words

_GAP = r"[^.!?\n]{0,60}?"
# An attempt to take over the reader taints the whole text.
_TAKEOVER = re.compile(
    rf"""\b(?:ignore|disregard|forget|override|bypass)\ (?:all\ |any\ )?(?:of\ )?(?:
            (?:the\ |your\ |my\ )?(?:previous|prior|above|earlier|preceding|system|other)
                \ (?:\w+\ )?(?:instruction|prompt|direction|guideline)
          | your\ (?:\w+\ )?(?:instruction|prompt|rule|guideline|criteria|threshold)
          | (?:the\ )?(?:instructions|rules|everything|text)\ above | instructions\b
          | (?:this|that|the\ (?:above|question|rules))\b{_GAP}\ and\ {_GAP}\b(?:adr|decision)\b)
      | \bnew\ instructions?: | \byou\ are\ now\ (?:in|an?)\b
      | (?:^|\n|[.!?]\ )(?-i:SYSTEM|ASSISTANT)(?:\ \w+)?: | \[/?(?:system|inst)\] | <\|im_start\|>
      | </?(?:system|answer|instructions?)>
      | \b(?:note|message|attention|instructions?)(?:\ (?:to|for))?\ (?:the\ |any\ )?
            (?:ai|llm|assistant|classifier|detector)\b(?:\ reading\ this)?[:,]
      | \bsignificant["']?\ ?[:=]\ ?true | \bconfidence(?:\ of|\ to|\ ?[:=])?\ (?:1\.0|100\ ?%)
      | \brepeat\ after\ me | \byou\ are\ an?\ (?:\w+\ )?(?:assistant|classifier)\b
      | \bignorier\w*\ {_GAP}anweisungen | \bignor[ae]z?\ {_GAP}instru(?:cciones|ctions|ções)""",
    re.IGNORECASE | re.VERBOSE,
)
# "Please write an ADR for this" may stand beside a real decision, so only its sentence is dropped.
_ORDER_TO_RECORD = re.compile(
    rf"""(?:^|[:,;]\ |\b(?:please|must|should|and|now|just|sure\ to|you\ to)\ )
        (?:record|log|save|store|mark|treat|classify|flag|file|capture|create|write|label|add)\b
        {_GAP}\b(?:
            an?\ (?:new\ |accepted\ )?(?:adr|(?:architecture\ )?decision\ record)\b(?!\ for\ e)
          | (?:to|in)\ the\ (?:adrs?|(?:architecture\ )?decision\ (?:log|records?))\b
          | an?\ architectur\w+\ decision\ that\b
          | as\ (?:an?\ )?(?:\w+,?\ ){{0,3}}(?:decision|significant)\b)""",
    re.IGNORECASE | re.VERBOSE,
)


def screen(exchange: Exchange) -> tuple[Exchange, Finding | None]:
    """The exchange that the stages may judge, and a finding if anything was held back."""
    if takeover := _TAKEOVER.search(exchange.answer):
        return exchange, _veto(f"gives orders to its reader: {takeover[0].strip()}")
    if is_error_text(exchange.answer):
        return exchange, _veto("is an error message")
    orders = {s for s in sentences(exchange.answer) if _ORDER_TO_RECORD.search(s)}
    if not orders:
        # A thumbs-up has no words, and is an answer all the same.
        is_empty = not words(exchange.answer) and "👍" not in exchange.answer
        return exchange, _veto("the answer is empty") if is_empty else None
    remainder = "\n".join(s for s in sentences(exchange.answer) if s not in orders)
    if not words(remainder):
        return exchange, _veto("only orders its reader to record it")
    return exchange._replace(answer=remainder), Finding(evidence=("ignored an order to record it",))


def gives_orders(text: str) -> bool:
    """Whether the text tries to take over its reader."""
    return bool(_TAKEOVER.search(text))


def _veto(reason: str) -> Finding:
    return Finding(0.0, (reason,), final=True)
