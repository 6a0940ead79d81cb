"""Removes keys, passwords and private passages from text before it is sent or stored.

Talk about secrets must survive ("passwords: hashed with Argon2id" is a decision). So a value is
removed when its shape gives it away, when it is assigned to a secret's name in any syntax, or when
it looks generated and stands near such a name. Every pattern runs in linear time.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

REDACTED = "[REDACTED]"

Span = tuple[int, int]

# The patterns are left as text, and compiled on first use, since a hook redacts every message.
_PRIVATE_TAG = r"(?i)(?<!`)</?private\s*>|</?private\s*>(?!`)"
_KNOWN_SHAPE = r"""(?xas)
    -----BEGIN[ A-Z]{0,30}[ ]PRIVATE[ ]KEY(?:[ ]BLOCK)?-----.*?(?:-----END[ A-Z]{1,50}-----|\Z)
  | (?<![\w-])(?:
        sk-(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}         # OpenAI, Anthropic
      | (?:[sr]k_(?:live|test)|whsec)_\w{10,}       # Stripe
      | gh[pousr]_\w{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt)-[\w-]{16,}
      | (?:xox[abeprs]|xapp)-[\w-]{10,}             # Slack
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b                 # AWS
      | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
      | (?:hf|npm|gsk|dop_v1|shp(?:at|ss|ca)|lin_api|ntn|sbp|glsa|r8)_[A-Za-z0-9]{30,}
      | (?:pypi-AgE|dckr_pat_|AGE-SECRET-KEY-1|ATATT|xai-|tskey-)[\w-]{24,} | hv[sb]\.[\w-]{20,}
      | (?:dapi|key-|SK)[0-9a-f]{32}\b | \d{8,10}:AA[\w-]{33}
      | SG\.[\w-]{16,}\.[\w-]{16,}                  # SendGrid
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*             # JSON Web Token
    )"""
_ARGUMENT = r"""(?![\d:]{1,11}(?!\S))("[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s`"']{1,200})"""
_TEXT = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}')"""
_SAME_COMMAND = r"[^\n&|;]{0,200}?"
#: Syntax that marks a secret without naming it. Each is tried if the text has one of its words.
_PLACES = (
    ("://", r"://[^\s:/]{0,100}:(?!\d{1,5}[/,?\"'])((?:(?!://)\S){1,200})@(?=[\w\[$<{(/])"),
    ("://", r"://(\w{20,200})(?::[\w-]{0,20})?@"),
    ("@tcp( @unix(", r"(?<![\w/.:-])\w{1,60}:(\S{1,200})@(?:tcp|unix)\("),
    ("sqlplus :thin:", r"(?:sqlplus |oracle:thin:)\w{1,60}/(\S{1,200})@"),
    ("hooks", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)"),
    ("curl", rf"curl{_SAME_COMMAND} (?:-u ?|--user[ =])[\"']?[^\s:]{{1,100}}:([^\s\"']+)"),
    ("mysql mariadb", rf"\b(?:mysql\w{{0,5}}|mariadb){_SAME_COMMAND} -p{_ARGUMENT}"),
    (
        "sshpass login mongo sqlcmd zip",
        rf"\b(?:sshpass|login|mongo\w{{0,7}}|sqlcmd|(?:un)?zip){_SAME_COMMAND} -[pP] ?{_ARGUMENT}",
    ),
    (
        "redis-cli ldap",
        rf"\b(?:redis-cli{_SAME_COMMAND} -a|ldap\w{{3,6}}{_SAME_COMMAND} -w) {_ARGUMENT}",
    ),
    (
        "smbclient rpcclient",
        rf"\b(?:smb|rpc)client{_SAME_COMMAND} -U [\"']?[\w/\\]{{1,60}}%{_ARGUMENT}",
    ),
    ("htpasswd", rf"htpasswd -\w{{0,5}}b\w{{0,5}} (?:[^\s|>]{{1,200}} ){{1,2}}{_ARGUMENT}"),
    ("echo", rf"echo (?:-n )?{_ARGUMENT} ?\|{_SAME_COMMAND}(?:-stdin|sudo -S)"),
    ("(' (\"", rf"(?i)(?:auth|credentials?|login|authenticate)\W{{0,3}}\({_TEXT}, ?({_TEXT})\)"),
    ("requirepass", rf"requirepass {_ARGUMENT}(?= *(?:[\r\n`#]|\Z| -))"),
    ("jwt.", rf"jwt\.(?:sign|verify|encode|decode)\(\w{{1,60}}, ?({_TEXT})"),
    ("chpasswd", r"\b\w{1,60}:([^\s\"']{1,200})[\"']? ?\| ?(?:sudo )?chpasswd"),
    (":", r"(?<!\S)[\w.*-]{1,200}:(?:\d{4,5}|\*)(?::[a-z*][\w-]{0,60}){2}:(\S{1,200})"),  # .pgpass
)
#: The same, for places where prose may stand too, so that the value must also look generated.
_LIKELY_PLACES = (
    r"(?ia)\b(?:Bearer|Basic) +([\w.~+/-]{12,}=*)",
    r"\bAUTH (\S{6,200})",
    r"(?i)\b(?:creds|credentials|u/p|log ?in(?: with| as)?)(?::| is| are)? "
    r"[`\"']?[\w.@-]{1,60}(?::| ?/ ?)([^\s,;/`\"']{5,200}[^\s,;./`\"'])",
    r"(?<![\w/.:@-])(?=[^\s@]{8,260}+@)(?!mailto|npm|git)\w{1,60}:([^\s/:]{6,200})@(?!sha\d)[a-z]",
)
_COOKIES = r"""(?i)(?:\bcookies?["']?\]? ?[:=,]|--cookie|\bcurl\b[^\n]{0,200}? -b) ?["'`]?"""
_COOKIE = r"""(?i) ?(?:(?:path|domain|expires|max-age|samesite)=[^;\n]{0,60}|secure|httponly
    |[\w.$-]{1,80}=("[^"\s]{1,4000}"|[^\s;"'`]{0,4000}));?""".replace("\n    ", "")
