"""Builds sites through the command line, and reads their pages back."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)
SECRET = "the-words-of-a-private-file"
_RUN = "document.title='ran'"
HOSTILE_SVG = (
    f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{_RUN}">'
    f"<script>{_RUN}</script></svg>"
)
_HTML = f"""<script>{_RUN}</script>
<img src="missing.png" onerror="{_RUN}">
<a href="jav&#9;ascript:{_RUN}" onclick="{_RUN}">tabbed</a>
<a href=" DATA:text/html,<script>{_RUN}</script>">data</a>
<svg onload="{_RUN}"><a xlink:href="javascript:{_RUN}">vector</a></svg>
<iframe srcdoc="<script>{_RUN}</script>"></iframe>
<form action="javascript:{_RUN}"><button formaction="javascript:{_RUN}">go</button></form>
<details open ontoggle="{_RUN}"><summary>more</summary></details>
<style>body {{ display: none }}</style><link rel="stylesheet" href="other.css">
<meta http-equiv="refresh" content="0;url=other.html"><base href="/other/">
<math><mtext><table><mglyph><style><img src=x onerror="{_RUN}"></style></table></mtext></math>
</article></main><p id="adrl-main" class="banner" style="position:fixed">cover</p>"""
_TITLE = f'Hostile </title><img src=x onerror="{_RUN}">'
_INDENTED = _HTML.replace("\n", "\n   ")
HOSTILE = {
    "0101-hostile.md": f"""---
status: accepted
tags: ["'><img src=x onerror={_RUN}>"]
consulted: <script>{_RUN}</script>
---
# {_TITLE}

## Decision

[plain](javascript:{_RUN}) ![drawn](hostile.svg) [opened](hostile.svg) ![out](../../../secret.png)
[file](../../../secret.md) [the next](0102-hostile.rst)

{_HTML}
""",
    "0102-hostile.rst": f"""Hostile text
============

Status: accepted

`link <javascript:{_RUN}>`_

.. raw:: html

   {_INDENTED}

.. include:: OUTSIDE/secret.md

.. csv-table::
   :file: OUTSIDE/secret.md

.. image:: OUTSIDE/secret.png
   :loading: embed
""",
    "0103-hostile.adoc": f"""= Hostile text

Status: accepted

link:javascript:{_RUN}[link] pass:[<script>{_RUN}</script>] image:x"onerror="{_RUN}[]

include::OUTSIDE/secret.md[]

++++
{_HTML}
++++
""",
}


def write_hostile(project):
    outside = project.root.parent
    (outside / "secret.md").write_text(SECRET)
    (outside / "secret.png").write_bytes(PNG + SECRET.encode())
    project.write("docs/decisions/hostile.svg", HOSTILE_SVG)
    for name, text in HOSTILE.items():
        project.write(f"docs/decisions/{name}", text.replace("OUTSIDE", str(outside)))


def record(project, name, body="", status="accepted"):
    text = f"# Choice in {name}\n\nStatus: {status}\n\n## Decision\n\nDo it.\n\n{body}\n"
    return project.write(f"docs/decisions/{name}.md", text)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.file, self.html = file, file.read_text()
        self.tags, self._words = [], []
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._words.append(data)

    def values(self, tag, attribute, css=None):
        found = (a for name, a in self.tags if name == tag and css in (None, a.get("class")))
        return [each[attribute] for each in found if attribute in each]

    def broken_addresses(self):
        addresses = [a[key] for _, a in self.tags for key in ("href", "src") if key in a]
        paths = [url.path for url in map(urlsplit, addresses) if url.path and not url.scheme]
        return [p for p in paths if p[0] == "/" or not (self.file.parent / unquote(p)).is_file()]


class Site:
    def __init__(self, project, *arguments, track=True):
        if track and (project.root / ".git").exists():
            project.git("add", "-A", "--", ":!public")
        self.folder = project.root / "public"
        self.report = project.json("site", "public", *arguments)
        self.warnings = "\n".join(self.report["warnings"])

    def page(self, pattern):
        (file,) = self.folder.glob(pattern)
        return Page(file)

    def pages(self):
        return [Page(file) for file in self.folder.rglob("*.html")]

    def holds(self, text):
        files = (file for file in self.folder.rglob("*") if file.is_file())
        return any(text.encode() in file.read_bytes() for file in files)
