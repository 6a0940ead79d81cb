"""What is generally known about technologies: their client packages, and their rivals."""

import re
from functools import cache
from typing import Final

#: Any package with one of these in its name uses it. After `=` come those that do not say so.
_CLIENTS: Final = """
    postgresql=pg,psycopg,psycopg2,psycopg2-binary,asyncpg,pg8000,npgsql,pq,pgx,libpq,pqxx,hasql
    mysql=pymysql,mysqlclient,mysqldb,mysql2,aiomysql,mysqlconnector mariadb
    sqlite=aiosqlite,rusqlite mongodb=pymongo,motor,mongoose,mongoengine,mongoid,beanie,mgo,mongocxx
    dynamodb=pynamodb,dynamoose
    redis=ioredis,jedis,lettuce,redigo,hiredis,predis,aioredis,redisson,hedis valkey
    memcached=pymemcache,pylibmc,gomemcache,dalli,memjs,spymemcached cassandra=gocql couchdb
    couchbase elasticsearch=olivere-elastic opensearch=opensearchpy solr=pysolr,solrj,rsolr lucene
    meilisearch typesense algolia=algoliasearch neo4j=py2neo,neomodel influxdb clickhouse duckdb
    rocksdb leveldb sqlserver=pymssql,tedious,sqlclient cockroachdb etcd zookeeper=kazoo consul
    hazelcast firebase firestore supabase bigquery snowflake redshift pinecone qdrant weaviate
    milvus=pymilvus cosmosdb
    kafka=kafkajs,sarama,rdkafka,librdkafka,aiokafka,pykafka,franz-go,karafka activemq nats pulsar
    rabbitmq=pika,aio-pika,amqplib,amqp,amqp091-go,bunny,lapin,php-amqplib zeromq=pyzmq,zmq,cppzmq
    sqs kinesis mqtt celery sidekiq resque hangfire airflow dagster temporal=temporalio
    graphql=graphene,ariadne,gqlgen,hotchocolate,apollo-server,apollo-client,urql grpc=grpcio,tonic
    protobuf=protobufjs,prost avro=fastavro,avsc thrift msgpack flatbuffers capnproto=capnp,pycapnp
    jwt=pyjwt,jsonwebtoken,jjwt yaml=pyyaml,snakeyaml,yamldotnet toml=tomli,tomlkit socketio
    keycloak auth0 okta cognito datadog=ddtrace,dd-trace newrelic sentry prometheus=prom-client
    opentelemetry opentracing opencensus jaeger zipkin statsd launchdarkly stripe paypal braintree
    sendgrid mailgun twilio nginx traefik haproxy istio redux=reduxjs mobx tailwind=tailwindcss
    materialui=mui bootstrap jquery webpack gatsby docusaurus storybook cypress playwright selenium
    puppeteer sqlalchemy hibernate entityframework=entityframeworkcore,efcore prisma typeorm
    sequelize log4j logback serilog nlog newtonsoft jackson lombok mockito flyway=flywaydb liquibase
    tensorflow pytorch=torch langchain boost openssl
"""
_SPELLINGS: Final = {
    "postgres": "postgresql",
    "mongo": "mongodb",
    "dynamo": "dynamodb",
    "sqlite3": "sqlite",
    "memcache": "memcached",
    "mssql": "sqlserver",
    "rabbit": "rabbitmq",
    "protocolbuffer": "protobuf",
    "protocolbuffers": "protobuf",
    "protobufs": "protobuf",
    "messagepack": "msgpack",
    "entityframeworkcore": "entityframework",
    "tailwindcss": "tailwind",
    "mui": "materialui",
    "k8s": "kubernetes",
    "attr": "attrs",
    "dataclass": "dataclasses",
}
#: Each line holds libraries of which a project takes one, since they do the same job. Datastores
#: and brokers are not here: projects run several on purpose.
_RIVALS: Final = {
    "pypi": """requests httpx aiohttp pycurl httplib2
        django flask fastapi sanic tornado bottle falcon litestar pyramid
        attrs dataclasses pydantic marshmallow msgspec
        sqlalchemy peewee tortoise pony
        celery rq dramatiq huey arq
        click typer argparse docopt
        structlog loguru
        arrow pendulum
        pandas polars
        pytorch tensorflow jax
        pytest nose nose2
        jinja2 mako
        mypy pyright""",
    "npm": """react vue angular svelte
        next gatsby nuxt astro
        express koa fastify hapi hono restify
        redux mobx zustand jotai recoil
        axios got superagent ky
        moment dayjs date-fns luxon
        jest vitest mocha ava jasmine
        cypress playwright webdriverio testcafe nightwatch
        prisma typeorm sequelize drizzle-orm mikro-orm
        zod yup joi ajv valibot
        winston pino bunyan log4js
        materialui antd chakra-ui mantine
        formik react-hook-form final-form
        swr react-query
        lodash underscore ramda
        webpack vite parcel
        yargs commander oclif""",
    "go": """zap logrus zerolog log15
        gin echo chi fiber gorilla-mux httprouter
        gorm ent sqlboiler xorm
        cobra urfave-cli kingpin
        viper koanf
        wire fx""",
    "maven": """jackson gson moshi fastjson
        log4j logback
        hibernate jooq mybatis jdbi
        flyway liquibase
        junit testng
        mockito easymock jmockit
        guice dagger koin
        quarkus micronaut dropwizard
        mapstruct modelmapper dozer
        assertj hamcrest
        glide picasso coil""",
    "nuget": """serilog nlog log4net
        xunit nunit mstest
        moq nsubstitute fakeiteasy
        entityframework dapper nhibernate
        autofac ninject simpleinjector
        automapper mapster
        masstransit nservicebus rebus
        hangfire quartz""",
    "cargo": """tokio async-std smol
        axum actix-web rocket warp
        reqwest ureq surf isahc
        diesel sqlx sea-orm
        anyhow eyre failure
        clap structopt argh
        tracing slog""",
    "gem": """rspec minitest
        sidekiq resque delayed_job good_job solid_queue
        faraday httparty rest-client typhoeus
        pundit cancancan
        puma unicorn passenger
        haml slim
        kaminari will_paginate pagy""",
    "native": """gtest catch2 doctest
        spdlog glog log4cxx
        nlohmann rapidjson jsoncpp""",
    "hackage": """hspec tasty
        servant yesod scotty
        persistent beam opaleye
        conduit pipes streamly
        polysemy effectful fused-effects
        quickcheck hedgehog""",
    "composer": """phpunit pest codeception
        twig smarty latte
        doctrine eloquent propel
        phpstan psalm""",
}
#: These compete too, but only a record's own words can say that one is turned down for another.
_SERVICES: Final = (
    "postgresql mysql mariadb sqlite sqlserver mongodb dynamodb cassandra cockroachdb",
    "redis valkey memcached hazelcast",
    "kafka rabbitmq activemq nats pulsar sqs kinesis zeromq",
    "elasticsearch opensearch solr meilisearch typesense algolia",
    "protobuf avro thrift msgpack flatbuffers capnproto",
    "grpc graphql",
    "rocksdb leveldb lmdb",
    "keycloak auth0 okta cognito",
    "yaml toml",
)
#: Names that are also everyday words, and so need other signs of being names.
_EVERYDAY: Final = """
    requests bottle falcon pyramid pony click arrow nose react next express got moment jest recoil
    parcel commander underscore zap gin echo chi fiber ent cobra viper wire dagger quartz rocket
    warp surf failure clap tracing slim passenger tasty servant persistent beam boost bootstrap
    temporal stripe consul sentry snowflake hibernate dapper angular conduit pipes pest latte
    doctrine eloquent propel psalm twig glide coil tornado thrift
"""
#: Too broad to name one package: vendors, languages, platforms and plain ideas.
_BROAD: Final = """
    amazon aws apache azure gcp google microsoft oracle github gitlab facebook meta hashicorp cloud
    python java javascript js typescript ts node go golang rust ruby php c net dotnet kotlin scala
    haskell swift linux windows macos unix android ios docker kubernetes terraform helm git npm pip
    json xml html css http https rest api sql url uri id cli ui sdk tcp udp dns tls ssl ci os io db
    orm csv adr pr none nothing manual custom default other others both hybrid status test tests
    core common base util utils config configuration data type types model models app server client
    service services library framework file files code time string text log error errors context
    option options alternative version package module plugin system user users todo tbd na yes no
    new all one two local native standard simple single pros cons spring web
"""

