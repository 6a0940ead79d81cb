import pytest

from lifecycle.core.errors import BadInput
from lifecycle.enforce.matching import breaches
from lifecycle.enforce.uses import CodeFile
from lifecycle.enforce.written import Rule, checked
from lifecycle.records.catalog import Catalog

NO_REQUESTS = ("--forbid-dependency", "requests")


@pytest.fixture
def ruled(project):
    project.add("Talk to services through one client", "accepted")
    project.json("rule", "add", 1, *NO_REQUESTS)
    project.commit()
    return project


def test_a_finding_names_the_record_the_code_and_the_rule(ruled):
    ruled.write("app.py", "import os\nimport requests\n")
    run = ruled.run("enforce", "--json")
    (finding,) = run.json["findings"]
    assert run.status == 1
    assert (finding["adr"], finding["file"], finding["line"]) == ("ADR-0001", "app.py", 2)
    assert (finding["severity"], finding["basis"]) == ("error", "rule")
    assert finding["quote"] in (ruled.root / finding["location"]).read_text()
    assert (
        "app.py:2: error: Imports `requests`, which ADR-0001 forbids." in ruled.run("enforce").out
    )


def test_each_mode_looks_at_its_own_change(ruled, findings):
    ruled.write("old.py", "import requests\n")
    ruled.commit()
    ruled.git("branch", "base")
    ruled.write("committed.py", "import requests\n")
    ruled.commit()
    ruled.write("staged.py", "import requests\n")
    ruled.git("add", "staged.py")
    ruled.write("staged.py", "")
    ruled.write("untracked.py", "import requests\n")

    def files(*flags):
        return [each.partition(".")[0] for each in findings(*flags)]

    assert files() == ["untracked"]
    assert files("--staged") == ["staged"]
    assert files("--base", "base") == ["committed", "untracked"]
    assert files("--all") == ["committed", "old", "untracked"]
    assert ruled.run("enforce", "--base", "nowhere", "--json").json["error"]["code"] == "bad_base"
    assert ruled.run("enforce", "--staged", "--all").status == 2


def test_the_first_commit_can_be_checked(project, findings):
    project.add("Be careful", "accepted")
    project.json("rule", "add", 1, *NO_REQUESTS)
    project.write("a.py", "import requests\n")
    project.git("add", "-A")
    assert findings("--staged") == ["a.py:1 forbidden_dependency"]


def test_moved_code_is_not_new(ruled, findings):
    ruled.write("a.py", "import requests\n")
    ruled.write("b.py", "import requests\n\nrequests.get(1)\nrequests.post(2)\n")
    ruled.write("requirements.txt", "requests==1\n")
    ruled.commit()
    ruled.git("mv", "a.py", "renamed.py")
    ruled.write("b.py", "import requests\n\nrequests.get(1)\n")
    ruled.write("split.py", "import requests\n\ndef f():\n    requests.post(2)\n")
    ruled.write("requirements.txt", "")
    ruled.write("pyproject.toml", '[project]\ndependencies = ["Requests==2"]\n')
    assert findings() == []
    ruled.write("split.py", "import requests\n\nrequests.post(2)\nrequests.put(3)\n")
    assert findings() == ["split.py:1 forbidden_dependency"]


def test_code_moved_into_a_layer_is_new_there(project, findings):
    project.add("Keep layers apart", "accepted")
    project.json(
        "rule", "add", 1, "--forbid-import", "shop.db", "--in", "shop/web/**", "!*_test.py"
    )
    project.write("shop/jobs/a.py", "from shop import db\n")
    project.commit()
    (project.root / "shop/jobs").rename(project.root / "shop/web")
    project.write("shop/web/a_test.py", "import shop.db\n")
    assert findings() == ["shop/web/a.py:1 forbidden_import"]


