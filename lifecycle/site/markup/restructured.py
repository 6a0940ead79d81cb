"""reStructuredText through docutils, with all that reads a file or a URL turned off."""

import re
from collections.abc import Callable
from typing import Any, Final

from docutils import core, nodes

#: Gives the address and the title of the record that holds a Sphinx label, if one does.
FindLabel = Callable[[str], tuple[str, str] | None]

_SETTINGS: Final[dict[str, Any]] = {
    # A docutils.conf in the repository could turn the rest back on.
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "stylesheet_path": [],
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "math_output": "LaTeX",
    "report_level": 2,
    "halt_level": 5,
    "warning_stream": False,
    "traceback": True,
}
_LABEL: Final = re.compile(r"^\.\. _`?([^`:\n]{1,200})`?:[ \t]*$", re.MULTILINE)
_ROLE: Final = re.compile(r":([\w:.-]+):`([^`<]*)(?:<([^`>]*)>)?`")
_CODE_OPTIONS: Final = re.compile(
    r"^([ \t]*\.\. (?:code-block|sourcecode)::.*\n)(?:[ \t]+:[\w-]+:.*\n)+", re.MULTILINE
)
_SUBSTITUTION: Final = re.compile(
    r"(\.\. +\|[^|]{1,200}\|\s+replace::)(.*(?:\n[ \t]+(?!\.\. )\S.*)*)"
)
_LONGEST_SUBSTITUTION: Final = 1000
_MERMAID: Final = re.compile(r"^([ \t]*\.\. )mermaid::[ \t]*$", re.MULTILINE)
_AS_CODE: Final = r"\1code-block:: mermaid"
_SPHINX_NOTE: Final = re.compile(r"^([ \t]*\.\. )(?:seealso|todo)::", re.MULTILINE)


def labels_in(text: str) -> list[str]:
    return [label.lower() for label in _LABEL.findall(text)]


def render_rst(text: str, find_label: FindLabel) -> str:
    plain = _SPHINX_NOTE.sub(r"\1note::", _CODE_OPTIONS.sub(r"\1", _MERMAID.sub(_AS_CODE, text)))
    tree = core.publish_doctree(_SUBSTITUTION.sub(_flattened, plain), settings_overrides=_SETTINGS)
    for problem in list(tree.findall(nodes.problematic)):
        problem.parent.replace(problem, _sphinx_role(problem.astext(), find_label))
    for message in list(tree.findall(nodes.system_message)):
        # What docutils could not or may not run, such as an include, is shown as it was written.
        is_lost = message["level"] > 2 or "disabled" in message.astext()
        sources = list(message.findall(nodes.literal_block)) if is_lost else []
        message.parent.replace(message, sources)
    tree.transform_messages.clear()
    for section in list(tree.findall(nodes.section)):
        if "system-messages" in section["classes"]:
            section.parent.remove(section)
    for image in tree.findall(nodes.image):
        # Either would have the writer open the file.
        image.attributes.pop("loading", None)
        image.attributes.pop("scale", None)
    return _write(tree)


def _flattened(definition: re.Match[str]) -> str:
    """Substitutions within substitutions can make a gigabyte of a few lines."""
    return definition[1] + definition[2][:_LONGEST_SUBSTITUTION].replace("|", "\\|")


def _write(tree: nodes.document) -> str:
    from docutils.writers.html5_polyglot import Writer

    writer = Writer()
    core.publish_from_doctree(tree, writer=writer, settings_overrides=_SETTINGS)
    return "".join(writer.body)  # type: ignore[attr-defined]


def _sphinx_role(source: str, find_label: FindLabel) -> nodes.Node:
    if not (found := _ROLE.fullmatch(source)):
        return nodes.Text(source)
    role, text, target = found[1], found[2].strip(), found[3] or found[2]
    if role in ("doc", "download"):
        return nodes.reference("", text or target, refuri=target)
    if role == "ref" and (place := find_label(target.lower())):
        return nodes.reference("", text if found[3] else place[1], refuri=place[0])
    return nodes.Text(text) if role in ("ref", "term", "abbr") else nodes.literal("", text)
