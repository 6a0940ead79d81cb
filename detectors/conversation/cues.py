"""The wordings that a decision needs. Every prompt and reply meets these, so only `re` is used.

The patterns are in lower case and stay uncompiled until they are needed.
"""

import re

from detectors.text import CHATTER, lowered

#: The confidence at which something counts, unless a project sets another.
DEFAULT_THRESHOLD = 0.4
#: A longer text is passed over: a plan or a message of that size is a paste.
MAX_CHARACTERS = 200_000
#: A prompt says what it wants at its start or its end.
_READ_AT_EACH_END = 1_500
#: A longer reply that picks an option says so in words that the patterns know.
_SHORT_REPLY = 200

PLAN_PROMPT = r"(?i)\s*(?:please )?(?:implement|execute|follow) (?:the following|this) plan\b:?"
ASSENT = (
    r"(?:(?:ok(?:ay)?|all ?right|good|great|cool|fine|perfect)\b[\s,.!]*)?"
    r"(?:yes|yeah?|yah?|yep|yup|sure|agreed?|(?:that )?sounds (?:good|right|great)|go ahead"
    r"|go for it|works for me|makes sense|(?:let'?s |please )?(?:do|go with) (?:it|that|this))\b"
)
#: Takes whichever option the agent advised.
DEFERS = r"\byour (?:rec\w*|suggest\w+|pick|call|preference)\b|\b(?:as|what) you (?:rec|sugg)\w+"
#: "B", "option 2", "let's go with the first".
POINTER = (
    r"(?:(?:let'?s|i'?d|i'?ll|we'?ll|i) )?"
    r"(?:(?:go with|go for|going with|do|take|pick|choose|use|prefer|like|implement) )?"
    r"(?:(?:option|approach|solution) )?[(#]?(?P<label>[a-f1-6])"
    r"(?=$|[).,:;!\n]| (?:is|it is|please|pls|and|but|because|since|for|sounds|seems|looks"
    r"|works|i think|i guess|imo|-))(?!\.\d)"
)
#: "The latter", "second one".
ORDINAL = (
    r"(?:the )?(?P<ordinal>first|1st|second|2nd|third|3rd|former|latter)"
    r"(?= one| option| approach|$|[,.])"
)
NAMED_POINTER = (
    r"(?<!if we )(?<!if i )(?<!not )(?<!n't )"
    r"\b(?:go(?:ing)? (?:with|for)|do|take|pick|choose|use|prefer|like|implement)"
    r" (?:(?:option|approach|solution) #?(?P<label>[a-f1-6])"
    r"|the (?P<ordinal>first|second|third|former|latter)"
    r"(?= one| option| approach|$|[,.]))\b"
)
#: The speaker says how things are to be.
WILL = (
    r"\b(?:let'?s(?! me| you)|we(?: should| must| will|'ll| need to| have to| won'?t| chose"
    r"| went with|(?:'ve| have)? decided| don'?t (?:need|want)"
    r"|(?:'?re| are)(?: not)? (?:going|changing|moving|switching|dropping|standardi[sz]ing))"
    r"|i(?:'d| would)? (?:prefer|rather|want|like to|go with|decided)|i don'?t think we"
    r"|should(?:n'?t)?|must|needs? to be|has to|have to be)\b"
)
IMPERATIVE = (
    r"(?:use|store|keep|switch|replace|migrate|move|drop|remove|adopt|prefer|stick|go with|put"
    r"|make|treat|do not|don'?t|never|always|stop \w+ing|avoid|only)\b"
)
#: A whole class of things, as in "user passwords". "The response" is one case, and often a symptom.
_GENERIC = r"(?!(?:the|these|those|my|it|they|there|this|that|i)\b)(?:[\w-]+ ){0,2}[\w-]+[^s\W]s"
#: A rule that is stated as a fact: "X lives in Y, not Z", "no X in Y", "Xs are always Y".
STATED_RULE = (
    r"\b(?:go(?:es)?|lives?|belongs?|stays?) (?:in|on|under|behind|through)\b[^.\n]{2,60}"
    r"(?:, not| and not|, never| only)\b"
    r"|\bwe (?:only |always |never |no longer |don'?t )?(?:use|support|allow)\b|\bdecision:"
    r"|, no more \w"
)
#: The same, but only at the start of a sentence.
OPENING_RULE = (
    rf"(?:{_GENERIC}(?: in [\w -]{{2,25}})? (?:must (?!be \w+ing\b)|have to be "
    # "Users are always logged out" is a symptom, unless a contrast follows.
    r"|are (?:always|never) (?!\w+(?:ing|ed)\b)"
    r"|(?:are )?(?:always|never) [\w -]{3,40}, (?:only|not) "
    r"|(?:always|never|only) (?:go|use|live|run|talk|call)\b)"
    r"|no (?:more \w+|(?:[\w-]+ ){1,2}(?:in|outside|after|allowed)\b(?! (?:the|my|this)\b))"
    r"|[a-z]+(?<!ed)(?<!s) (?:all|every) (?:[\w-]+ ){1,3}(?:with|through|via|as|behind)\b)"
)
#: "Can we just switch to X?" asks nothing.
PROPOSES = (
    r"(?:can|could) we (?:please |just )?"
    r"(?=(?:standardi[sz]e|switch|adopt|replace|migrate|drop|stop \w+ing|always|never)\b)"
)
STANDING_RULE = (
    r"\b(?:from (?:now|here) on|going forward|as a rule|the rule is|(?:our|the) (?:convention"
    r"|policy)|everywhere|wherever|across the (?:board|\w*base|project|repo)|standardi[sz]"
    r"|(?:all|every|any) (?:new|future) )"
)
#: How an agent says that it has made a choice, or has laid down a rule.
ANNOUNCEMENT = (
    r"\b(?:(?:i|we)(?:'ve| have)? (?:\w+ly |also )?"
    r"(?:decided|chosen?|picked|opted|selected|adopted|switched|standardi[sz]ed|settled)"
    r"|(?:i|we)(?:'ll| will|'m going to| am going to) (?:use|adopt|store|switch|standardi[sz]e)"
    r"|(?:i|we)(?:'ve| have|'m| am|'re| are)? (?:used|using|stored|built|implemented)"
    r" [^\n]{1,100} (?:instead of|rather than)"
    r"|(?:went|gone|(?:'m|'re|am|are) going) with|decided (?:to|on|against)|opted (?:for|to)"
    r"|settled on|decisions?(?: made)?\**(?::|$))"
)
CONVENTION = (
    r"\b(?:added|documented|introduced|created|enabled)\b[^\n]{0,80}?"
    r"\b(?:(?:lint(?:er|ing)?|eslint|ruff|semgrep|clippy|architecture) rule"
    r"|(?:claude|agents|contributing)\.md\b[^\n]{0,80}?\b(?:pattern|convention|rule|policy)"
    r"|(?:pattern|convention|rule|policy)\b[^\n]{0,80}?\b(?:claude|agents|contributing)\.md)"
)
#: Asks for a fact, a name or the order of the work, whatever weighty things it mentions.
NO_CHOICE_OF_DESIGN = (
    r"(?i)\b(?:are you (?:using|running|on|seeing)|do you (?:have|use|run|mean)|be (?:call|nam)ed"
    r"|start with|(?:work on|tackle|do|fix) (?:first|next)|are you referring)\b"
)