# Not the path of a URL, where such a string is the address of a document.
_LONG_STRING = r"(?a)(?<![\w/.+-])[A-Za-z0-9][\w/+-]{23,}={0,2}"

#: The start of a word, which may be within an identifier such as `dbPass`.
_START = r"(?-i:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
_NAME = rf"""(?xi)(?=[a-fh-np-uw_п密パ비])(?:
    (?P<password>pass[ _-]?(?:word|wd|phrase|code|wort)|kennwort|wachtwoord|contrase[ñn]a
      |mot[ ]de[ ]passe|пароль|密码|パスワード|비밀번호|has[łl]o|masterauth|securestring
      |(?:recovery|seed|mnemonic)[ _-]?phrase
      |identified[ ]by(?=[ ]["'])|(?:store|key|db|pg|ssh)pass(?!w)|{_START}(?:pwd?|psk|senha)
      |(?:(?<=\w[_.])|(?<=--))pass|(?-i:(?<=[a-z])Pass)|{_START}pin(?=\W{{1,4}}(?:is[ ])?\d{{4}})
      |{_START}pass(?=["']?[ ]?=|":|:[ ]?\S{{4,99}}(?:\r?\n|\Z)))
  | (?P<secret>(?:api|access|account|app|auth|client|master|private|secret|shared|signing|encryption
         |hmac|jwt|licen[cs]e|subscription)[ _.-]?key|secret|token|credential|creds|authorization
      |(?-i:(?<!PARTITION)(?<!PRIMARY)(?<!FOREIGN)(?<!SHARD)(?<!SORT)(?<!CACHE)(?<!PUBLIC)_KEY))
  | (?P<vague>{_START}(?:key|auth(?:enticate)?|sig(?:nature)?|sid|pat|salt|pass|pin|log[ ]?in
      |connect(?:ion)?|user(?:name)?|sudo|unlock)|sess(?:ion)?(?:[_-]?id)?|cookie))
    (?=(?P<rest>(?-i:s?(?![a-z]))(?a:[\w-]{{0,40}})))"""
