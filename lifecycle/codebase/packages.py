"""Maps package names to the modules that code imports, and finds the project's own modules."""

import posixpath
import re
import sys
from functools import cache
from typing import Final

#: Packages whose import name no convention gives, as `package=module,module`.
_EXCEPTIONS: Final = {
    "pypi": """attrs=attr,attrs beautifulsoup4=bs4 pyyaml=yaml pillow=PIL scikit-learn=sklearn
        scikit-image=skimage opencv-python=cv2 opencv-python-headless=cv2 protobuf=google.protobuf
        grpcio=grpc pyjwt=jwt pycryptodome=Crypto pycrypto=Crypto pyopenssl=OpenSSL pyzmq=zmq
        pyserial=serial mysqlclient=MySQLdb mysql-python=MySQLdb pymongo=pymongo,bson,gridfs
        mysql-connector-python=mysql.connector djangorestframework=rest_framework gitpython=git
        pygithub=github pymupdf=fitz,pymupdf setuptools=setuptools,pkg_resources dnspython=dns
        apache-airflow=airflow cassandra-driver=cassandra websocket-client=websocket pynacl=nacl
        markdown-it-py=markdown_it psycopg2-binary=psycopg2 psycopg-binary=psycopg nats-py=nats
        discord-py=discord python-telegram-bot=telegram faiss-cpu=faiss tortoise-orm=tortoise
        strawberry-graphql=strawberry django-cors-headers=corsheaders django-filter=django_filters
        django-ninja=ninja pulsar-client=pulsar opensearch-py=opensearchpy graphql-core=graphql
        opentelemetry-api=opentelemetry opentelemetry-sdk=opentelemetry.sdk ruamel-yaml=ruamel.yaml
        pywin32=win32api,win32com python-memcached=memcache pytorch=torch""",
    "maven": """guava=com.google.common gson=com.google.gson okhttp=okhttp3 retrofit=retrofit2
        lombok=lombok junit=org.junit,junit joda-time=org.joda.time h2=org.h2 jedis=redis.clients
        commons-io=org.apache.commons.io commons-lang=org.apache.commons.lang
        commons-codec=org.apache.commons.codec commons-logging=org.apache.commons.logging
        log4j=org.apache.log4j httpclient=org.apache.http httpclient5=org.apache.hc
        guice=com.google.inject dagger=dagger rxjava=io.reactivex,rx reactor-core=reactor.core
        protobuf-java=com.google.protobuf mongodb-driver-sync=com.mongodb amqp-client=com.rabbitmq
        mysql-connector-java=com.mysql mysql-connector-j=com.mysql snakeyaml=org.yaml.snakeyaml
        kotlinx-coroutines-core=kotlinx.coroutines kotlinx-serialization-json=kotlinx.serialization
        spring-webflux=org.springframework.web.reactive mybatis=org.apache.ibatis""",
    "nuget": """awssdk-s3=Amazon.S3 awssdk-sqs=Amazon.SQS awssdk-dynamodbv2=Amazon.DynamoDBv2
        entityframework=System.Data.Entity mysql-data=MySql.Data epplus=OfficeOpenXml
        sharpziplib=ICSharpCode.SharpZipLib nunit=NUnit.Framework""",
    "gem": """activerecord=active_record activesupport=active_support activejob=active_job
        rest-client=rest-client,rest_client,restclient rubyzip=zip concurrent-ruby=concurrent
        ruby-kafka=kafka""",
    "composer": """guzzlehttp/guzzle=GuzzleHttp nesbot/carbon=Carbon laravel/framework=Illuminate
        fakerphp/faker=Faker fzaninotto/faker=Faker swiftmailer/swiftmailer=Swift
        aws/aws-sdk-php=Aws vlucas/phpdotenv=Dotenv php-amqplib/php-amqplib=PhpAmqpLib""",
    "native": """gtest=gtest,gmock googletest=gtest,gmock nlohmann-json=nlohmann abseil=absl
        protobuf=google/protobuf grpc=grpc,grpcpp eigen3=Eigen opencv=opencv2 libpq=libpq-fe.h
        sqlite=sqlite3.h libevent=event2,event.h zeromq=zmq.h cppzmq=zmq.hpp""",
    "hackage": """containers=Data.Map,Data.Set,Data.IntMap,Data.Sequence mtl=Control.Monad.State,\
Control.Monad.Reader,Control.Monad.Writer,Control.Monad.Except transformers=Control.Monad.Trans
        unordered-containers=Data.HashMap,Data.HashSet cryptonite=Crypto crypton=Crypto
        optparse-applicative=Options.Applicative persistent=Database.Persist cassava=Data.Csv
        cereal=Data.Serialize hedis=Database.Redis warp=Network.Wai.Handler.Warp
        http-conduit=Network.HTTP.Simple,Network.HTTP.Conduit req=Network.HTTP.Req
        servant-server=Servant microlens=Lens.Micro""",
}
#: Haskell's modules start with a category, and then name their package.
_CATEGORIES: Final = frozenset(
    "data control network text database web test system codec graphics language numeric".split()  # noqa: SIM905
)
#: Parts of a Maven artifact's name that its Java packages leave out.
_UNSAID: Final = frozenset("core api java jvm client clients all impl starter runtime".split())  # noqa: SIM905

