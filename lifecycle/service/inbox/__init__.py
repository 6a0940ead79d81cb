"""What may be a decision, held until a person keeps or drops it. Light enough for hooks."""

from lifecycle.service.inbox.items import Item, ItemChanges
from lifecycle.service.inbox.store import Added, Inbox

__all__ = ["Added", "Inbox", "Item", "ItemChanges"]
