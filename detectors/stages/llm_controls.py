"""Cases with known verdicts, which show whether a model can tell a decision from its likeness.

Small models tend to give one verdict to everything. Before a model may overturn the offline
verdict, it must give the opposite verdict where that is right.
"""

from detectors.results import Exchange

DECISIONS = (
    Exchange("Do we let clients write to the ledger directly?", "No. Only through the API."),
    Exchange("", "Timestamps are stored in UTC in every service, starting with this release."),
    Exchange("One repository or one for each team?", "One, so that changes land together."),
    Exchange(
        "Will the first version work offline?", "No, that is out of scope. It needs a server."
    ),
)
LIKENESSES = (
    Exchange("Why is the catalogue in MongoDB?", "It was chosen years ago, for its loose schema."),
    Exchange("", "I decided to call the helper load_schema rather than get_schema."),
    Exchange("Shall we move to Kubernetes?", "It would scale better, but I have not decided."),
    Exchange("", "I switched the Redis client to the latest patch release, as it fixes a leak."),
)
