import pytest

from lifecycle.codebase.manifests import dependencies_in, is_manifest
from lifecycle.core.errors import BadInput

# Each manifest, and its dependencies as `name@line`, with `/dev` or `/indirect` where they are.
MANIFESTS = {
    "requirements/base.in": (
        "# flask\nrequests[socks]>=2 ; python_version>'3'  # why\n-r other.in\n./local\n"
        "-e git+https://x.example/a/b.git#egg=Thing\nsix\ngit+https://x.example/a/tool.git@v1\n",
        "requests@2 Thing@5 six@6 tool@7",
    ),
    "requirements-dev.txt": (
        "idna==3 \\\n    --hash=sha256:a\n    # via pytest\npytest==8\n    # via -r dev.in\n",
        "idna@1/indirect pytest@4/dev",
    ),
    "pyproject.toml": (
        '[project]\nkeywords = ["httpx"]\ndependencies = [\n  # "flask",\n  "httpx",\n]\n'
        '[project.optional-dependencies]\ntest = ["pytest>=8"]\n[tool.poetry.dependencies]\n'
        'python = "^3"\nrich-click = "1"\nrich = {version = "1"}\n'
        '[tool.poetry.group.lint.dependencies]\nruff = "*"\n'
        '[dependency-groups]\na = ["mypy", {x = 1}]',
        "httpx@5 pytest@8/dev rich-click@11 rich@12 ruff@14/dev mypy@16/dev",
    ),
    "Pipfile": ('[packages]\nflask = "*"\n[dev-packages]\ntox = "*"', "flask@2 tox@4/dev"),
    "setup.py": (
        'BASE = ["six"]\nsetup(name="flask", install_requires=BASE + [\n"attrs"],\n'
        'extras_require={"test": ["pytest"]})',
        "six@1 attrs@3 pytest@4/dev",
    ),
    "setup.cfg": (
        "[metadata]\nname = x\n[options]\ninstall_requires =\n  six>=1\n  # no\nzip_safe = no\n"
        "[options.extras_require]\ndev = tox",
        "six@5 tox@9/dev",
    ),
    "environment.yml": ("dependencies:\n- numpy=1\n- pip:\n  - rich", "numpy@2 rich@4"),
    "web/package.json": (
        '{"scripts": {"jest": "jest"},\n"dependencies": {\n"a": "npm:left-pad@1",\n"@x/y": "1"},\n'
        '"devDependencies": {\n"jest": "2"}}',
        "left-pad@3 @x/y@4 jest@6/dev",
    ),
    "deno.jsonc": ('{// c\n"imports": {"z": "npm:zod@3", "l": "./l.ts",}}', "zod@2"),
    "composer.json": (
        '{"require": {"php": "8",\n"a/b": "1"},\n"require-dev": {"c/d": "1"}}',
        "a/b@2 c/d@3/dev",
    ),
    "Gemfile": (
        "gem 'rails', '7'\n# gem 'no'\ngroup :test do\n  gem \"rspec\"\nend\ngem 'pg'\n"
        "gem 'pry', group: :development",
        "rails@1 rspec@4/dev pg@6 pry@7/dev",
    ),
    "x.gemspec": ("s.add_dependency 'a'\ns.add_development_dependency('b')", "a@1 b@2/dev"),
    "mix.exs": ('[{:plug, "~> 1"},\n{:credo, "~> 1", only: :dev}, {:ok, x}]', "plug@1 credo@2/dev"),
    "pom.xml": (
        "<project><!-- <dependency><artifactId>no</artifactId></dependency> -->\n<dependency>"
        "<groupId>g</groupId>\n<artifactId>a</artifactId><exclusions><exclusion><groupId>x</groupId>"
        "<artifactId>x</artifactId></exclusion></exclusions></dependency>\n<dependency><groupId>j"
        "</groupId><artifactId>j</artifactId><scope>test</scope></dependency>\n"
        "<dependencyManagement><dependency><groupId>m</groupId><artifactId>m</artifactId>"
        "</dependency></dependencyManagement></project>",
        "g:a@3 j:j@4/dev m:m@5/indirect",
    ),
    "app/build.gradle.kts": (
        'plugins { id("a.b") }\nimplementation("g.h:a:1") // api("n:o:1")\n'
        "testImplementation group: 'j', name: 'k'\nimplementation(project(\":core\"))\n"
        'exclude("x:y")\nurl = "https://x.example"',
        "a.b@1/dev g.h:a@2 j:k@3/dev",
    ),
    "gradle/libs.versions.toml": (
        '[libraries]\na = "g:a:1"\nb = { module = "g:b" }\nc = { group = "g", name = "c" }\n'
        '[plugins]\np = { id = "x.p" }',
        "g:a@2 g:b@3 g:c@4 x.p@6/dev",
    ),
    "build.sbt": ('"g" %% "a" % "1",\n"g" % "t" % "1" % Test', "g:a@1 g:t@2/dev"),
    "deps.edn": ('{:deps {a/b {:mvn/version "1"}\n; c {:mvn/version "1"}\n}}', "a:b@1"),
    "A.csproj": (
        '<Project>\n<PackageReference Version="1" Include="Dapper" />\n'
        '<!-- <PackageReference Include="No" /> --><PackageReference Remove="X" /></Project>',
        "Dapper@2",
    ),
    "paket.dependencies": ("source x\nnuget Argu >= 6", "Argu@2"),
    "go.mod": (
        "module m\nrequire a.io/b v1.0.0\nrequire (\n\tc.io/d/v2 v2.0.0 // indirect\n"
        "\t// e.io/f v1\n)\nexclude (\n\tg.io/h v1.0.0\n)",
        "a.io/b@2 c.io/d/v2@4/indirect",
    ),
    "Gopkg.toml": (
        '# name = "a.io/b"\n[[constraint]]\n  name = "a.io/b"\n[[override]]\n  name = "c.io/d"',
        "a.io/b@3",
    ),
    "Cargo.toml": (
        '[dependencies]\nserde_json = "1"\nserde.workspace = true\nh = { package = "hyper" }\n'
        '[dependencies.tokio]\nversion = "1"\n[target.\'cfg(unix)\'.dev-dependencies]\nnix = "1"',
        "serde_json@2 serde@3 hyper@4 tokio@5 nix@8/dev",
    ),
    "CMakeLists.txt": (
        "find_package(Boost 1.8)\n# find_package(No)\nFetchContent_Declare(\n fmt URL x)\n"
        "pkg_check_modules(C REQUIRED libcurl)",
        "Boost@1 fmt@4 libcurl@5",
    ),
    "conanfile.txt": ("[requires]\nzlib/1.2\n[tool_requires]\ncmake/3", "zlib@2 cmake@4/dev"),
    "conanfile.py": ('requires = "a/1", "b/2@u/c"\nself.requires("c/1")', "a@1 b@1 c@2"),
    "vcpkg.json": ('{"dependencies": [\n"fmt",\n{"name": "curl"}]}', "fmt@2 curl@3"),
    "meson.build": ("z = dependency('zlib')", "zlib@1"),
    "a.cabal": (
        "library\n  build-depends: base >=4 && <5,\n    -- lens,\n    aeson\n  ghc-options: -W\n"
        "test-suite t\n  build-depends:\n    , hspec",
        "base@2 aeson@4 hspec@8/dev",
    ),
    "package.yaml": (
        "dependencies:\n- base >= 4\ntests:\n  t:\n    dependencies:\n    - hspec",
        "base@2 hspec@6/dev",
    ),
    "stack.yaml": ("extra-deps:\n- acme-box-1.2", "acme-box@2/indirect"),
    "Package.swift": ('.package(url: "https://x.example/a/Vapor.git", from: "4")', "Vapor@1"),
    "Podfile": ("pod 'Realm'", "Realm@1"),
    "pubspec.yaml": (
        "dependencies:\n  dio: ^5\ndev_dependencies:\n  test: any",
        "dio@2 test@4/dev",
    ),
    "Dockerfile": (
        "ARG B=python:3\nFROM $B AS base\n# FROM no\nFROM base\nRUN apt-get install -y \\\n"
        "  curl && pip install -r r.txt 'flask>=2' && echo pip install no",
        "python@2 curl@6 flask@6",
    ),
    "compose.yaml": (
        "services:\n  redis:\n    image: docker.io/library/mongo:7\n    # image: no\n"
        '  b:\n    image: "${I:-ghcr.io/a/b}"',
        "mongo@3 ghcr.io/a/b@6",
    ),
    "chart/Chart.yaml": ("name: redis\ndependencies:\n- name: redis\n  version: 1", "redis@3"),
    "main.tf": (
        'terraform {\n required_providers {\n  aws = { source = "hashicorp/aws" }\n }\n}\n'
        'resource "aws_vpc" "a" {}\n# provider "no" {}\nresource "mysql_user" "u" {}\n'
        'module "v" {\n  source = "git::https://x.example/a/vpc.git?ref=1"\n}\n'
        'module "l" {\n  source = "../l"\n}',
        "hashicorp/aws@3 mysql@8 x.example/a/vpc@10",
    ),
}


@pytest.mark.parametrize("path", MANIFESTS)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids="ab"
)
def test_dependencies_have_their_name_line_and_kind(path, saved):
    text, expected = MANIFESTS[path]
    found = [f"{d.name}@{d.line}/{d.kind}" for d in dependencies_in(path, saved(text))]
    assert " ".join(found).replace("/direct", "") == expected


@pytest.mark.parametrize(
    "path", ["package.json", "Cargo.toml", "pom.xml", "setup.py", "compose.yml", "Chart.yaml"]
)
def test_a_broken_manifest_is_named(path):
    with pytest.raises(BadInput, match=f"{path} cannot be parsed"):
        dependencies_in(path, '{"a": [')


@pytest.mark.parametrize("path", ["notes.txt", "Dockerfile.md", "package-lock.json", "a.yaml"])
def test_other_files_declare_nothing(path):
    assert not is_manifest(path)
    assert dependencies_in(path, "requests") == []
