import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.site.articles import render_markdown, render_mdx, render_rst
from lifecycle.site.asciidoc import render_asciidoc
from lifecycle.site.finishing import finished, sanitised
from tests.site.sites import Site


class AsWritten:
    link = image = diagram = staticmethod(str)


def shown(html):
    return finished(sanitised(html), AsWritten()).html


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| a |\n| --: |\n| 1 |", '<td align="right">1</td>'),
        ("~~gone~~ in ~5 to 9~ ms", "<s>gone</s> in ~5 to 9~ ms"),
        ("> [!WARNING]\n> Hot", '<div class="admonition warning">'),
        ('!!! tip "Try"\n    This', '<p class="admonition-title">Try</p>'),
        (":::danger[Stop]\nNow\n:::", '<div class="admonition warning"><p class="admonition-t'),
        ("- [x] done\n- [ ] not", "☑ done"),
        ("See https://example.com/a.", '<a href="https://example.com/a">'),
        ("A[^1]\n\n[^1]: Note", 'href="#fn1">[1]</a>'),
        ("**Status:** a\n**Date**: b", "a<br>\n<strong>Date"),
        ("A List<String> for <your-name>", "List&lt;String&gt; for &lt;your-name&gt;"),
        ("A <textarea> tag\n\n## After", '<h2 id="after">After</h2>'),
        ("```python\nif a < 1: pass\n```", '<span class="code-keyword">if</span> a &lt; '),
        ("```nonesuch\n<b>\n```", "<code>&lt;b&gt;\n</code>"),
        ("# A b!\n### C\n# A b!", '<h3 id="c">C</h3>\n<h2 id="a-b-1">'),
        ("![dot](data:image/png;base64,AAAA)", 'src="data:image/png;base64,AAAA"'),
    ],
)
def test_markdown_is_shown_as_its_authors_expect(text, expected):
    assert expected in shown(render_markdown(text))


def test_mdx_loses_its_imports_but_not_those_in_code():
    html = render_mdx("import A from 'a'\n\n{/* note */}\n\nText\n\n```\nimport B from 'b'\n```")
    assert html == "<p>Text</p>\n<pre><code>import B from 'b'\n</code></pre>\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".. warning:: Hot", '<div class="admonition warning">'),
        (".. seealso:: That", '<div class="admonition">'),
        (".. code-block:: python\n   :linenos:\n\n   pass", '"code-keyword">pass</span>'),
        (
            ":ref:`Known` and :ref:`this <known>`",
            'other.rst">Other</a> and <a href="other.rst">this',
        ),
        (":ref:`elsewhere` :doc:`guide`", 'elsewhere <a href="guide">guide</a>'),
        (".. |db| replace:: *SQL*\n\nUse |db|", "Use <em>SQL</em>"),
        (":py:class:`Order`", '<span class="literal">Order</span>'),
        (".. mermaid::\n\n   a --> b", '<figure class="diagram">'),
        (".. include:: other.rst", ".. include:: other.rst"),
        ("An *open mark and missing_", "<p>An *open mark and missing_</p>"),
        ("== ==\na  b\n== ==", "<td><p>a</p></td>"),
    ],
)
def test_restructured_text_keeps_what_docutils_alone_cannot_render(text, expected):
    html = shown(render_rst(text, {"known": ("other.rst", "Other")}.get))
    assert expected in html
    assert "System Message" not in html


def test_substitutions_cannot_multiply():
    rst = "".join(f".. |a{n}| replace:: {f'|a{n + 1}| ' * 9}\n" for n in range(9))
    assert render_rst(f"{rst}\n|a0|", {}.get) == f"<p>{' '.join(['|a1|'] * 9)}</p>\n"
    adoc = "".join(f":a{n + 1}: {f'{{a{n}}}' * 9}\n" for n in range(30))
    assert len(render_asciidoc(f"{adoc}\n{'{a30}' * 5000}")) < 150_000


