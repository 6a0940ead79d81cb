"""Removes keys and passwords from text before it is sent or stored.

Talk about secrets must survive ("passwords: hashed with Argon2id" is a decision), so a value is
removed only when its shape or its setting gives it away. Every pattern runs in linear time.
"""

import re

REDACTED = "[REDACTED]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    re.DOTALL,
)
_ISSUED_TOKEN = re.compile(
    r"""(?<![\w-])(?:
        sk-(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}         # OpenAI, Anthropic
      | (?:[sr]k_(?:live|test)|whsec)_\w{10,}       # Stripe
      | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | (?:xox[abeprs]|xapp)-[\w-]{10,}             # Slack
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b                 # AWS
      | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
      | (?:hf|npm|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,} | hvs\.[\w-]{20,}
      | SG\.[\w-]{16,}\.[\w-]{16,}                  # SendGrid
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*             # JSON Web Token
    )""",
    re.VERBOSE | re.ASCII,
)
# Group 1 of each is the setting that gives the secret away.
_IN_A_TELLING_PLACE = tuple(
    re.compile(pattern)
    for pattern in (
        r"(://[^\s:/@]{0,100}:)(?!\d{1,5}/)[^\s,;]{1,200}(?=@)",
        r"(://)\w{20,200}(?=@)",
        r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]+",
        r"(\bcurl\b[^\n]{0,200}? (?:-u ?|--user[ =])[\"']?[^\s:]{1,100}:)(?!\$)[^\s\"']+",
        r"(\b(?:mysql\w{0,5}|mariadb)\b[^\n]{0,200}? -p)(?!\$)\S+",
        r"(\b(?:sshpass -p|redis-cli\b[^\n]{0,200}? -a|login\b[^\n]{0,200}? -p) )(?!\$)\S+",
        r"(?i)(<(?:password|secret|token|api_?key)>)[^<\n]{1,200}(?=</)",
        r"(?i)(\b(?:creds|credentials|log ?in(?: with| as)?)(?::| is| are)? [\w.@-]{1,60}"
        r"(?::| / ))(?=[^\s/]{0,60}[\d!@#$%^&])[^\s,;/]{5,200}[^\s,;./]",
    )
)
# Not the path of a URL, where such a string is the address of a document.
_LONG_STRING = re.compile(r"(?<![\w/.+-])[A-Za-z0-9][\w/+-]{23,}={0,2}", re.ASCII)
_AUTHORIZATION = re.compile(r"\b((?:Bearer|Basic) +)([\w.~+/-]{12,}=*)", re.IGNORECASE | re.ASCII)
_NAMED_VALUE = re.compile(
    r"""(?P<name>pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd?\b|pass(?=[ ]?=))|(?<=_)pass
          |secret|token|credentials?
          |(?:api|access|account|private|secret|signing|encryption|licen[cs]e)[ _-]?key
          |(?-i:(?<!PARTITION)(?<!PRIMARY)(?<!FOREIGN)(?<!SHARD)(?<!SORT)_KEY(?:_BASE)?)
          |(?P<vague>(?<![a-z])(?:key|auth|sig|signature|session)))
        (?P<link>["'`*]{0,2}(?:
            [ \t]{0,8}(?:=>|:=|[:=])(?:\r?\n[ ]{1,8}(?=\S{1,200}(?:\s*\Z|\r?\n))|[ \t]{0,8})
          | [ ](?:(?:for|of|on)[ ](?:[\w-]{1,30}[ ]){1,4}?(?=is:?[ ]))?
            (?:is:?[ ]|was[ ]|to[ ]|\()?))
        (?:(?P<quote>["'`])(?P<quoted>[^\n]{1,200}?)(?P=quote)
          |(?P<bare>[^\s"'`,;]+))""",
    re.VERBOSE | re.IGNORECASE,
)
# The rest are compiled when a named value is met, since a hook redacts every message.
_PLACEHOLDER = (
    r"\$[{(]|\$[A-Z_]+$|<.*>$|\{\{|\[REDACTED|\*+$"
    r"|os\.environ|process\.env|(?:true|false|null)$"
)
_PLAIN_TERM = (
    r"(?i)(?:argon2\w*|[bs]crypt|pbkdf2|sha-?\d+|md5|aes-?\d+|rsa-?\d+|[hrep]s\d{3}|ed25519|oauth2"
    r"|base64|utf-?8|fido2|x\.?509|uuid\w*|auth0|1password|rfc-?\d+|\d{1,3}"
    r"|hashed|required|optional|none|never)(?:-[\w-]+)?$|https?://"
)
_CLAUSE_END = r"[,;\r\n]|\Z| (?:and|but|so|because|if)\b"
_SAID_OF_A_PASSWORD = (
    r"(?i).*(?:ed|ing|al|ble|ory|ary|ive|less|ly|ent|en|-.*|:)$|(?:in)?(?:correct|valid|secure)$"
    r"|(?:wrong|right|weak|strong|short|long|empty|blank|missing|secret|private|public|unique"
    r"|random|enough|fine|good|safe|gone|reset|unset|kept|sent|lost|unknown|stale|there|here"
    r"|plaintext|cleartext|yours|theirs|ours|mine|default)$"
)