@pytest.mark.parametrize(
    ("target", "path", "breaking", "harmless"),
    [
        ("shop.db", "src/shop/web/a.py", "from ..db.orders import x", "from .db_names import x"),
        ("src/shop/db", "src/shop/web/a.py", "import shop.db", "import other.shop.db"),
        ("os.path", "a.py", "from os import path", "from os import pathconf"),
        ("PyYAML", "a.py", "import yaml", "import yamllint"),
        ("src/shop/db/**", "src/shop/web/a.ts", 'import "../db/x.js"', 'import "./db"'),
        ("@/shop/db", "src/a.ts", 'import "./shop/db"', 'import "@/shop/dbx"'),
        ("@mui/*", "a.ts", 'import "@mui/icons"', 'import "mui"'),
        ("fs", "a.js", 'require("node:fs/promises")', 'require("./fs")'),
        ("internal/db", "a.go", 'import "x.io/me/internal/db"', 'import "y.io/b/internal/db"'),
        ("log", "a.go", 'import "log"', 'import "x.io/b/logs"'),
        ("crate::db", "src/web/a.rs", "use super::super::db::X;", "use super::db::X;"),
        ("java.util.Date", "A.java", "class A { java.util.Date d; }", "import java.util.DateX;"),
        ("aws_instance", "a.tf", 'resource "aws_instance" "a" {}', '# resource "aws_instance" "a"'),
    ],
)
def test_an_import_rule_covers_a_module_however_it_is_reached(
    project, target, path, breaking, harmless
):
    project.write("src/shop/db/x", "")
    project.write("go.mod", "module x.io/me\n")
    rule = checked(Rule("import", target))
    assert breaches(rule, CodeFile(project.root, path, breaking + "\n"))
    assert not breaches(rule, CodeFile(project.root, path, harmless + "\n"))


@pytest.mark.parametrize(
    ("target", "path", "text"),
    [
        ("redis", "Dockerfile", "FROM bitnami/redis:7"),
        ("redis", "compose.yml", "services:\n  a:\n    image: redis"),
        ("redis", "Chart.yaml", "dependencies:\n- name: redis"),
        ("mysql", "a.tf", 'resource "mysql_user" "a" {}'),
        ("logrus", "a.go", 'package a\nimport "github.com/sirupsen/logrus/hooks"'),
        ("org.hibernate:*", "build.gradle", "api 'org.hibernate:hibernate-core:5'"),
        ("@mui/*", "a.ts", 'import "@mui/material/Button"'),
        ("kafka", "A.java", "package org.apache.james;\nimport org.apache.kafka.common.Node;"),
    ],
)
def test_a_dependency_goes_by_its_short_name_too(tmp_path, target, path, text):
    assert breaches(Rule("dependency", target), CodeFile(tmp_path, path, text))
    assert not breaches(Rule("dependency", f"{target[:3]}x"), CodeFile(tmp_path, path, text))


@pytest.mark.parametrize(
    ("language", "pattern", "suffix", "code"),
    [
        ("python", "os.system($$$)", "py", "from os import system as sh\nsh(1)\n'os.system(2)'"),
        ("python", "os.system($$$)", "py", "import os as o\no.system(1)\nx.system(2)"),
        ("ts", "React.FC<$P>", "tsx", "// React.FC<A>\nconst a: React.FC<A> = () => <p/>"),
        ("js", "export default $A", "ts", "export const a = 1\nexport default a"),
        ("js", "class $A extends React.Component { $$$ }", "jsx",
         "\nclass A extends React.Component {}"),
        ("go", "fmt.Println($$$)", "go", 'package a; import f "fmt"\nfunc m() { f.Println(1) }'),
        ("go", "panic($A)", "go", "package a\nfunc m() { panic(1) } // panic(2)"),
        ("java", "System.out.println($A)", "java",
         "class A {\nvoid m() { System.out.println(1); } }"),
        ("java", "@Autowired", "java", "class A {\n@Autowired B b; }"),
        ("kotlin", "GlobalScope.launch { $$$ }", "kt", "fun m() {\nGlobalScope.launch { a() } }"),
        ("C#", "DateTime.Now", "cs", "class A {\nobject a = DateTime.Now; }"),
        ("rust", "$A.unwrap()", "rs", "fn m() {\nlet a = b.unwrap(); }"),
        ("ruby", "eval($A)", "rb", "# eval(a)\neval(a)"),
        ("php", "mysql_query($$$)", "php", "<?php\n$a = mysql_query($b);"),
        ("c", "strcpy($A, $B)", "c", "void m() {\nstrcpy(a, b); }"),
        ("haskell", "unsafePerformIO $A", "hs", "module A where\na = unsafePerformIO b"),
        ("haskell", "undefined", "hs", "z = 1\na = undefined"),
        ("C#", "HttpClient", "cs", 'class A {\nHttpClient c;\nstring s = "HttpClient"; }'),
        ("C#", "class $A : B { $$$ }", "cs", "class C {}\n[X] public class A : B { int a, b; }"),
        ("C#", "throw new E($$$)", "cs", "class A { void m() {\nthrow new E(1); } }"),
        ("C#", "catch (E) { $$$ }", "cs", "class A { void m() { try {}\ncatch (E) {a(); b();} } }"),
        ("terraform", "acl = $A", "tf", 'resource "a" "b" {\n acl = 1\n}'),
    ],
)  # fmt: skip
def test_a_pattern_matches_code_under_any_alias(tmp_path, language, pattern, suffix, code):
    rule = checked(Rule("pattern", pattern, (), language))
    assert [use.line for use in breaches(rule, CodeFile(tmp_path, f"a.{suffix}", code))] == [2]


