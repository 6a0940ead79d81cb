"""Dead ends found in records' own words. The cases are invented."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifecycle.enforce.claims import Package
from lifecycle.enforce.derived import claims_of
from lifecycle.enforce.uses import CodeFile


def turned_down(decision, title="A decision", options=(), more=""):
    text = f"# {title}\n\n{more}\n\n## Decision\n\n{decision}\n"
    claims = claims_of(title, decision, options, text, "a.md")
    return [claim for claim in claims if claim.role not in ("picked", "kept")]


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("We will replace requests with httpx.", "requests"),
        ("`httpx` replaces the `requests` library.", "requests"),
        ("We are migrating our tests from Enzyme to React Testing Library.", "Enzyme"),
        ("We move away from Moment.js, because it is large.", "Moment.js"),
        ("Use date-fns instead of moment or dayjs.", "moment dayjs"),
        ("We chose Avro over Protocol Buffers.", "Protocol Buffers"),
        ("Use Serilog, not log4net.", "log4net"),
        ("Do not use Lombok, Guava or `joda-time`.", "Lombok Guava joda-time"),
        ("We will no longer use [Sidekiq](https://sidekiq.example).", "Sidekiq"),
        ("We won't use an ORM such as Hibernate or jOOQ.", "Hibernate jOOQ"),
        ("We will not use an ORM (e.g. SQLAlchemy, Peewee).", "SQLAlchemy Peewee"),
        ("AutoMapper must not be used.", "AutoMapper"),
        ("**lodash** is banned.", "lodash"),
        ("Memcached was considered but lacks persistence.", "Memcached"),
        ("We evaluated Redis, and it fits.", ""),
        ("Prices flow over WebSockets. We use Avro over gRPC.", ""),
        ("Remove Swap and use Mocha instead.", "Swap"),
        ("Drop Jest, adopt Vitest.", "Jest"),
        ("Migrate from nox to tox.", "nox"),
        ("We evaluated NATS and Pulsar, and chose Kafka.", "NATS Pulsar"),
        ("We decided against GraphQL for the public API.", "GraphQL"),
        ("Switch to Vite from webpack.", "webpack"),
        ("We use `thiserror` and never `anyhow`.", "anyhow"),
        ("Stop using Hamcrest matchers.", "Hamcrest"),
        ("Use slog instead of third-party loggers such as logrus or zap.", "logrus zap"),
        ("Drop jQuery in favour of the DOM.", "jQuery"),
        ("Avoid `github.com/pkg/errors`.", "github.com/pkg/errors"),
        ("We use sqlx. The following libraries are banned:\n\n- diesel\n- SeaORM", "diesel SeaORM"),
        ("Do not use:\n\n* Axios\n* superagent (unmaintained)", "Axios superagent"),
        ("We prefer `optics` to `lens`.", "lens"),
        ("We prefer Kafka to scale.", ""),
        ("We use pgx. ORMs such as GORM or ent are out of the question.", "GORM ent"),
        ("We port the Cypress suite, after which Cypress will be removed.", "Cypress"),
        ("Sessions live in Redis. Redis will be removed from the mailer.", ""),
        ("date-fns takes the place of Moment.", "Moment"),
        ("Neither async-std nor smol may be used.", "async-std smol"),
        ("After comparing Solr, Typesense and Lucene, we chose Lucene.", "Solr Typesense"),
        ("We use Twig.\n\n| Part | Tools |\n|---|---|\n| Views | Twig, not Smarty |", ""),
        ("We use Kafka. Redis is popular too.", ""),
        ("We may replace Redis with Valkey one day.", ""),
        ("If it grows, we will drop SQLite.", ""),
        ("We will not replace Redis.", ""),
        ("Should we stop using Redis?", ""),
        ("Remove the Redis password from the config.", ""),
        ("Do not use Kafka transactions.", ""),
        ("Avoid React class components.", ""),
        ("Remove `MAX_RETRIES` and `parseAll`.", ""),
        ("We use Redis for the cache. We do not use Redis for queues.", ""),
        ("Move the parser from `utils.py` to its own file.", ""),
        ("We read events from Kafka.", ""),
        ("Clients reach us over gRPC.", ""),
        ("```\nreplace requests with httpx\n```", ""),
    ],
)
def test_what_a_sentence_turns_down(sentence, names):
    found = [claim.name for claim in turned_down(sentence) if claim.key != "orm"]
    assert " ".join(found) == names


@pytest.mark.parametrize(
    ("section", "names"),
    [
        ("## Context\n\nLast year we migrated from MySQL to Oracle.", ""),
        ("## Context\n\nOthers prefer Kafka over RabbitMQ.", "RabbitMQ"),
        ("## Option 2: Pulsar\n\nIt would replace ZooKeeper.", "Pulsar"),
        ("## Alternatives\n\n### Why not NATS?\n\nToo new.", "NATS"),
        ("## Future work\n\nReplace ZooKeeper with KRaft.", ""),
        ("## Context\n\nThe candidates are Kafka, Iggy and RedPanda.", ""),
        ("## Context\n\n**Alternatives:**\n\n- **NATS (Go)**: too new.\n- Polling", "NATS Polling"),
        ("## Options\n\n### Option 1: Queue orders in RabbitMQ\n\nSimple.", "RabbitMQ"),
        ("## Options\n\n### Option 1: Remove RabbitMQ and use NATS\n\nBold.", ""),
        ("## Context\n\nWe currently use RabbitMQ for events.", ""),
        ("## Context\n\nWe currently use Redis for sessions, but not for events.", ""),
        ("## Context\n\nThe team knows Kafka, RabbitMQ and Redis.", ""),
        ("## Consequences\n\nCelery will be removed from the mailer.", ""),
    ],
)
def test_where_a_sentence_stands_matters(section, names):
    assert " ".join(c.name for c in turned_down("We will use Kafka.", more=section)) == names


@pytest.mark.parametrize(
    ("option", "path", "hit", "twin"),
    [
        ("Option 1: Fuse.js", "a.ts", 'import "fuse.js"', 'import "fuse-box"'),
        ("ESLint with Google style", "a.js", 'import "eslint-config-google"', 'import "google"'),
        ("MongoDB - no joins", "requirements.txt", "pymongo", "mongomock"),
        ("Redis (hosted)", "requirements.txt", "django-redis", "redis-mock"),
        ("RabbitMQ", "compose.yml", "a:\n  image: rabbitmq:3", "rabbitmq:\n  image: x"),
        ("Apache Cassandra", "a.py", "from cassandra.cluster import C", "import apache"),
        ("requests", "a.py", "import requests", "import requests_mock"),
        ("Beautiful Soup", "a.py", "import bs4", "import soup"),
        ("Logrus", "a.go", 'import "github.com/sirupsen/logrus"', 'import "log"'),
        ("gorilla/mux", "go.mod", "require github.com/gorilla/mux v1",
         "require github.com/gorilla/csrf v1"),
        ("Gson", "A.java", "import com.google.gson.Gson;", "import com.google.common.A;"),
        ("Hibernate", "build.gradle", "api 'org.hibernate:hibernate-core:6'", "api 'a.b:hiber:1'"),
        ("Koin", "a.kt", "import org.koin.core.Module", "import org.coin.A"),
        ("Entity Framework Core", "A.cs", "using Microsoft.EntityFrameworkCore;",
         "using Microsoft.Extensions;"),
        ("NLog", "a.csproj", '<PackageReference Include="NLog.Web" />',
         '<PackageReference Include="Log" />'),
        ("Actix Web", "Cargo.toml", '[dependencies]\nactix-web = "4"', '[dependencies]\nweb = "1"'),
        ("Diesel", "a.rs", "use diesel::prelude::*;", "use std::fmt;"),
        ("Delayed Job", "Gemfile", "gem 'delayed_job'", "gem 'job'"),
        ("Guzzle", "a.php", "<?php use GuzzleHttp\\Client;", "<?php use Http\\Client;"),
        ("Doctrine ORM", "composer.json", '{"require": {"doctrine/orm": "1"}}',
         '{"require": {"a/orm": "1"}}'),
        ("Boost", "a.cpp", "#include <boost/any.hpp>", "#include <any>"),
        ("Yesod", "A.hs", "import Yesod.Core", "import Data.Text"),
        ("Amazon DynamoDB", "a.tf", 'resource "aws_dynamodb_table" "a" {}',
         'resource "aws_vpc" "a" {}'),
        ("Pickle", "a.py", "import pickle", "import json"),
        ("RQ or huey", "a.py", "import huey", "import queue"),
    ],
)  # fmt: skip
def test_an_option_that_lost_is_known_by_its_packages(tmp_path, option, path, hit, twin):
    claims = turned_down("We will use ESLint and Zebra.", options=[option])

    def is_caught(text):
        uses = CodeFile(tmp_path, path, text + "\n").uses
        assert uses
        things = [Package(use) for use in uses]
        return any(c.key in t.keys and t.is_meant_by(c) for t in things for c in claims)

    assert is_caught(hit)
    assert not is_caught(twin)


@pytest.fixture
def replaced(project):
    project.add("Replace requests with httpx", "accepted")
    project.commit()
    return project


def test_a_replaced_library_is_a_warning_that_quotes_the_record(replaced, findings):
    replaced.write("a.py", "import requests\nfrom requests import get\nimport httpx\n")
    (finding,) = replaced.json("enforce")["findings"]
    assert (finding["severity"], finding["basis"], finding["line"]) == ("warning", "derived", 1)
    assert finding["quote"] == "Replace requests with httpx"
    assert replaced.run("enforce", "--strict").status == 1
    replaced.commit()
    replaced.write("a.py", "import requests\nfrom requests import get, post\nimport httpx\n")
    replaced.write("b.py", "import requests  # adrl: allow ADR-0001 the SDK needs it\n")
    assert findings() == []


@pytest.mark.parametrize(("users", "expected"), [(2, 1), (6, 0)])
def test_what_the_project_still_uses_widely_is_no_dead_end(replaced, findings, users, expected):
    for number in range(6):
        replaced.write(f"old{number}.py", f"{'# ' * (number >= users)}import requests\n")
    replaced.commit()
    replaced.write("a.py", "import requests\n")
    assert len(findings()) == len(findings()) == expected


def test_the_projects_own_module_is_no_dead_end(replaced, findings):
    replaced.write("src/requests/__init__.py", "")
    replaced.write("tests/a.py", "import requests\n")
    assert findings() == []


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (["Replace Redis with Valkey", "Use Redis for rate limits"], 0),
        (["Use Redis for caching", "Replace Redis with Valkey"], 1),
        (["Replace Redis with Valkey", "Prefer real parts, such as a real Redis"], 1),
        (["Use Redis for caching", "Replace Redis with RabbitMQ for queues"], 0),
        (["Use Redis for caching", "Use RabbitMQ rather than Redis"], 0),
    ],
)
def test_what_another_record_chose_is_no_dead_end(project, findings, titles, expected):
    for title in titles:
        project.add(title, "accepted")
    project.write("requirements.txt", "redis\n")
    assert len(findings()) == expected


def test_a_records_status_says_what_its_words_mean(project):
    project.add("Use MongoDB for orders", "rejected")
    old = project.add("Use Celery for jobs", "accepted")
    project.add("Use Dramatiq for jobs", "accepted", supersedes=old)
    project.add("Replace Flask with FastAPI")
    project.write("requirements.txt", "pymongo\ncelery\nflask\ndramatiq\n")
    found = project.json("enforce")["findings"]
    assert [(each["adr"], each["line"]) for each in found] == [("ADR-0001", 1), ("ADR-0003", 2)]


def test_a_ban_holds_where_the_record_says(project, findings):
    project.add("Use SQLAlchemy", "accepted")
    project.add("Keep it pure", "accepted", decision="The domain layer must not import SQLAlchemy.")
    project.add("Replace Pillow with pyvips", "accepted", scope=["media/**"])
    for folder in ("domain", "media"):
        project.write(f"{folder}/a.py", "import sqlalchemy\nimport PIL\n")
    project.write("requirements.txt", "sqlalchemy\npillow\n")
    assert findings() == [
        "domain/a.py:1 dead_end",
        "media/a.py:2 dead_end",
        "requirements.txt:2 dead_end",
    ]


@pytest.mark.parametrize(
    ("names", "path", "text"),
    [
        ("Black and Flake8", "requirements.txt", "flake8"),
        ("time", "Cargo.toml", '[dependencies]\ntime = "1"'),
        ("six, mock and python-dateutil", "requirements.txt", "python-dateutil"),
        ("requests", "a.py", "import requests"),
    ],
)
def test_stop_using_always_bans(project, findings, names, path, text):
    project.add("Use Flake8, requests and time", "accepted")
    project.add(f"Stop using {names}", "accepted", decision=f"We used {names} for years.")
    for number in range(6):
        project.write(f"old{number}.py", "import requests\n")
    project.commit()
    project.write(path, f"{text}\n")
    assert [each.split()[1] for each in findings()] == ["dead_end"]


def test_a_guess_says_so_and_is_dismissed_for_good(replaced, findings):
    replaced.write("a.py", "import requests\n")
    (finding,) = replaced.json("enforce")["findings"]
    assert "This is a guess" in finding["message"]
    command = finding["message"].partition(": adrl ")[2].split()
    assert replaced.json(*command)["changed"]
    assert not replaced.json(*command)["changed"]
    assert findings() == replaced.json("rule", "suggest") == []
    assert not replaced.json("new", "Use requests for webhooks", "--decision", "Yes.")["warnings"]
    assert "not taken to rule out" in replaced.run("rule", "dismiss", 1, "flask").err


def test_the_project_itself_is_no_dead_end(project):
    project.write("README.md", "# Celery\n")
    project.add("Use Dramatiq", "accepted", alternatives_considered=["Celery", "RQ"])
    assert [each["target"] for each in project.json("rule", "suggest")] == ["RQ"]


def test_suggestions_become_written_rules(replaced, findings):
    options = ["Apache Kafka", "Do nothing", "Build Our Own Queue", "Polling"]
    replaced.add("Use NATS", "accepted", alternatives_considered=options)
    assert [(each["adr"], each["target"]) for each in replaced.json("rule", "suggest")] == [
        ("ADR-0001", "requests"),
        ("ADR-0002", "Apache Kafka"),
    ]
    assert "Saved 2 rules" in replaced.run("rule", "suggest", "--save").out
    assert replaced.json("rule", "suggest") == []
    replaced.write("requirements.txt", "requests\nconfluent-kafka\n")
    assert findings() == [
        "requirements.txt:1 forbidden_dependency",
        "requirements.txt:2 forbidden_technology",
    ]


@pytest.mark.parametrize(
    ("title", "path", "hit", "twin"),
    [
        ("Replace Delayed Job with Sidekiq", "Gemfile", "gem 'delayed_job_mongoid'", "gem 'delay'"),
        ("Stop using `rest-client`", "Gemfile", "gem 'rest-client'", "gem 'rest'"),
        (
            "Replace mysql2 with trilogy as the MySQL client",
            "Gemfile",
            "gem 'mysql2'",
            "gem 'trilogy'",
        ),
        (
            "Replace Koin with Hilt",
            "a.gradle",
            "api 'io.x:koin-test:1'",
            "api 'io.x:koin-to-hilt:1'",
        ),
        ("Crates in this workspace must not use openssl", "a.rs", "use openssl::ssl;", "use ssl;"),
    ],
)
def test_a_dead_end_is_known_by_the_packages_named_after_it(
    project, findings, title, path, hit, twin
):
    project.add(title, "accepted")
    project.write(path, f"{hit}\n{twin}\n")
    assert findings() == [f"{path}:1 dead_end"]


def test_only_what_the_table_or_a_manifest_knows_is_suggested(project):
    for packages in ("leftpad\nflask\n", "flask\n"):
        project.write("requirements.txt", packages)
        project.commit()
    options = ["leftpad", "Flask", "Django", "Monolith", "CarrierWave", "Room", "YAML"]
    decision = "Use FastAPI. A view replaces `jobs.state`. Use `KeepAlive`, not `StartInterval`."
    project.add("Use FastAPI", "accepted", alternatives_considered=options, decision=decision)
    assert [each["target"] for each in project.json("rule", "suggest")] == ["Django", "leftpad"]


def test_a_warning_needs_the_name_of_a_product(project):
    project.add("Keep orders in a JSON file", "rejected")
    project.add("Add retries", "rejected")
    new = project.json("new", "Keep orders in SQLite", "--decision", "Add retries on a lock.")
    assert not [each for each in new["warnings"] if "proposed orders" in each or "retries," in each]


def test_new_and_capture_warn_of_what_was_replaced(replaced):
    warnings = replaced.json("new", "Use requests for webhooks", "--decision", "Use it.")[
        "warnings"
    ]
    assert "ADR-0001" in warnings[0]
    assert "Replace requests with httpx" in warnings[0]
    assert not replaced.json("new", "Retry failed requests", "--decision", "Twice.")["warnings"]
    assert not replaced.json("new", "Use requests", "--decision", "Yes.", "--supersedes", 1)[
        "warnings"
    ]
    answer = "We will use requests for all HTTP calls, because the team knows it."
    assert (
        "replaced"
        in replaced.run("capture", "--question", "Which HTTP library?", "--answer", answer).err
    )


WORDS = (
    "use replace with not over instead of , and or ( ) ` `` : - . Redis the A/B 's _ ? Option 1 é"
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*WORDS.split(), "\n\n", "\n- ", "\n## "])).map(" ".join))
def test_any_text_can_be_read(text):
    for claim in claims_of(text[:60], text, [text], text, "a.md"):
        assert claim.key
        assert claim.quote.split()[0] in text


def test_a_moved_file_is_not_blamed_for_a_new_one(replaced, findings):
    code = "import requests\nLIMIT = 3\n"
    replaced.write("old.py", code)
    replaced.commit()
    replaced.git("mv", "old.py", "z.py")
    replaced.write("a.py", "import requests\n")
    assert findings() == ["a.py:1 dead_end"]