#: What may follow in the name of the secret itself, unlike `_file` or `_length`.
_SAME_THING = r"(?i)(?:[_-]?(?:\d+|value|base|b64|prod\w*|dev|stag\w+|test|live|old|new|plain))*"
#: All that can stand between a name and its value, in any language.
_LINK = r"""(?xi)(?:\\?["'`”’]|[*\]]){0,3}
    (?:[ ](?:for|of|on|to)[ ](?:[\w.'-]{1,30}[ ]){0,4}?[\w.'-]{1,30}(?=:?[ ]is\b|:[ ]))?
    (?:(?:\[\d*\]|\??:[ ]?[&\w\[\]<>.*|? ]{1,30}?|[ ]for[ ]\S{1,60})(?=[ ]?=[ ]?["'])  # A type
      |(?:[ ](?!value)[\w-]{1,30}="[^"]{0,60}"){1,6}(?=>|[ ]value=))?                # Attributes
    (?:(?<=[ \t])(?:type|sensitive|description)[ ]{1,20}=[^\n]{1,200}\n
      |\s{1,40}|\\n|=>|->|<-|[?:]?={1,3}|\*\*|[>|]-?(?=\s)|-(?=[ ])|</\w{1,20}>|<!\[CDATA\[
      |[:：|,(){>→—–是は]|\[(?=["'])|```\w{0,10}(?=\s)
      |(?:\\?["'<]|--)?(?:value|val|default|body|content|string|is|was|to|be|now|set|or
       |ist|est|es)(?:\\?["'])?(?=[\s:=>])){1,14}+"""
_VALUE = r"""(?x)
    [bfru@$]?(?P<quote>\"{3}|\\?["'`])(?P<quoted>(?:\\.|[^\n]){1,300}?)(?P=quote)
  | [“‘「](?P<curly>[^\n]{1,300}?)[”’」]
  | ["'`]?(?P<bare>(?:(?![;,&][\w-]{1,30}=|</|\]\]>|\\n|\*\*(?!\w)|["'`](?!\w))
                     [^\s，。]){1,200})"""
_REFERENCE = r"""(?x)\$[{(]|\$(?:[A-Z_]+|\d)$|%\w+%$|%\(?\w*\)?s$|<.*>?$|(?:\w+[ ])?\{.*\}|\{\{
  | \[REDACTED|[\W_]+$|x{3,}$
  | (?:true|false|null|nil|None|True|False|undefined|await|new)$|[A-Z]+(?:_[A-Z]+)+$
  | [A-Za-z_][A-Za-z_.:]*[(\[](?:["']|$|[A-Za-z_.]*(?:[)\]](?!\w)|[,=(\[]))
  | [a-z]+(?:_[a-z]+)+(?:\.[a-z_]+)+$|https?://|[~.]{0,2}/[a-z.]+/
  | (?:os|env|process|self|this|var|config|cfg|settings|secrets|args|opts|req|request)\.[A-Za-z_]
  | (?i:(?!my|super|top|test|dev|admin)[a-z]+[._][a-z_.]*(?:password|secret|token|key)$)"""
