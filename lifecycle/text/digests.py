"""Short hashes, for names and for telling whether something changed."""

try:
    # The same function as hashlib's, without loading OpenSSL on every call of a hook.
    from _blake2 import blake2b
except ImportError:  # pragma: no cover
    from hashlib import blake2b


def digest(data: bytes | str, size: int) -> str:
    """`size` bytes of BLAKE2b, in hexadecimal."""
    content = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return blake2b(content, digest_size=size).hexdigest()
