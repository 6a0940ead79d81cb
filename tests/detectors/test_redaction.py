import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.redaction import redact
from tests.detectors.secret_spellings import ASSIGNED, GENERATED, NEARBY, WORDS

# Assembled here, so that no secret scanner mistakes this file for a leak.
RANDOM = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("the key is {}.", f"sk-proj-{RANDOM}"),
        ("use {} in CI", f"ghp_{RANDOM}"),
        ("({})", f"xoxb-{RANDOM}"),
        ("{}", f"sk_live_{RANDOM}"),
        ("id {}", "AKIA" + RANDOM[:16].upper()),
        ("キーは{}です", f"AIza{RANDOM}"),
        ("send {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("postgres://app:{}@db/orders", "p@ss-word"),
        ("redis://:{}@cache", "letmein"),
        ("Authorization: Bearer {}", RANDOM),
        ("https://hooks.slack.com/services/{}", f"T01/B02/{RANDOM}"),
        ("DB_PASSWORD={} make run", "letmein"),
        ('{{"password": "{}", "user": "a"}}', "correct horse"),
        ("password: {}\nuser: app", "letmein"),
        ("The admin password is {}.", "hunter2"),
        ("log in with password {} for now", "Tr0ub4dor&3"),
        ("The password is '{}'", "swordfish"),
        ("the secret token: {}", RANDOM),
        ("API key {}", RANDOM),
        ("aws_secret_access_key = {}", f"{RANDOM}/x+y"),
        ("password={}", "12345"),
        ("password={}", "$ecret"),
        ("STRIPE_KEY={}", "letmein"),
        ("Server=db;Pwd={};Port=1", "letmein"),
        ("before\n{}\nafter", "-----BEGIN RSA PRIVATE" + " KEY-----\nMII\n-----END RSA KEY-----"),
        ("the password is {}.", "swordfish"),
        ("password: {}, for now", "letmein"),
        ("the password for the admin user is {}", "Tr0ub4dor&3"),
        ("the API key for staging is {}", "0a1b2c3d" * 4),
        ("password:\n  {}", "hunter22"),
        ("DB_PASS: {}", "s3cretpw"),
        ("pw: {}", "hunter22"),
        ("passcode {}", "482913"),
        ("<password>{}</password>", "letmein"),
        ("login admin / {}", "Hunter2!x"),
        ("creds are admin:{}.", "hunter22"),
        ("mysql -u root -p{} orders", "letmein"),
        ("curl -s -u admin:{} https://example.com", "letmein"),
        ("redis://:{}@cache:6379", "p@ss/w0rd"),
        ("https://{}@errors.example.com/1", "0a1b2c3d" * 4),
        ("https://example.com/x?sig={}", "0a1b2c3d" * 4),
        ("SECRET_KEY_BASE={}", "0a1b2c3d" * 4),
        ("the key is {}", "0a1b2c3d" * 4),
        ("try `{}` on staging", RANDOM),
        ("then {}", f"{RANDOM}/x+y"),
        ("cut off {}", "-----BEGIN PRIVATE" + " KEY-----\nMII"),
    ],
)
def test_a_secret_is_removed_and_its_surroundings_kept(template, secret):
    assert redact(template.format(secret)) == template.format("[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "The password is hashed with Argon2id.",
        "Password: bcrypt, cost 12",
        "Password: Argon2id",
        "The token is RS256-signed and the secret is rotated monthly.",
        "Use Bearer authentication rather than Basic authentication.",
        "token: 15-minute expiry",
        "password=${DB_PASSWORD}",
        "The first pass: 12.5ms",
        "max_token=4096",
        "partition_key = tenant_id",
        "PARTITION_KEY=tenant_id",
        "The key is tenant_id, and auth=oauth2 with session: sticky.",
        "The password is wrong, the old password is encrypted, and a password is mandatory.",
        "The password for each tenant is stored in Vault.",
        "Login uses OAuth2 / OIDC, and the login page:v2 is gone.",
        "AbstractOAuth2TokenValidatorFactoryBean is in src/main/java/OAuth2ClientV2Impl.java",
        "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 only",
        f"See https://docs.example.com/document/d/{RANDOM}/edit",
        "We use sk-learn-compatible-estimators at https://example.com:8443/a@b",
        "| password | string | The user's password |",
        "password: string;\ntoken?: string;",
        "DB_PASSWORD=\nDB_HOST=localhost",
        'password = request.form["password"]',
        "connect(password=password, token=self.token)",
        'fields = ["username", "password", "email"]',
        "postgres://app:${DB_PASSWORD}@db/orders",
        "PASSWORD_MIN_LENGTH=12, password_file=/run/secrets/db and secretName: db-creds",
        "Passwords use PBKDF2-HMAC-SHA256, tokens ChaCha20-Poly1305 and keys secp256k1 (ADR-0012).",
        "The token lives in `access_token`, and the OAuth2AuthorizedClient refreshes it.",
        "Set-Cookie: sid=<id>; SameSite=Strict; Domain=shop.example.com",
        "## Password\n\nRotation is monthly. The passphrase is kept in the vault.",
        "Text between `<private>` tags is dropped.",
        '{"forgotPassword": "Forgot your password?"} | password | varchar(255) |',
        'UPDATE users SET password = $1; headers["Authorization"] = f"Bearer {token}"',
        "docker run mongo -p 27017:27017 && mkdir -p data # postgres://USER:PASSWORD@db",
        "Commit 0fc824a417804d6108307a14998a7f5380340832 did it.",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("template", ASSIGNED + NEARBY)
def test_a_value_beside_a_secrets_name_is_removed_in_any_syntax(template):
    for secret in GENERATED + (WORDS if template in ASSIGNED else []):
        assert redact(template.replace("§", secret)) == template.replace("§", "[REDACTED]")


@pytest.mark.parametrize("secret", ["Xk9,Hunter2x9", "a;b:c/d?e#f", "x@y,z"])
@pytest.mark.parametrize("template", ["mysql://app:§@db/b", "password=§ next", 'pwd: "§"'])
def test_punctuation_does_not_end_a_password(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", "[REDACTED]")


@pytest.mark.parametrize(
    "text",
    [
        "a <private>x</private> b",
        "a <PRIVATE>x\n<private>y</private> z</private> b",
        "a b <private>never closed",
        "cut short</private> a b",
    ],
)
def test_private_passages_are_dropped(text):
    assert redact(text).split() == ["a", "b"]


PIECES = st.sampled_from(
    ["password", "token", "=", ": ", " is ", " ", '"', "\n", "://u:", "@", "Bearer ", RANDOM, "sk-"]
)


@given(st.lists(PIECES, max_size=10).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


def test_no_part_of_a_detection_holds_a_secret(detector):
    detection = detector.detect(
        f"Which database? The key is sk-{RANDOM}",
        f"We will use Postgres at postgres://app:{RANDOM}@db because password={RANDOM} works",
        {"token": RANDOM},
        [f"MySQL with api_key={RANDOM}", "Postgres"],
    )
    assert detection.significant
    assert RANDOM.lower() not in str(detection).lower()
