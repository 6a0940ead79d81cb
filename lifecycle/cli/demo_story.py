"""The demo's invented project, and the commands that are run in it."""

from typing import Final, NamedTuple

from lifecycle.service.inbox.items import item_id


class Step(NamedTuple):
    story: str
    command: str
    exit_status: int = 0
    #: The files that are written first, each with its text.
    writes: tuple[tuple[str, str], ...] = ()


#: Each commit's day, message and files.
HISTORY: Final = (
    (
        "2022-03-14",
        "Take orders",
        {
            "requirements.txt": "fastapi\nrequests",
            "shop/api.py": "import fastapi",
            "shop/payments/charge.py": "import requests",
            "shop/payments/refund.py": "import requests",
        },
    ),
    ("2023-01-09", "Send receipts with Celery", {"requirements.txt": "celery\nfastapi\nrequests"}),
    (
        "2023-02-20",
        "Remove Celery\n\nA broker is too much to run for one kind of email.",
        {"requirements.txt": "fastapi\nrequests"},
    ),
    (
        "2024-05-06",
        "Charge cards with httpx\n\nOne slow bank stalled every order, because requests blocks.",
        {"requirements.txt": "fastapi\nhttpx\nrequests", "shop/payments/charge.py": "import httpx"},
    ),
    (
        "2024-06-17",
        "Port refunds",
        {"requirements.txt": "fastapi\nhttpx", "shop/payments/refund.py": "import httpx"},
    ),
)

STEPS: Final = (
    Step("This project has no records, but its history holds decisions.", "discover --save"),
    Step(
        "Keep the ones that still matter.",
        f"inbox keep {item_id('discover:replace Requests with HTTPX')} --accept"
        " --scope 'shop/payments/**'",
    ),
    Step("Give it a rule.", "rule add 1 --forbid-dependency requests"),
    Step(
        "Whoever touches that code next, person or agent, is told what binds it.",
        "context shop/payments/refund.py",
    ),
    Step(
        "Someone imports requests again, and the commit is stopped.",
        "enforce",
        exit_status=1,
        writes=(("shop/payments/payout.py", "import requests\n"),),
    ),
    Step(
        "New decisions are heard where they are made, such as in an answer to an agent.",
        "capture --question 'Should we use SQL or NoSQL for orders?'"
        " --answer 'We will use PostgreSQL because we need ACID transactions'",
    ),
    Step(
        "Later a planner proposes a change. A proposal is a hypothesis, and retires nothing.",
        "new 'Store orders in DynamoDB' --decision 'Orders move to DynamoDB' --supersedes 2"
        " --actor planner",
    ),
    Step(
        "Its author cannot confirm it.",
        "verdict 3 confirmed --evidence 'Looks right' --actor planner",
        exit_status=3,
    ),
    Step(
        "A reviewer's evidence goes against it, and what was learned is kept.",
        "verdict 3 invalidated --evidence 'A refund updated one of two tables'"
        " --constraint 'Refunds need transactions across tables' --actor reviewer",
    ),
    Step(
        "Whoever heads for the same dead end is warned.",
        "new 'Store orders in DynamoDB' --decision 'Move orders to DynamoDB' --dry-run",
    ),
    Step(
        "Nothing is deleted. A successor retires the old record, and its rule, in one step.",
        "new 'Call banks through one gateway' --decision 'Only the gateway talks to banks'"
        " --supersedes 1 --status accepted",
    ),
    Step("Months later, someone asks why.", "search 'why did we stop using requests?' --limit 1"),
)