_BY_SLASH: Final = ("npm", "go", "gem", "native", "pub")
_NODE: Final = """assert buffer child_process cluster console crypto dns events fs http http2 https
    module net os path process querystring readline stream timers tls url util vm zlib"""
_STANDARD: Final = {
    "maven": r"(?:java|javax|jdk|kotlin|scala|android)\.",
    "nuget": r"System\b",
    "cargo": r"(?:std|core|alloc|[iuf]\d+|[iu]size|str|char)\b",
    "go": r"[^./]+(?:/|$)",
    "native": r"[a-z_]+$|sys/|(?:std\w+|string|time|math|signal|errno|unistd)\.h$",
    "gem": r"(?:json|set|time|date|logger|net|uri|csv|erb|open-uri|socket|timeout|thread)\b",
    "hackage": r"Prelude|GHC\.|Control\.(?:Monad|Exception|Concurrent)$|Data\.(?:List|Maybe|Char)",
}


def canonical(name: str, ecosystem: str) -> str:
    """One spelling for the names that a registry takes as the same package."""
    name = name.lower()
    if ecosystem == "go":
        return re.sub(r"[/.]v\d+$", "", name)
    return re.sub(r"[-_.]+", "-", name) if ecosystem in ("pypi", "cargo", "native") else name


def words_of(name: str) -> list[str]:
    """The parts of a package's or a module's name, in lower case."""
    return re.findall(r"[a-z0-9+]+", name.lower())


def import_names(package: str, ecosystem: str) -> tuple[str, ...]:
    """The modules that a package probably provides. `provides` also knows looser conventions."""
    short = package.rpartition(":")[2]
    if known := _exceptions(ecosystem).get(re.sub(r"[-_.]+", "-", short.lower())):
        return known
    if ecosystem == "pypi":
        name = canonical(package, ecosystem)
        bare = re.sub(r"^python-|-(?:python|py|binary)$", "", name)
        names = (name.replace("-", "_"), bare.replace("-", "_"), name.replace("-", "."))
        return tuple(dict.fromkeys(names))
    if ecosystem == "gem":
        return tuple(dict.fromkeys((package, package.replace("-", "/"), package.replace("-", "_"))))
    if ecosystem == "native":
        bare = package.removeprefix("lib")
        return tuple(dict.fromkeys((package, bare, f"{bare}.h", f"{bare}.hpp", f"{package}.h")))
    if ecosystem == "maven":
        return (package.partition(":")[0],)
    return (package.replace("-", "_") if ecosystem == "cargo" else package,)


def keywords_of(package: str, ecosystem: str) -> list[str]:
    """Lower-case text of which a file that imports the package holds some. No ecosystem is any."""
    if ecosystem in ("hackage", "hex"):
        # Their modules spell a package's name in several parts.
        return [""]
    names = [package.rpartition(":")[2]]
    for each in [ecosystem] if ecosystem else _EXCEPTIONS:
        names += _exceptions(each).get(re.sub(r"[-_.]+", "-", names[0].lower()), ())
    trimmings = {*_UNSAID, "python", "py", "binary", "com", "org", "github", "lib"}
    words = [[w.removeprefix("lib") for w in words_of(n) if w not in trimmings] for n in names]
    # A Composer package's vendor may be left out of its namespace.
    return [
        max(each[-1:] if ecosystem == "composer" else each, key=len, default="") for each in words
    ]


def packages_providing(module: str, ecosystem: str) -> list[str]:
    """The known packages that provide a module whose name does not say so."""
    return [
        package
        for package, names in _exceptions(ecosystem).items()
        if module.startswith(names) and any(is_within(module, name, ecosystem) for name in names)
    ]


