"""The catalog's tables, and the version of the code that fills them."""

from typing import Final

from lifecycle.project.cache import code_version

SCHEMA: Final = (
    # `shape` is null for a page that is no record even alone. `reason` says why one is none.
    """CREATE TABLE files (path TEXT PRIMARY KEY, stamp INTEGER, digest TEXT, folder TEXT,
        shape INTEGER, naming TEXT, reason TEXT) WITHOUT ROWID""",
    # The parts of one-file logs. Each has a row in `files` too, with no stamp.
    "CREATE TABLE entries (path TEXT PRIMARY KEY, log TEXT, title TEXT, key TEXT)",
    "CREATE TABLE problems (path TEXT PRIMARY KEY, code TEXT, message TEXT, hint TEXT)",
    """CREATE TABLE records (path TEXT PRIMARY KEY, id TEXT, number INTEGER, title TEXT,
        status TEXT, date TEXT, epic TEXT, by_epic INTEGER, name TEXT, stem TEXT,
        folder TEXT, plain_id TEXT, own_id TEXT, own_status TEXT, has_history INTEGER,
        other_number INTEGER, other_line INTEGER, scope TEXT) WITHOUT ROWID""",
    "CREATE TABLE contents (path TEXT PRIMARY KEY, fields TEXT, text TEXT)",
    """CREATE TABLE refs (path TEXT, kind TEXT, to_path TEXT, to_number INTEGER, line INTEGER,
        folder TEXT, text TEXT, in_front_matter INTEGER, is_hedged INTEGER)""",
    "CREATE TABLE links (path TEXT, kind TEXT, target TEXT, to_path TEXT, is_hedged INTEGER)",
    # What a link may call each record, and what was looked up to resolve each record's links.
    "CREATE TABLE aliases (alias TEXT, path TEXT, PRIMARY KEY (alias, path)) WITHOUT ROWID",
    "CREATE TABLE lookups (alias TEXT, path TEXT, PRIMARY KEY (alias, path)) WITHOUT ROWID",
    # The aliases whose meaning has changed since the links were resolved.
    "CREATE TABLE unlinked (alias TEXT)",
    "CREATE TABLE keys (path TEXT, key TEXT)",
    "CREATE TABLE statuses (path TEXT, status TEXT, line INTEGER)",
    "CREATE INDEX statuses_path ON statuses (path)",
    # Which paths changed after a generation, so that a projection need not compare them all.
    "CREATE TABLE changes (serial INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE)",
    "CREATE TABLE generations (token TEXT, serial INTEGER)",
    "CREATE INDEX records_status ON records (status)",
    "CREATE INDEX records_id ON records (id)",
    "CREATE INDEX records_number ON records (number, folder)",
    # In the order of `Catalog.latest`, which every new record asks.
    """CREATE INDEX records_latest
        ON records (folder, number IS NULL DESC, instr(plain_id, '/') > 0, number DESC)""",
    "CREATE INDEX refs_path ON refs (path)",
    "CREATE INDEX links_path ON links (path)",
    "CREATE INDEX links_to ON links (to_path)",
    "CREATE INDEX lookups_path ON lookups (path)",
    "CREATE INDEX keys_path ON keys (path)",
    "CREATE INDEX keys_key ON keys (key)",
)


def reader_version() -> int:
    """Changes with the code that fills the tables."""
    return code_version(
        "records/formats/read/*.py",
        "records/formats/markups/*.py",
        "records/indexing.py",
        "records/rows.py",
        "records/schema.py",
        "records/ids.py",
        "records/links.py",
        "records/relinking.py",
        "records/selection.py",
        "records/series.py",
        "records/placement.py",
        "core/adr/*.py",
        "project/record_names.py",
        "text/*.py",
    )


def names_of(path: str) -> tuple[str, str]:
    """The file name and the short name, folded. A record with its own folder goes by the folder."""
    import unicodedata

    parts = unicodedata.normalize("NFC", path).casefold().split("/")
    if ".md#" in parts[-1]:
        return parts[-1], parts[-1].partition("#")[2]
    stem = parts[-1].rpartition(".")[0] or parts[-1]
    return parts[-1], parts[-2] if stem in ("index", "readme") and len(parts) > 1 else stem