def redact(text: str) -> str:
    """The text with each key, token and password replaced by `[REDACTED]`. Idempotent."""
    text = _PRIVATE_KEY.sub(REDACTED, text)
    text = _ISSUED_TOKEN.sub(REDACTED, text)
    for place in _IN_A_TELLING_PLACE:
        text = place.sub(rf"\1{REDACTED}", text)
    text = _AUTHORIZATION.sub(_without_credential, text)
    text = _without_named_values(text)
    return _LONG_STRING.sub(lambda match: REDACTED if _is_random(match[0]) else match[0], text)


def _is_random(value: str) -> bool:
    """Unlike a long identifier or a path, it keeps changing case and holds few words."""
    in_words = sum(map(len, re.findall("[a-z]{3,}", value)))
    changes = len(re.findall("[a-z][A-Z]", value))
    return changes >= max(2, len(value) / 16) and in_words < 0.4 * len(value)


def _without_credential(match: re.Match[str]) -> str:
    scheme, value = match.groups()
    return scheme + REDACTED if _looks_generated(value) or value.endswith("=") else match[0]


def _without_named_values(text: str) -> str:
    kept: list[str] = []
    copied_to = position = 0
    while match := _NAMED_VALUE.search(text, position):
        group = "quoted" if match["quote"] else "bare"
        value = match[group] if match["quote"] else match[group].rstrip(".:)?")
        start = match.start(group)
        if _is_secret(value, match):
            kept += [text[copied_to:start], REDACTED]
            copied_to = position = start + len(value)
        else:
            # A harmless value may be the next name, as in "secret token: ...".
            position = max(start, match.end() - 40)
    return "".join([*kept, text[copied_to:]])


def _is_secret(value: str, match: re.Match[str]) -> bool:
    if not value or re.match(_PLACEHOLDER, value):
        return False
    if match["vague"]:
        return bool(re.match(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}", value, re.IGNORECASE))
    link = match["link"]
    is_password = match["name"].lower().startswith(("pass", "pw"))
    if "=" in link:
        return is_password or not value.isdigit()
    if re.match(_PLAIN_TERM, value):
        return False
    if match["quote"] and (":" in link or is_password):
        return True
    # "password: letmein" alone on its line is configuration, not prose.
    ends_line = match.string[match.end() : match.end() + 1] in {"", "\n", "\r"}
    if is_password and ":" in link and ends_line and value == match["bare"]:
        return True
    ends_clause = value != match["bare"] or re.compile(_CLAUSE_END).match(match.string, match.end())
    is_told = ":" in link or link.endswith(" is ")
    if is_password and is_told and ends_clause and not re.match(_SAID_OF_A_PASSWORD, value):
        return len(value) > 3
    is_only_adjacent = not link.strip(" ") and not is_password
    return len(value) >= (16 if is_only_adjacent else 6) and _looks_generated(value)


def _looks_generated(value: str) -> bool:
    """Whether it has digits, symbols or changes of case that ordinary words and names lack."""
    return bool(re.search(r"[\d!@#$%^&+]", value)) or len(re.findall("[a-z][A-Z]", value)) > 3
