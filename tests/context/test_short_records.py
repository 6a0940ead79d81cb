"""Records of a sentence or two, as small teams write them, over code in many languages."""

import pytest

from detectors.text import without_code


@pytest.fixture
def others(shop):
    """Adds a fourth record beside the shop's, and a file."""

    def add(title, decision, path, text):
        shop.add(title, "accepted", decision=decision)
        shop.write(path, text)

    return add


@pytest.mark.parametrize(
    ("title", "decision", "path", "text"),
    [
        ("Database migrations", "Plain SQL only.", "db/migration/V1.sql", "create table a ();"),
        ("Keep controllers thin", "They only parse.", "web/CartController.php", "<?php class A {}"),
        ("Manage it with Terraform", "No console.", "infra/main.tf", 'provider "aws" {}'),
        ("Ship a Docker image", "One a release.", "Dockerfile", "FROM debian"),
        ("Static analysis with PHPStan", "At its strictest.", "phpstan.neon", "level: 9"),
    ],
)
def test_a_path_that_names_the_subject_is_enough(others, given, title, decision, path, text):
    others(title, decision, path, text)
    assert list(given(path)) == [4]
    assert given("shop/web/menu.py") == {}


def test_a_folder_that_any_project_has_names_no_subject(others, given):
    others("Routing in the reports service", "As data.", "src/service/slug.php", "<?php class A {}")
    assert given("src/service/slug.php") == {}


@pytest.mark.parametrize(
    ("name", "path", "text", "reason"),
    [
        ("Sidekiq", "a/mail.rb", "class Mail\n  include Sidekiq::Job\nend\n", "uses Sidekiq::Job"),
        ("tokio", "a/run.rs", "#[tokio::main]\nasync fn main() {}\n", "imports tokio::main"),
        ("Redix", "a/seen.ex", "def mark(u), do: Redix.command(u)\n", "uses Redix.command"),
        (
            "Reitit",
            "a/web.clj",
            "(ns a\n  (:require [reitit.ring :as r]))\n",
            "uses reitit.ring",
        ),
        ("Lwt", "a/web.ml", "open Lwt.Infix\n", "uses Lwt.Infix"),
        ("Stripe", "a/Pay.php", "<?php\nuse Stripe\\Client;\n", "imports Stripe\\Client"),
        ("Sidekiq", "a/note.rb", '# Sidekiq::Job\nputs "Sidekiq.x"\n', ""),
    ],
)
def test_a_package_counts_however_the_language_uses_it(
    shop, others, given, name, path, text, reason
):
    shop.write("Gemfile", 'gem "sidekiq"\n')
    shop.write("Cargo.toml", '[dependencies]\ntokio = "1"\n')
    shop.write("mix.exs", 'defp deps, do: [{:redix, "~> 1"}]\n')
    others("The plumbing", f"Slow things go through {name}.", path, text)
    assert given(path).get(4, ("", ""))[1].partition(";")[0] == reason


def test_the_name_of_the_project_links_nothing(shop, others, given):
    code = "from blue_parcel import x\nBlueParcel = x"
    others("Sign in to BlueParcel", "BlueParcel keeps no passwords.", "blue_parcel/x.py", code)
    assert 4 in given("blue_parcel/x.py")
    shop.write("README.md", "# BlueParcel <!-- omit in toc -->\n")
    shop.write("blue_parcel/y.py", code)
    assert given("blue_parcel/y.py") == {}


def test_a_bare_option_is_shown_by_its_name_with_the_reason(project):
    project.write(
        "docs/adr/0001-site.md",
        "---\nstatus: accepted\nscope: [web]\n---\n# Site\n\n## Decision Outcome\n\n"
        'Chosen option: "Option 5: Next.js", because\n\n- it is small\n- we know it.\n',
    )
    (record,) = project.json("context", "web/a.js")["records"]
    assert record["excerpt"] == "Next.js. Why: it is small; we know it"


def test_a_decision_that_is_only_a_link_gives_way_to_the_records_prose(project):
    project.write(
        "docs/adr/0001-site.md",
        "---\nstatus: accepted\nscope: [web]\n---\n# Site\n\n## Context\n\nPages are static.\n\n"
        "## Decision\n\n- <https://example.com/pull/1>\n",
    )
    assert "Pages are static." in project.run("context", "web/a.js").out


def test_a_scope_for_a_test_library_has_the_tests(shop, others):
    shop.write("requirements.txt", "hypothesis\n")
    others("Use Hypothesis", "For properties.", "tests/test_a.py", "import hypothesis\n")
    assert "tests/test_a.py" in shop.json("code", "4")["suggested_scope"]


def test_code_of_a_superseded_record_names_its_successor(shop):
    shop.run("supersede", "1", "--by", "2")
    assert (
        "ADR-0001 is superseded, so it governs no code. See ADR-0002." in shop.run("code", "1").err
    )


def test_a_decision_that_gives_its_reason_does_not_repeat_it(project):
    decision = "Use PostgreSQL because we need ACID"
    project.add("Store", "accepted", decision=decision, rationale="We need ACID", scope=["db"])
    assert project.json("context", "db/a.py")["records"][0]["excerpt"] == decision


def test_a_site_that_adrl_built_is_not_code(shop, given):
    before = shop.json("code", "2")["files"]
    shop.json("site", "public")
    assert shop.json("code", "2")["files"] == before
    (page,) = shop.root.glob("public/records/0002*")
    assert given(str(page)) == {}


def test_a_wide_record_in_a_component_is_about_that_component(shop):
    shop.write("gateway/src/main.rs", "fn main() {}\n")
    shop.write(
        "gateway/adr/0001-rust.md", "# Use Rust\n\nStatus: accepted\n\n## Decision\n\nRust.\n"
    )
    shop.commit()
    assert "is about all of gateway," in shop.run("code", "gateway:1").err
    assert "is about the whole project," in shop.run("code", "3").err


def test_an_excerpt_loses_code_but_not_the_text_between_two_underlines():
    text = "One\n~~~~~~\nKept.\n\nTwo\n~~~~~~\n  ````sh\n  ```\n  gone\n  ````\nAlso kept."
    assert without_code(text).split() == [
        "One",
        "~~~~~~",
        "Kept.",
        "Two",
        "~~~~~~",
        "Also",
        "kept.",
    ]