def cell(text, tag="td", across=1, down=1):
    return f'<{tag} colspan="{across}" rowspan="{down}"><p>{text}</p></{tag}>'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("== One\n\nTwo\n---", "<h2>One</h2>\n<h2>Two</h2>"),
        ("*a _b_* `c<` x**y**z", "<strong>a <em>b</em></strong> <code>c&lt;</code> x<strong>y"),
        ("snake_case_name, 2 * 3 * 4, \\*a*", "<p>snake_case_name, 2 * 3 * 4, *a*</p>"),
        (
            "`+*a*+` +_b_+ x^2^ [.line-through]#c#",
            "<code>*a*</code> _b_ x<sup>2</sup> <del>c</del>",
        ),
        ("a +\nb &copy;", "a<br>\nb &copy;"),
        ("* a\n** b\n\n* [x] c", "<ul><li>a<ul><li>b</li></ul></li><li>☑ c</li></ul>"),
        ("[start=3]\n. a\n+\nmore\n. b", '<ol start="3"><li>a<p>more</p></li><li>b</li></ol>'),
        ("* a\n+\n----\nx\n----\n* b", "x</code></pre></li><li>b</li>"),
        ("Term:: Meaning", "<dl><dt>Term</dt><dd>Meaning</dd></dl>"),
        ("[source,sql]\n----\n-- a\n----", '<code class="language-sql">-- a</code>'),
        ("```go\nx\n```", '<code class="language-go">x</code>'),
        (" a *b*", "> a *b*</code>"),
        ("NOTE: Mind", 'admonition-title">Note</p><p>Mind</p>'),
        ("[TIP]\n====\n* a\n====", "Tip</p><ul><li>a</li></ul></div>"),
        ("[quote, Ada]\n____\nSo\n____", "<blockquote><p>So</p><p>— Ada</p></blockquote>"),
        ("> So\n> on", "<blockquote><p>So\non</p></blockquote>"),
        ("// a\n////\nb\n////\n\n'''", "<hr>"),
        (":db: Postgres\n\n{db} {other}", "<p>Postgres {other}</p>"),
        (
            ":imagesdir: img\n\n.Flow\nimage::a.png[Plan,20]",
            'Flow</p><p><img src="img/a.png" alt="Plan">',
        ),
        ("https://a.example/x[A^] (https://b.example).", 'x">A</a> (<a href="https://b.example">'),
        ("xref:b.adoc#c[B] <<_my_part,P>>", '<a href="b.adoc#c">B</a> <a href="#my-part">P</a>'),
        ("[[top]]\nA [[mid]]", '<span id="top"></span><p>A <span id="mid"></span></p>'),
        ("kbd:[F1] footnote:[Aside] mailto:a@b.example[]", "F1</kbd>  <small>(Aside)</small> <a"),
        ("|===\n|A |B\n\n|1\n|2\n|===", f"{cell('B', 'th')}</tr><tr>{cell(1)}{cell(2)}</tr>"),
        (
            '[cols="2*"]\n|===\n.2+|a\n|b\n|c\n2+|d\n|===',
            f"<tr>{cell('c')}</tr><tr>{cell('d', across=2)}",
        ),
        ("[cols=1]\n|===\n|a |b\n|===", f"<tr>{cell('a')}</tr><tr>{cell('b')}</tr>"),
        (",===\na,b\n,===", f"<tr>{cell('a')}{cell('b')}</tr>"),
        ("include::other.adoc[]", ">include::other.adoc[]</code>"),
    ],
)
def test_asciidoc_is_rendered(text, expected):
    assert expected in render_asciidoc(text)


PIECES = [*"*_`+[]|=.-:<> \n\n\na", "====\n", "|===\n", "* ", "a:: ", "\n+\n", "image::", "link:"]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_asciidoc_comes_to_an_end_and_keeps_the_text_before_it(text):
    assert "before" in shown(render_asciidoc(f"before\n\n{text}"))


def test_a_record_that_takes_too_long_is_shown_plain(project, monkeypatch):
    monkeypatch.setattr("lifecycle.site.articles._SECONDS", 0.2)
    monkeypatch.setattr("lifecycle.site.articles._SECONDS_PER_CHARACTER", 0)
    unclosed = ("*open " * 20 + "\n") * 2000
    project.write("docs/decisions/0001-slow.rst", f"Slow\n====\n\nStatus: accepted\n\n{unclosed}")
    site = Site(project)
    assert "0001-slow.rst: It is shown as plain text: its markup takes too long" in site.warnings
    assert "*open *open" in site.page("records/0001*").text
