"""Words that software teams use for one another. A match on one counts for less than the word."""

from typing import Final

_GROUPS: Final = """
    kubernetes k8s; database db datastore; postgresql postgres; mongodb mongo; javascript js;
    typescript ts; golang go; repository repo; configuration config settings; environment env;
    authentication auth authn login; authorization auth authz permissions;
    documentation docs; application app; production prod; development dev; directory folder dir;
    infrastructure infra; dependency deps; library lib package; certificate cert; tls ssl https;
    internationalization i18n translation; accessibility a11y; observability o11y monitoring;
    organization org; transaction tx txn; identifier id; specification spec; administrator admin;
    parameter param argument; variable var; asynchronous async; message msg; frontend ui;
    delete remove erase; error failure exception; secret credential password;
    upgrade update; speed performance fast; cost price expensive; machine server instance vm;
    store storage persist; deploy release ship; format style convention; image container;
    alert alarm notification; outbound egress; inbound ingress; diagram chart picture
"""
BRITISH: Final = (("isation", "ization"), ("ise", "ize"), ("ising", "izing"), ("our", "or"))


def groups() -> list[list[str]]:
    return [group.split() for group in _GROUPS.split(";")]


def others_for(word: str) -> list[str]:
    spellings = {word}
    if len(word) > 5:
        for british, american in BRITISH:
            spellings |= {word.replace(british, american), word.replace(american, british)}
    forms = spellings | {spelling.removesuffix("s") for spelling in spellings if len(spelling) > 2}
    alike = {other for group in groups() if forms.intersection(group) for other in group}
    return sorted((alike | spellings) - {word, word.removesuffix("s")})