def provides(package: str, ecosystem: str, module: str) -> bool:
    """Whether importing the module uses the package."""
    if module.startswith("."):
        return False
    names = import_names(package, ecosystem)
    is_known = names in _exceptions(ecosystem).values()
    if ecosystem == "maven" and not is_known:
        return _is_in_artifact(package, module)
    if ecosystem == "composer" and not is_known:
        vendor, _, name = (_squashed(part) for part in package.partition("/"))
        parts = [_squashed(part) for part in module.split("\\") if part != "Component"]
        return parts[0] == (name or vendor) or parts[:2] == [vendor, name]
    if ecosystem in ("hackage", "hex") and not is_known:
        parts = module.lower().split(".")
        starts = (0, 1) if parts[0] in _CATEGORIES else (0,)
        runs = ("".join(parts[start:end]) for start in starts for end in range(1, len(parts) + 1))
        return _squashed(package) in runs
    if ecosystem == "go":
        return is_within(module.lower(), canonical(package, "go"), "go")
    return any(is_within(module.lower(), name.lower(), ecosystem) for name in names)


def is_within(module: str, parent: str, ecosystem: str) -> bool:
    """Whether the module is that one or lies inside it: `a.b` is in `a`, and `ab` is not."""
    if ecosystem == "npm":
        module, parent = (
            re.sub(r"^(?:node|npm|jsr):|(?<=\w)@[^/]*", "", n) for n in (module, parent)
        )
    if not module.startswith(parent):
        return False
    rest = module[len(parent) :]
    if ecosystem in ("npm", "go", "gem", "native", "pub"):
        return not rest or bool(re.match(r"/|\.(?:v\d+(?:/|$)|(?:h|hpp|rb)$)", rest))
    return not rest or rest[0] in ".:\\"


def _is_in_artifact(package: str, module: str) -> bool:
    """Java packages mostly start as the group does, and hold the words of the artifact."""
    group, _, artifact = package.lower().rpartition(":")
    parts = module.lower().split(".")
    if not group and "." in artifact:
        return is_within(module.lower(), artifact, "maven")
    wanted = [word for word in words_of(artifact) if word not in _UNSAID]
    packages = re.split(r"\.[A-Z]", module)[0].lower().split(".")
    # A project's own `com.acme.app.kafka` is not Kafka: a library's name comes early.
    is_early = bool(wanted) and any(part.startswith(wanted[0]) for part in packages[:3])
    is_named = all(word in packages or f"{word}framework" in packages for word in wanted)
    if not group:
        return is_early and is_named
    return is_named and (parts[:2] == group.split(".")[:2] or ("." not in group and is_early))


def _squashed(name: str) -> str:
    return "".join(words_of(name))


@cache
def _exceptions(ecosystem: str) -> dict[str, tuple[str, ...]]:
    pairs = (entry.split("=") for entry in _EXCEPTIONS.get(ecosystem, "").split())
    return {package: tuple(modules.split(",")) for package, modules in pairs}


def parts_of(module: str, ecosystem: str) -> list[str]:
    """`a.b`, `a::b` and `a/b.h` all give `a` and `b`, each in its own language."""
    if ecosystem not in _BY_SLASH:
        return re.findall(r"[^.:/\\]+", module.lower() if ecosystem == "composer" else module)
    module = re.sub(r"^(?:node|npm|jsr):|(?<=\w)@[^/]*|\.(?:h|hh|hpp|rb|dart|v\d+)$", "", module)
    return [part for part in module.split("/") if part]


def resolved(path: str, module: str, ecosystem: str) -> str:
    """Where a relative import in the file at `path` leads, from the root. Empty for any other."""
    folder = posixpath.dirname(path)
    if ecosystem == "pypi" and module.startswith("."):
        name = module.lstrip(".")
        steps = [".."] * (len(module) - len(name) - 1) + name.split(".")
    elif ecosystem == "cargo" and re.match(r"(?:crate|self|super)\b", module):
        steps = [{"super": "..", "self": "."}.get(part, part) for part in module.split("::")]
        own = re.sub(r"(?:/(?:mod|lib|main))?\.rs$", "", path)
        folder, steps = (_source_folder(path), steps[1:]) if steps[0] == "crate" else (own, steps)
    elif ecosystem == "npm" and module.startswith(("@/", "~/")):
        folder, steps = _source_folder(path), [module[2:]]
    elif module.startswith(("./", "../")) or module in (".", ".."):
        steps = [re.sub(r"\.(?:[cm]?[jt]sx?|h|hh|hpp|rb|php|dart)$", "", module)]
    else:
        return ""
    return posixpath.normpath(posixpath.join(folder, *steps))


def _source_folder(path: str) -> str:
    before, found, _ = f"/{path}".partition("/src/")
    return f"{before}/src".lstrip("/") if found else ""


def is_standard(module: str, ecosystem: str) -> bool:
    if ecosystem == "pypi":
        return module.partition(".")[0] in sys.stdlib_module_names
    if ecosystem == "npm":
        return module.startswith("node:") or module.partition("/")[0] in _NODE.split()
    return ecosystem in _STANDARD and bool(re.match(_STANDARD[ecosystem], module))
