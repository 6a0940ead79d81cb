import pytest

FILES = {
    "shop/events/publisher.py": (
        "import pika\n\n\ndef send(order):\n    pika.BlockingConnection().channel()\n"
    ),
    "shop/billing/invoice.py": (
        "class InvoiceTotal:\n    # Amounts are integer cents.\n"
        "    def round_half_even(self, cents, currency): ...\n"
    ),
    "shop/billing/refund.py": (
        "def refund(invoice_total, cents, currency):\n    return round_half_even(cents)\n"
    ),
    "shop/web/banner.py": "def banner(colour):\n    return f'<p>{colour}</p>'\n",
    "shop/web/menu.py": "def menu(entries):\n    return sorted(entries)\n",
    "requirements.txt": "pika==1.3\nflask\n",
}


@pytest.fixture
def shop(project):
    """A small program, and three records that declare no scope."""
    for path, text in FILES.items():
        project.write(path, text)
    project.add(
        "Use RabbitMQ between services",
        "accepted",
        decision="We talk to RabbitMQ through pika, instead of flask callbacks.",
    )
    project.add(
        "Keep invoice amounts in integer cents",
        "accepted",
        decision="An InvoiceTotal is whole cents with a currency. We round half even on a refund.",
    )
    project.add("Record architecture decisions", "accepted")
    project.commit()
    return project


@pytest.fixture
def given(project):
    """What `adrl context` gives: each record's number, with its basis and reason."""

    def ask(*arguments):
        records = project.json("context", *arguments)["records"]
        return {r["number"]: (r["basis"], r["matched"]) for r in records}

    return ask