def ends_of(prompt: str) -> str:
    """The prompt without the middle of a long paste."""
    if len(prompt) <= 2 * _READ_AT_EACH_END:
        return prompt
    start, end = prompt[:_READ_AT_EACH_END], prompt[-_READ_AT_EACH_END:]
    # Whole words only: half a secret would pass redaction.
    return start.rpartition(" ")[0] + "\n" + end.partition(" ")[2]


def plan_in(prompt: str) -> str:
    """The plan that a prompt tells the agent to carry out, or an empty string."""
    opening = "plan" in prompt[:60].lower() and re.match(PLAN_PROMPT, prompt)
    return prompt[opening.end() :].strip() if opening else ""


def may_decide(prompt: str, previous: str) -> bool:
    """Whether a prompt, after the agent's `previous` message, is worth reading closely."""
    said = lowered(ends_of(prompt)).strip()
    if previous and len(said) < _SHORT_REPLY and "?" not in said and offers_options(previous):
        return True
    rule = f"{WILL}|{STANDING_RULE}|{STATED_RULE}|{PROPOSES}"
    if re.search(rf"{rule}|(?:^|[.!,:\n] ?){CHATTER}(?:{IMPERATIVE}|{OPENING_RULE})", said):
        return True
    return bool(previous and re.search(rf"^{ASSENT}|^{CHATTER}{POINTER}|option|approach", said))


def offers_options(message: str) -> bool:
    """Whether the agent's message may end by asking the person to pick."""
    message = lowered(message[-MAX_CHARACTERS:])
    end = message[-400:]
    asks = any(cue in end for cue in ("?", "let me know", "recommend"))
    choices = ("option", "approach", "prefer", "which", "recommend")
    return asks and (" or " in end or any(cue in message for cue in choices))


def asks_back(prompt: str) -> bool:
    """Whether a prompt is only a short question, which leaves the agent's offer open."""
    return len(prompt) < _SHORT_REPLY and prompt.rstrip().endswith("?")


def invites_reply(message: str) -> bool:
    """Whether the agent's message asks or offers something that a short reply could settle."""
    said = message[:MAX_CHARACTERS].lower()
    invitations = ("?", "option", "approach", "recommend", "suggest", "propose", "let me know")
    return any(cue in said for cue in invitations)


def may_announce(message: str) -> bool:
    """Whether the agent's last words are worth reading closely."""
    said = lowered(message[:MAX_CHARACTERS])
    return bool(re.search(rf"(?m){ANNOUNCEMENT}|{CONVENTION}", said))
