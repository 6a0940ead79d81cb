import pytest

from detectors.words import stem
from lifecycle.codebase.imports import imports_in
from lifecycle.codebase.packages import provides

SOURCES = {
    "a.py": (
        'import os, a.b as c\nfrom ..d import (\n  e)\n"import no"  # import no\nfrom f import *\n'
        'from importlib import import_module as load\nload("g")\n__import__("h")\nother("no")',
        "a.b@1 os@1 ..d@3 f@5 importlib@6 g@7 h@8",
    ),
    "a.ts": (
        'import a, {b} from "a"\nimport "c"\nexport * from "d"\nimport e = require("e")\n'
        'await import(`f`); require(`${no}`)\n// require("no")\nexport const g = "no"\n'
        'require("h").go("no")',
        "a@1 a@1 c@2 d@3 e@4 f@5 h@8",
    ),
    "a.jsx": ('const r = createRequire(u)\nr("a")\nconst x = <p>import "no"</p>', "a@2"),
    "a.vue": ('<p>import "no"</p>\n<script lang="ts">\nimport a from "a"\n</script>', "a@3"),
    "a.go": ('package a\nimport (\n  x "a.io/b"\n  // "no"\n  "fmt"\n)', "a.io/b@3 fmt@5"),
    "A.java": (
        "package p.q;\nimport a.b.Cd;\nimport static d.E.*;\nclass A { f.g.Hi x = no.field;\n"
        'void m() { Class.forName("i.J"); k.l.Mn.go(); } }',
        "a.b.Cd@2 d.E@3 f.g.Hi@4 i.J@5 k.l.Mn@5",
    ),
    "a.kt": ("import a.b.Cd as D\n// import no\nval x = e.f.Gh()", "a.b.Cd@1 e.f.Gh@3"),
    "a.scala": ("import a.{B, C => D}\nimport e._", "a.B@1 a.C@1 e@2"),
    "A.cs": (
        "global using A.B;\nusing J = C.D;\nnamespace Own.Space { class X {\n"
        "void M() { using var no = F(); E.F.G.H(); } } }",
        "A.B@1 C.D@2 E.F.G.H@4",
    ),
    "a.rs": (
        "use a::{self, b::C as D,\n  e::*};\nextern crate f;\nmod own;\n"
        'fn m() { g::h(); own::x(); let no = "i::j"; println!("{}", k::l()); }',
        "a@1 a::b::C@1 a::e@2 f@3 g::h@5 k@5",
    ),
    "a.rb": (
        "require 'a/b'\nrequire_relative 'c'\n# require 'no'\nputs \"require 'no'\"",
        "a/b@1 ./c@2",
    ),
    "a.php": (
        "<?php namespace Own;\nuse A\\{B, C as D};\nnew \\E\\F(); // use No;\nrequire 'g.php';",
        "A\\B@2 A\\C@2 E\\F@3 g.php@4",
    ),
    "a.cpp": (
        '// é\n#include <a/b.h>\n/*\n#include <no>\n*/\n#  include "c.h" // x',
        "a/b.h@2 c.h@6",
    ),
    "a.c": ("#include <a.h>", "a.h@1"),
    "A.hs": ("module A where\nimport qualified Data.Map as M\n-- import No\n", "Data.Map@2"),
    "a.swift": ("import Vapor\n// import No", "Vapor@1"),
    "a.dart": ("import 'package:dio/dio.dart';", "dio/dio.dart@1"),
    "a.ex": ("defmodule A do\n  use Ecto.Schema\nend", "Ecto.Schema@2"),
    "a.txt": ("import no", ""),
}


@pytest.mark.parametrize("path", SOURCES)
def test_imports_come_from_syntax(path):
    text, expected = SOURCES[path]
    assert " ".join(f"{i.module}@{i.line}" for i in imports_in(path, text)) == expected


@pytest.mark.parametrize(
    ("package", "ecosystem", "module", "other"),
    [
        ("PyYAML", "pypi", "yaml.nodes", "yamllint"),
        ("python-dateutil", "pypi", "dateutil", "date"),
        ("requests", "pypi", "requests.auth", "requests_mock"),
        ("lodash", "npm", "lodash/fp", "lodash.get"),
        ("a.io/b/v2", "go", "a.io/b/v3/c", "a.io/bc"),
        ("com.google.guava:guava", "maven", "com.google.common.base.X", "com.google.gson.Gson"),
        ("org.apache.kafka:kafka-clients", "maven", "org.apache.kafka.X", "org.apache.avro.X"),
        ("hibernate-core", "maven", "org.hibernate.Session", "com.acme.app.hibernate.X"),
        ("Dapper", "nuget", "Dapper.Contrib", "DapperLike"),
        ("serde-json", "cargo", "serde_json::Value", "serde"),
        ("activerecord", "gem", "active_record/base", "active"),
        ("symfony/http-client", "composer", "Symfony\\Component\\HttpClient\\X", "Symfony\\Yaml"),
        ("libcurl", "native", "curl/curl.h", "curly.h"),
        ("aeson", "hackage", "Data.Aeson.Types", "Own.Aeson"),
    ],
)
def test_a_package_provides_its_own_modules_only(package, ecosystem, module, other):
    assert provides(package, ecosystem, module)
    assert not provides(package, ecosystem, other)


@pytest.mark.parametrize(
    "forms",
    [
        "cache caches cached caching",
        "query queries queried querying",
        "migrate migrations migrating",
        "log logs logging",
        "class classes",
        "api apis",
    ],
)
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1