@pytest.mark.parametrize(
    "rule",
    [
        Rule("pattern", "eval(", (), "python"),
        Rule("pattern", "a()\nb()", (), "python"),
        Rule("pattern", "$A", (), "python"),
        Rule("pattern", "eval(...)", (), "python"),
        Rule("pattern", "lock ($A) { $$$ }", (), "C#"),
        Rule("pattern", "eval($A)", (), "cobol"),
        Rule("pattern", "eval($A)"),
        Rule("import", "a", (), "python"),
        Rule("import", " "),
        Rule("dependency", "requests>=2"),
        Rule("dependency", "a", ("../x",)),
        Rule("dependency", "a", ("src/{a",)),
        Rule("command", "a"),
    ],
)
def test_a_bad_rule_is_refused(rule):
    with pytest.raises(BadInput) as refused:
        checked(rule)
    assert refused.value.code == "bad_rule"


def test_a_waiver_needs_the_record_a_reason_and_a_comment(ruled):
    lines = [
        "import requests  # adrl: allow ADR-0001 the SDK hands us its session",
        "# adrl: allow 1: until June",
        "import requests.a",
        "import requests.b",
        "import requests.c  # adrl: allow ADR-0001",
        "import requests.d  # adrl: allow ADR-0002 another record",
        "import requests.e; s = '# adrl: allow ADR-0001 a string'",
    ]
    ruled.write("a.py", "\n".join(lines))
    ruled.write("requirements.txt", "requests  # adrl: allow ADR-0001 for the SDK\n")
    ruled.write(
        "package.json",
        '{"//": "adrl: allow 1 requests is ours",\n"dependencies": {"requests": "1"}}',
    )
    result = ruled.run("enforce", "--json").json
    assert [each["line"] for each in result["findings"]] == [4, 5, 6, 7]
    assert "gives no reason" in result["findings"][1]["message"]
    assert [each["reason"] for each in result["waivers"]] == [
        "the SDK hands us its session",
        "until June",
        "requests is ours",
        "for the SDK",
    ]


def test_taking_a_waiver_away_brings_the_error_back(ruled, findings):
    from lifecycle.enforce.run import all_waivers

    ruled.write("a.py", "import requests  # adrl: allow ADR-0001 for now\n")
    ruled.commit()
    with Catalog(ruled.service.workspace) as catalog:
        assert [waiver["file"] for waiver in all_waivers(catalog)] == ["a.py"]
    ruled.write("a.py", "import requests\n")
    assert findings() == ["a.py:1 forbidden_dependency"]


def test_what_cannot_be_read_is_named(ruled, findings):
    ruled.write("broken.py", "def f(:\n    x = [\nimport requests\n")
    ruled.write("package.json", '{"dependencies": ')
    ruled.write("huge.py", "x = 1\n" * 200_000)
    ruled.write("wide.py", "import requests\r\n".encode("utf-16"))
    assert findings() == [
        "broken.py:1 unparsable",
        "broken.py:3 forbidden_dependency",
        "huge.py:1 unread",
        "package.json:1 unparsable",
        "wide.py:1 forbidden_dependency",
    ]
    assert (
        "Not fully checked (2 unparsable, 1 huge): broken.py, huge.py" in ruled.run("enforce").out
    )
    assert "huge.py is over 1 MB" in ruled.run("enforce", "--skipped").out