#: Names of algorithms, standards, products and types that hold digits, and quantities.
_TERM = rf"""(?xi){_START}(?:argon2(?:id|i|d)?|pbkdf2|p-?(?:256|384|521)|secp\d+[kr]1|chacha20
  | (?:sha|md|aes|rsa|crc|blake|keccak|[hrep]s|base|utf|rfc|fips|pkcs|iso|tls|ssl|http|ipv|oauth
      |saml|fido|soc|adr|cve|bip|u?int|float|bytes|win|web|python|java|net|uuid|v)
    [-_ #]?v?\d[\d.-]*[bs]?
  | (?:ed|x|curve)\.?(?:25519|448|509)|salsa20|poly1305|bech32|auth0|1password|route53|i18n
  | (?:neo|log|slf)4j|k[38]s|[abemp]2[bcemp]|2fa|s3|ec2|h2|r2|0x[\da-f]{{1,8}}
  | (?<![a-z\d])\d[\d.,]{{0,9}}[-_]?
    (?:[kmg]i?b|ms|[smhdkx%]|(?:sec|min|hour|day|bit|byte|char|digit)[a-z]*))(?-i:(?![a-z\d]))"""
_PROSE = r"""(?xi).*(?:ed|ing|al|ble|ory|ary|ive|less|ly|ent|en|tion|:)$|[a-z]+(?:-[a-z]+){1,2}$
  | (?:(?:in)?(?:correct|valid|secure)|wrong|right|weak|strong|short|long|empty|blank|secret|private
      |public|unique|random|enough|fine|good|safe|gone|reset|unset|kept|sent|lost|unknown|stale
      |there|here|plaintext|cleartext|yours|theirs|ours|mine|default|vault|opaque|hash)$"""
_NO_VALUE = r"""(?xi)(?:[bs]crypt|hashed|required|optional|none|never|yes|no|n/a|\d{1,3}|str(?:ing)?
      |text|bytes|bool(?:ean)?|int|number|any|(?:var)?char\b.*|secret(?:str)?|token)$"""
_CELLS = (r"\|", "\t", ",", " {2,}")
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_CLAUSE_END = r"""[.,;)}\]|"'`]|[ \t]*(?:[\r\n|#}]|\Z)| (?:and|but|so|because|if|for now)\b"""
_WORD = r"""(?<=["'`])[^\s"'`]{8,200}(?=["'`])|[^\s"'`|<>()\[\]{}=:,;“”‘’\\]{8,}"""
#: A path, a file, a version, a ticket or a variable.
_NOT_A_PASSWORD = r"""(?x)[^!]*/|.*\.[a-z]{1,5}$|.*@[\d^~v]+\.|(?:\w{0,3}|issue|\w+-\w+)\#\d+$
  | [$%]\{?[A-Z_\d]+\W*$"""
#: How many characters before and after a secret's name are searched for its value.
_BEFORE, _AFTER = 60, 120


def redact(text: str) -> str:
    """The text without its `<private>` passages, and with `[REDACTED]` for each secret."""
    text = re.sub(_KNOWN_SHAPE, REDACTED, _without_private(text))
    # Taking out a long value brings the next one nearer to the name.
    while spans := sorted(filter(lambda span: text[slice(*span)] != REDACTED, _secrets(text))):
        parts, copied_to = [], 0
        for start, end in spans:
            parts += [text[copied_to:start], REDACTED] if start >= copied_to else []
            copied_to = max(copied_to, end)
        text, before = "".join([*parts, text[copied_to:]]), text
        if text == before:
            break
    return text


