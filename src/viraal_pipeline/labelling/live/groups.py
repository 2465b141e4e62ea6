"""The pool's groups, as they stand against the labels."""

import threading
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.live.pool import PoolTexts, key_of
from viraal_pipeline.labelling.live.project import Card, Project
from viraal_pipeline.labelling.store.ledger import Ledger

if TYPE_CHECKING:
    from viraal_pipeline.learning.groups import Group

_N_TYPICAL, _N_BORDERLINE = 8, 4
_N_JUDGED = 20  # of a group's typical texts, for whether it fits a known intent
_GROWTH = 3  # of the encoded texts, before they are grouped again


@dataclass(frozen=True)
class Shown:
    id: str
    name: str
    size: int
    share: float
    intent: str | None  # that most of its labels have
    n_labelled: int
    typical: list[Card]
    borderline: list[Card]


@dataclass(frozen=True)
class _Found:
    texts: PoolTexts
    n_grouped: int
    groups: "list[tuple[Group, list[Utterance]]]"


class Groups:
    """They are found when first asked for, behind the caller's back, and again as texts come."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._found: _Found | None = None
        self._working = threading.Lock()

    def listed(self, unknown: bool, limit: int) -> tuple[list[Shown], int, bool]:
        """The first few, how many there are, and whether better ones are on their way.

        Largest first, but of those that fit no known intent, the least familiar.
        """
        texts, ledger, found = self._project.stock.pool(), self._project.book.current(), self._found
        vectors = self._project.stock.vectors
        rows = [row for row in texts.sample if vectors and row.text in vectors.positions]
        n_before = found.n_grouped if found and found.texts is texts else 0
        is_final = n_before == len(texts.sample)
        is_due = len(rows) == len(texts.sample) or len(rows) > _GROWTH * n_before
        if not is_final and is_due and self._working.acquire(blocking=False):
            threading.Thread(target=self._find, args=(texts, rows), daemon=True).start()
        groups = found.groups if found else []
        if unknown:
            fits = [self._fit(members, ledger) for _, members in groups]
            order = sorted(range(len(fits)), key=fits.__getitem__)
            groups = [groups[i] for i in order if fits[i] < 1]
        shown = [self._shown(*each, ledger) for each in groups[:limit]]
        firsts = [each.typical for each in shown if each.typical]  # one guess a group is enough
        guessed = self._project.cards([cards[0].row for cards in firsts], ledger)
        for cards, card in zip(firsts, guessed, strict=True):
            cards[0] = card
        return shown, len(groups), not is_final

    def _find(self, texts: PoolTexts, rows: list[Utterance]) -> None:
        from viraal_pipeline.learning.groups import find_groups

        project, groups = self._project, []
        with project.notices.instead_of_failing("The groups could not be found."):
            vectors = project.stock.encoded()
            meanings = vectors.now.features.meanings[[vectors.positions[r.text] for r in rows]]
            settings = project.setup.n_groups, project.setup.labelling.seed, texts.counts(rows)
            groups = find_groups(meanings, [row.text for row in rows], *settings)
        members = [(group, [rows[i] for i in group.members]) for group in groups]
        self._found = _Found(texts, len(rows), members)
        self._working.release()

    def _fit(self, members: list[Utterance], ledger: Ledger) -> float:
        """1 if it fits a known intent, and else less.

        A new intent often lies close to an old one, so it takes a label in the group to be sure.
        """
        has_label, coach = [key_of(row) in ledger.labels for row in members], self._project.coach
        if 4 * sum(has_label[:_N_JUDGED]) >= len(has_label[:_N_JUDGED]):
            return 1
        familiarity = coach.guesser.familiarity(members[:_N_JUDGED]) if coach else 0
        is_vouched_for = any(has_label[: len(members) // 2 + 1])
        return 1 if is_vouched_for and familiarity >= 0.5 else familiarity / 2

    def _shown(self, group: "Group", members: list[Utterance], ledger: Ledger) -> Shown:
        project = self._project
        labels = [ledger.labels[key] for key in map(key_of, members) if key in ledger.labels]
        ((intent, count),) = Counter(row.intent for row in labels).most_common(1) or [(None, 0)]
        # The held-out questions to come would be thinned of their most typical texts.
        left = [
            row
            for row in members
            if not (project.book.is_taken(key := key_of(row)) or key in project.stock.reserve)
            and not project.questions.lease(key)
        ]
        typical, borderline = left[:_N_TYPICAL], left[_N_TYPICAL:][-_N_BORDERLINE:]
        return Shown(
            *(members[0].id, group.name, len(members), float(group.share)),
            intent=intent if 2 * count > len(labels) else None,
            n_labelled=len(labels),
            typical=list(map(Card, typical)),
            borderline=list(map(Card, borderline)),
        )