_VENDORS: Final = "amazon aws apache azure google microsoft hashicorp eclipse"
#: Words around a package's name that do not change which thing it is.
_TRIMMINGS: Final = """js ts py python node nodejs go golang rs rust rb ruby php java jvm net dotnet
    cpp lib core client clients driver sdk cli api es binary all runtime"""
TRIMMINGS: Final = frozenset(_TRIMMINGS.split())
VENDORS: Final = frozenset(_VENDORS.split())
BROAD: Final = frozenset(_BROAD.split())


def words_in(name: str) -> list[str]:
    """In lower case, without versions."""
    found = re.findall(r"[^\W_]+", name.lower())
    return [word for word in found if not re.fullmatch(r"v?\d+x?", word)]


def key_of(name: str) -> str:
    """The same for `Fuse.js`, `FuseJS` and `fuse`, and for `Apache Kafka` and `kafka-python`."""
    words = words_in(name)
    while len(words) > 1 and words[-1] in TRIMMINGS:
        words.pop()
    while len(words) > 1 and (words[0] in TRIMMINGS or words[0] in VENDORS):
        del words[0]
    key = "".join(words)
    # Nothing is left of a package such as `rest-client` without its trimmings.
    if key in BROAD and re.fullmatch(r"[a-z]+-client", name):
        return name.replace("-", "")
    key = key[:-2] if key.endswith("js") and len(key) > 4 else key
    return _SPELLINGS.get(key, key)


@cache
def clients() -> dict[str, frozenset[str]]:
    """Each technology's key, with the names of its clients."""
    entries = (entry.partition("=") for entry in _CLIENTS.split())
    return {name: frozenset(others.split(",")) - {""} for name, _, others in entries}


@cache
def served_by() -> dict[str, str]:
    """For a client's name without its punctuation: the technology."""
    return {each.replace("-", ""): name for name, names in clients().items() for each in names}


@cache
def _families(ecosystem: str) -> list[list[str]]:
    return [list(map(key_of, line.split())) for line in _RIVALS.get(ecosystem, "").split("\n")]


def rivals_of(key: str, ecosystem: str) -> list[str]:
    family = next((each for each in _families(ecosystem) if key in each), [])
    return [other for other in family if other != key]


def competitors_of(key: str) -> set[str]:
    """Its rivals in any language, and the services that could take its place."""
    families = (*map(str.split, _SERVICES), *(f for e in _RIVALS for f in _families(e)))
    return {other for family in families if key in family for other in family} - {key}


def spellings_of(key: str) -> set[str]:
    """The other words that stand for it."""
    others = (*_SPELLINGS.items(), *served_by().items())
    return {key, *(word for word, meant in others if meant == key)}


@cache
def known_keys() -> frozenset[str]:
    rivals = (key for ecosystem in _RIVALS for family in _families(ecosystem) for key in family)
    return frozenset([*rivals, *clients()])


def is_everyday(key: str) -> bool:
    return key in _EVERYDAY.split()