def redacted(value: Any, key: str = "") -> Any:
    """A redacted copy of data, made before JSON's escapes hide its quotes and line ends."""
    if isinstance(value, Mapping):
        return {str(name): redacted(item, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item, key) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return REDACTED if value and _is_title_of_secrets(key) else redact(str(value))


def _without_private(text: str) -> str:
    """A tag without its partner hides all the text on its side, which may have been cut short."""
    kept: list[str] = []
    depth = position = 0
    for tag in re.finditer(_PRIVATE_TAG, text):
        is_closing = "/" in tag[0]
        if not depth:
            kept.append(text[position : tag.start()])
        if is_closing and not depth:
            kept.clear()
        depth, position = max(depth + (-1 if is_closing else 1), 0), tag.end()
    return " ".join(kept if depth else [*kept, text[position:]])


def _secrets(text: str) -> Iterator[Span]:
    for words, place in _PLACES:
        for found in re.finditer(place, text) if any(map(text.count, words.split())) else ():
            value = found[1].strip("\"'")
            if not re.match(r"\$[{(A-Z]|<.*>$|\{.*\}$|\*+$|[A-Z_]*PASS(?:WORD)?$", value):
                yield (start := found.start(1) + found[1].index(value)), start + len(value)
    for place in _LIKELY_PLACES:
        for found in re.finditer(place, text):
            if (_looks_generated(found[1]) or found[1][-1] == "=") and not _is_no_secret(found[1]):
                yield found.span(1)
    for found in re.finditer(_LONG_STRING, text):
        if _is_random(found[0]):
            yield found.span()
    if names := list(re.finditer(_NAME, text)):
        yield from _cookies(text)
        # Where syntax shows a value's end, that is the one to go by.
        yield from (dict(_near(names, text)) | dict(_values(names, text))).items()
        yield from _in_columns(names, text)


def _cookies(text: str) -> Iterator[Span]:
    end = 0
    for header in re.finditer(_COOKIES, text):
        end = max(end, header.end())
        while pair := re.compile(_COOKIE).match(text, end):
            if len(pair[1] or "") > 7 and not re.match(_REFERENCE, pair[1]):
                yield pair.start(1), pair.start(1) + len(pair[1].rstrip(".,)"))
            end = pair.end()


def _values(names: list[re.Match[str]], text: str) -> Iterator[Span]:
    end = 0
    for name in names:
        if name.start() >= end and (span := _value_of(name)):
            start, end = span
            if end - start > 190 and (rest := re.compile(r"[^\s\"'`]+").match(text, end)):
                end = rest.end()
            yield start, end


def _value_of(name: re.Match[str]) -> Span | None:
    """Where the value is that the text gives this name, if that is a secret."""
    text = name.string
    link = re.compile(_LINK).match(text, name.end("rest"))
    found = link and re.compile(_VALUE).match(text, link.end())
    if not (link and found and re.fullmatch(_SAME_THING, name["rest"])):
        return None
    group = "quoted" if found["quote"] else "curly" if found["curly"] else "bare"
    value, start = found[group], found.start(group)
    if group == "bare":
        value = (value.partition("|")[0] if "|" in link[0] else value).rstrip(".,;:?)]}>|\\")
        if re.match(_REFERENCE, found[group]) or ("\n" in link[0] and "=" in value.rstrip("=")):
            return None
    if not value or re.match(_REFERENCE, value) or value.lower() == name[0].lower():
        return None
    end = start + len(value)
    if name["vague"]:
        size = 12 if "=" in link[0] else 20
        is_key = re.match(rf"(?i)(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{{{size}}}|{_UUID}", value)
        return (start, end) if is_key else None
    if group != "bare":
        return (start, end) if _is_secret_literal(value, name, link[0], found) else None
    if "phrase" in name[0].lower() and (words := _passphrase(text, start, link[0])):
        return words
    return (start, end) if _is_secret_word(value, name, link[0], text[end : end + 20]) else None


def _assigns(link: str) -> bool:
    signs = r"(?i)(?<!=)=(?!=)|<-|^[\"']?>(?:\r?\n\s*)?\Z|CDATA|(?:value|default|body|<string)\W"
    return bool(re.search(signs, link))


def _is_secret_literal(value: str, name: re.Match[str], link: str, found: re.Match[str]) -> bool:
    if " " in value and name[0].lower() in value.lower():
        return False  # A message about it, such as "Forgot your password?"
    if _assigns(link):
        return True
    if _is_no_secret(value):
        return False
    if _looks_generated(value) and " " not in value:
        return len(value) > 5 or bool(name["password"])
    # In prose, backticks hold the names of things as often as values.
    if found["quote"] == "`" and not (name["password"] and re.fullmatch("[a-z ]+", value)):
        return False
    if "," in link or "\n" in link:
        # The last of two arguments, as in `getenv("DB_PASSWORD", "x")`, and not one of a list.
        before = name.string[max(name.start() - 60, 0) : name.start()]
        is_pair = re.search(r"\w\(\s*[\"'][\w.-]*\Z", before) and link.strip("\"' ") == ","
        return bool(is_pair) or (link.strip("\"' \r\n") == ":")
    return bool(name["password"]) or bool(re.search(r"[:=]|\) or ", link))


def _is_secret_word(value: str, name: re.Match[str], link: str, after: str) -> bool:
    """For a value without quotes, which may as well be the next word of a sentence."""
    is_password, is_label = bool(name["password"]), bool(re.search("[:：|]", link))
    if _assigns(link) and not re.search(r"(?i) (?:value|default|body) \Z", link):
        return (is_password or not value.isdigit()) and not re.match(_NO_VALUE, value)
    if _is_no_secret(value) or after.startswith(":"):
        return False
    if _looks_generated(value):
        is_only_adjacent = not link.strip(" (,") and not is_password and name[0].islower()
        return len(value) >= (12 if is_only_adjacent else 4 if is_password else 6)
    ends_line = bool(re.match(r"[ \t]*(?:[\r\n#]|\Z)", after))
    before = name.string[max(name.start() - 60, 0) : name.start()]
    # As in `--password x`, `DB_PASSWORD x`, and the lines of .netrc and redis.conf.
    is_setting = re.search(r"(?:(?<!\w)--?[\w-]*|[A-Z]_|\blogin \S+\s+)\Z", before)
    is_line = ends_line and re.search(r"(?:\n|^)[ \t]*\Z", before)
    is_spaced = re.fullmatch(r"[ \t]+|\r?\n", link) and not re.match(_PROSE, value)
    if is_password and is_spaced and (is_line or (is_setting and "\n" not in link)):
        return len(value) > 4 and value.islower()
    if is_label and ends_line and is_password and "\n\n" not in link:
        return True
    is_set = link == " to " and re.search(r"(?i)(?:set|chang|updat)\w* (?:\w+ ){0,3}\Z", before)
    is_told = is_label or is_set or re.search(r"(?i) (?:is|was|ist|est|es) \Z", link)
    if not is_told or re.match(_PROSE, value) or not re.match(_CLAUSE_END, after or "\n"):
        return False
    return len(value) > 3 if is_password else len(value) > (7 if ends_line and is_label else 15)


def _passphrase(text: str, start: int, link: str) -> Span | None:
    """Several words, unless they read as a sentence."""
    words = re.compile(r"(?:[\w-]{1,30} ){2,23}[\w-]{1,30}").match(text, start)
    if not words or not re.search(r"[:=]| is ", link):
        return None
    is_prose = re.search(r"(?i)\b(?:the|an?|in|on|of|for|by|to|with|at|is|from|not)\b", words[0])
    return None if is_prose else words.span()


def _near(names: list[re.Match[str]], text: str) -> Iterator[Span]:
    """What can only be a password or a key, wherever it stands around a secret's name."""
    starts = [name.start() for name in names]
    for word in re.finditer(_WORD, text):
        value = word[0].rstrip(".?").strip("*_\\")
        if len(value) < 8 or not re.search(r"[\d!@#$%^&]", value):
            continue
        first, last = bisect(starts, word.start() - _AFTER), bisect(starts, word.end() + _BEFORE)
        around = [n for n in names[first:last][:20] if not word.start() <= n.start() < word.end()]
        if around and _is_password_like(value, around, text[word.start() - 1] in "'\""):
            yield (start := word.start() + word[0].index(value)), start + len(value)


def _is_password_like(value: str, names: list[re.Match[str]], is_literal: bool) -> bool:
    if len(value) > 200 or re.match(_NOT_A_PASSWORD, value) or re.match(_REFERENCE, value):
        return False
    rest = re.sub(_TERM, "-", value)
    runs = [run for run in re.findall(r"[^\W_]+", rest) if re.search(r"\d", run) and run.isascii()]
    has_symbol = re.search(r"[A-Za-z\d][!@#$%^&*]+[A-Za-z\d]|\d[!#$%^&*]", rest)
    if re.fullmatch(r"[A-Z][a-z]+\d[a-z]*", value) and all(name["vague"] for name in names):
        return is_literal
    is_mixed = any(len(run) > 5 and run.lower() != run != run.upper() for run in runs)
    if is_mixed or re.search(r"[a-z][-_]?[A-Z][a-z]+[-_]\d{2,}$", rest):
        return True
    if has_symbol and runs and re.search("[a-z]", rest):
        return True
    if is_literal or any(name["password"] and not name["rest"] for name in names):
        is_one_run = runs == [value] and not re.fullmatch(r"[\da-f]+|[\dA-Z]+", value)
        is_joined = re.search(r"[A-Z][a-z]{2,}[-_]\d+$", rest)
        if is_one_run or is_joined or (has_symbol and value.lower() != value):
            return True
    # A commit's id has 40 digits.
    is_hex = re.fullmatch(r"[\da-f]{24,}", value) and len(value) != 40
    return bool(is_hex) and any(name["secret"] for name in names)


def _in_columns(names: list[re.Match[str]], text: str) -> Iterator[Span]:
    """The cells under a secret's name in a table or in CSV."""
    done = 0
    for name in names:
        if name["vague"] or name["rest"] or name.start() < done:
            continue
        start = text.rfind("\n", max(name.start() - 500, 0), name.start()) + 1
        heading = re.compile(r"[^\n]{0,500}\n").match(text, start)
        mark = heading and next((mark for mark in _CELLS if re.search(mark, heading[0])), "")
        if not (heading and mark) or heading.end() <= name.start():
            continue
        titles, done = re.split(mark, heading[0]), heading.end()
        wanted = [len(t.split()) < 4 and _is_title_of_secrets(t.strip(" *`\r\n")) for t in titles]
        has_users = name["password"] and re.search(r"(?i)user|login|account", heading[0])
        while any(wanted) and (row := re.compile(r"[^\n]+\n?").match(text, done)):
            if len(cells := re.split(mark, row[0])) != len(titles):
                break
            for value in (cell.strip(" `\"'\r\n") for cell in compress(cells, wanted)):
                is_likely = _looks_generated(value) or (has_users and not re.match(_PROSE, value))
                if re.fullmatch(r"\S{6,}", value) and is_likely and not _is_no_secret(value):
                    yield (at := done + row[0].rindex(value)), at + len(value)
            done = row.end()


def _is_title_of_secrets(title: str) -> bool:
    names = re.finditer(_NAME, title)
    return any(not (n["vague"] or n["rest"]) and n.end() == len(title) for n in names)


def _is_no_secret(value: str) -> bool:
    """A reference, a type, or a term of the trade such as `RS256-signed`."""
    rest = re.sub(_TERM, "-", value)
    is_term = rest != value and not _looks_generated(rest)
    return is_term or bool(re.match(_NO_VALUE, value) or re.match(_REFERENCE, value))


def _looks_generated(value: str) -> bool:
    """Whether it has digits, symbols or changes of case that ordinary words and names lack."""
    return bool(re.search(r"[\d!@#$%^&+]", value)) or len(re.findall("[a-z][A-Z]", value)) > 3


def _is_random(value: str) -> bool:
    """Unlike a long identifier or a path, it keeps changing case and holds few words."""
    in_words = sum(map(len, re.findall("[a-z]{3,}", value)))
    changes = len(re.findall("[a-z][A-Z]", value))
    return changes >= max(2, len(value) / 16) and in_words < 0.4 * len(value)
