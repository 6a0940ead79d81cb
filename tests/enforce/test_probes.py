"""Eleven probes of one rule, in each language: five to flag and six to pass."""

from typing import NamedTuple

import pytest

from lifecycle.enforce.rules import add_rules
from lifecycle.enforce.run import enforce
from lifecycle.enforce.written import Rule
from lifecycle.records.catalog import Catalog


class Language(NamedTuple):
    suffix: str
    package: str
    #: `%s` takes the rest.
    file: str
    plain: str
    aliased: str
    second: str
    #: A literal dynamic import, or a full name used with no import.
    indirect: str
    manifest: str
    entry: str
    comment: str
    string: str
    variable: str
    similar: str


LANGUAGES = [
    Language(
        "py", "requests", "%s", "import requests", "import requests as r", "import os, requests",
        'import importlib\nimportlib.import_module("requests")', "requirements.txt", "requests>=2",
        "# import requests", '"""\nimport requests\n"""', "requests = []\nrequests.append(1)",
        "import requests_mock\nfrom . import requests\nfrom .requests import x",
    ),
    Language(
        "ts", "axios", "%s", 'import axios from "axios"', 'import * as h from "axios/lib/x"',
        'import "a"; const h = require("axios")', 'await import("axios")', "package.json",
        '{"dependencies": {"h": "npm:axios@1"}}', '// import "axios"', 'let s = `\nimport "axios"`',
        "const axios = {}; axios.get()",
        'import "axios-retry"; import "./axios"; import "@a/axios"',
    ),
    Language(
        "go", "github.com/sirupsen/logrus", "package a\n%s", 'import "github.com/sirupsen/logrus"',
        'import l "github.com/sirupsen/logrus"',
        'import ("os"; "github.com/sirupsen/logrus/hooks")',
        'import _ "github.com/sirupsen/logrus"', "go.mod",
        "require github.com/sirupsen/logrus v1.9",
        '// import "github.com/sirupsen/logrus"', 'var s = `\nimport "github.com/sirupsen/logrus"`',
        "var logrus = 1", 'import "github.com/sirupsen/logrus-extra"',
    ),
    Language(
        "java", "com.google.code.gson:gson", "package a.b;\n%s", "import com.google.gson.Gson;",
        "import static com.google.gson.JsonParser.*;", "import a.B; import com.google.gson.*;",
        'class A { void m() { Class.forName("com.google.gson.Gson"); } }', "pom.xml",
        "<p><dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId>"
        "</dependency></p>", "// import com.google.gson.Gson;",
        'class A { String s = "com.google.gson.Gson"; }', "class A { int gson = 1; }",
        "import com.google.gsonx.A; import a.b.gson.C;",
    ),
    Language(
        "kt", "okhttp", "%s", "import okhttp3.Call", "import okhttp3.Call as C",
        "import a.B\nimport okhttp3.*", "val c = okhttp3.OkHttpClient()", "build.gradle.kts",
        'implementation("com.squareup.okhttp3:okhttp:4")', "/* import okhttp3.Call */",
        'val s = "import okhttp3.Call"', "val okhttp3 = 1", "import okio.Buffer",
    ),
    Language(
        "cs", "Newtonsoft.Json", "%s", "using Newtonsoft.Json;", "using J = Newtonsoft.Json.Linq;",
        "using A; using static Newtonsoft.Json.JsonConvert;",
        "class A { void M() { Newtonsoft.Json.JsonConvert.Go(); } }", "A.csproj",
        '<P><PackageReference Include="newtonsoft.json" /></P>', "// using Newtonsoft.Json;",
        'class A { string s = @"\nusing Newtonsoft.Json;"; }', "class A { int Newtonsoft = 1; }",
        "using Newtonsoft.JsonLike;",
    ),
    Language(
        "rs", "async-std", "%s", "use async_std::task;", "use async_std as a;",
        "use {std::io, async_std::fs};", "fn m() { async_std::task::go(); }", "Cargo.toml",
        '[dependencies]\na = { package = "async-std" }', "// use async_std::task;",
        'const S: &str = r"use async_std::task;";', "fn m() { let async_std = 1; }",
        "use async_std_extra::a; use crate::async_std::b;",
    ),
    Language(
        "rb", "httparty", "%s", "require 'httparty'", 'require("httparty/parser")',
        "require 'a'; require 'httparty'", "autoload :H, 'httparty'", "Gemfile", "gem 'httparty'",
        "=begin\nrequire 'httparty'\n=end", "s = <<~T\n  require 'httparty'\nT", "httparty = 1",
        "require 'httparty_sober'\nrequire_relative 'httparty'",
    ),
    Language(
        "php", "guzzlehttp/guzzle", "<?php\n%s", "use GuzzleHttp\\Client;",
        "use GuzzleHttp\\Client as C;", "use A\\B, GuzzleHttp\\Pool;",
        "new \\GuzzleHttp\\Client();",
        "composer.json", '{"require": {"guzzlehttp/guzzle": "7"}}', "# use GuzzleHttp\\Client;",
        "$s = 'use GuzzleHttp\\Client;';", "$GuzzleHttp = 1;", "use App\\GuzzleHttp\\Client;",
    ),
    Language(
        "cpp", "boost", "%s", "#include <boost/asio.hpp>", '#  include "boost/any.hpp"',
        "#include <map>\n#include <boost/any.hpp>", "#if A\n#include <boost/any.hpp>\n#endif",
        "CMakeLists.txt", "find_package(Boost)", "// #include <boost/any.hpp>",
        'auto s = R"(\n#include <boost/any.hpp>\n)";', "int boost = 1;", "#include <booster/a.h>",
    ),
    Language(
        "hs", "lens", "module A where\n%s", "import Control.Lens",
        "import qualified Control.Lens as L",
        "import Data.List\nimport Control.Lens.TH (a)", 'import "lens" Control.Lens', "a.cabal",
        "library\n  build-depends: base, lens", "{-\nimport Control.Lens\n-}",
        's = "import Control.Lens"', "lens = 1", "import Control.Lenses",
    ),
]  # fmt: skip


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.suffix)
def test_all_eleven_probes_are_right(project, language):
    def write(name, code):
        project.write(f"src/{name}.{language.suffix}", language.file % code + "\n")

    add_rules(
        project.service.workspace,
        project.add("Be careful", "accepted"),
        [Rule("dependency", language.package)],
    )
    write("old", language.plain)
    write("clean", "")
    project.commit()
    for probe in (
        "plain",
        "aliased",
        "second",
        "indirect",
        "comment",
        "string",
        "variable",
        "similar",
    ):
        write(probe, getattr(language, probe))
    project.write(f"src/{language.manifest}", language.entry)
    write("old", f"\n\n{language.plain}\n{language.comment}")
    write("clean", language.variable)

    with Catalog(project.service.workspace) as catalog:
        result = enforce(catalog, decisions=False)
    flagged = {f"{probe}.{language.suffix}" for probe in ("plain", "aliased", "second", "indirect")}
    assert {each["file"][4:] for each in result.errors} == {*flagged, language.manifest}
    assert result.findings == result.errors

    project.commit()
    write("plain", "")
    with Catalog(project.service.workspace) as catalog:
        assert enforce(catalog, decisions=False).findings == []
