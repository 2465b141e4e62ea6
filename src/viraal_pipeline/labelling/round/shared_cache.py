"""The entry of the feature cache that rounds, the page and `discover` share."""

from pathlib import Path

from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.models.provenance import erase_made_from

ENTRY = "labelling"


def erase_forgotten_since(ledger: Ledger, desk: Desk, cache: Path) -> None:
    """A `forget` may have come between reading the texts and caching them."""
    if forgotten := desk.store.forgotten() - ledger.forgotten:
        erase_made_from(cache, forgotten)