def test_rules_live_and_retire_with_their_record(project, findings):
    project.add("Be careful")
    assert "do not apply yet" in project.run("rule", "add", 1, *NO_REQUESTS).err
    project.write("a.py", "import requests\n")
    assert not findings()
    project.json("reject", 1, "--reason", "no")
    assert findings()
    project.json("undo", 1, "--reason", "yes")
    project.json("accept", 1)
    assert findings()
    project.json("deprecate", 1, "--reason", "over")
    assert not findings()
    assert [rule["in_force"] for rule in project.json("rule", "list")] == [False]
    assert project.run("rule", "add", 1, "--forbid-import", "a").status == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("0001-a.md", "# 1. A\r\n\r\n## Status\r\n\r\nAccepted\r\n\r\n## Decision\r\n\r\nB.\r\n"),
        ("0001-a.rst", "1. A\n====\n\nStatus\n------\n\nAccepted\n\nDecision\n--------\n\nB.\n"),
        ("0001-a.adoc", "= 1. A\n\n== Status\n\nAccepted\n\n== Decision\n\nB.\n"),
    ],
)
def test_a_rule_is_written_into_any_markup_and_read_back(project, name, text):
    file = project.write(f"docs/adr/{name}", text)
    pattern = "sql(`a  ${$B}`,\n  1)"
    flags = ("--forbid-pattern", pattern, "--language", "js", "--in", "src/{a,b}/**")
    assert project.json("rule", "add", 1, *flags, *NO_REQUESTS)["changed"]
    assert not project.json("rule", "add", 1, *flags)["changed"]
    project.json("edit", 1, "--tag", "t")
    assert [(each["target"], each["paths"]) for each in project.json("rule", "list", 1)] == [
        ("requests", ["src/{a,b}/**"]),
        (pattern, ["src/{a,b}/**"]),
    ]
    assert project.json("show", 1)["decision"] == "B."
    assert project.json("rule", "remove", 1, *flags[:4], *NO_REQUESTS)["changed"]
    assert "no such rule" in project.run("rule", "remove", 1, *NO_REQUESTS).err
    assert file.read_bytes().startswith(text.encode())
    assert project.json("rule", "list") == []


def test_only_those_who_may_accept_change_what_binds(ruled):
    ruled.write(".adrl.toml", '[permissions]\naccept = ["ada"]\n')
    assert ruled.run("rule", "remove", 1, *NO_REQUESTS, "--actor", "bob").status == 3
    before = ruled.snapshot()
    assert ruled.json("rule", "remove", 1, *NO_REQUESTS, "--actor", "ada", "--dry-run")["changed"]
    assert ruled.snapshot() == before


BY_HAND = """# 1. A

Status: accepted

## Decision

- Forbid import: `pickle`
  in src/**
- Forbid cycles: they hurt.
- Forbid python pattern: `eval(`
- Forbid imprt: `a`

```
- Forbid import: `os`
```
"""


def test_rules_may_be_written_by_hand(project, findings):
    project.write("docs/adr/0001-a.md", BY_HAND)
    project.write("src/a.py", "import os\nimport pickle\n")
    assert findings() == [*["docs/adr/0001-a.md:1 bad_rule"] * 2, "src/a.py:2 forbidden_import"]


def test_a_components_rules_stay_in_it(project, findings):
    project.write("docs/adr/0001-a.md", "# 1. A\n\nStatus: accepted\n")
    project.write("web/docs/adr/0001-b.md", "# 1. B\n\nStatus: accepted\n\n- Forbid import: `a`\n")
    project.write("web/x.py", "import a\nimport a.b  # adrl: allow ADR-0001 its own id\n")
    project.write("api/x.py", "import a\n")
    assert findings() == ["web/x.py:1 forbidden_import"]
    hits = project.json("rule", "add", "web:1", "--forbid-text", "^import a$")["hits"]
    assert [hit["file"] for hit in hits] == ["web/x.py"]


def test_the_only_records_govern_the_whole_project_from_under_src(project, findings):
    project.write("src/adr/0001-a.md", "# 1. A\n\nStatus: accepted\n\n- Forbid dependency: `a`\n")
    project.write("requirements.txt", "a\n")
    assert findings() == ["requirements.txt:1 forbidden_dependency"]
