"""`viraal convert`: from any corpus format to any other."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.reading import read_options
from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances, write_corpus
from viraal_pipeline.corpus.formats.pipes import is_pipe
from viraal_pipeline.corpus.formats.registry import WRITERS, files_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.labelling.store.database import LabelStore, is_store
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.scheme import SCHEME, Scheme, workspace_around
from viraal_pipeline.labelling.store.scheme_file import SchemeFile

_STORE = Path("data/03_primary/labels.sqlite")  # in a workspace


@click.command()
@click.argument("source", metavar="IN", type=click.Path(exists=True, path_type=Path))
@click.argument("target", metavar="OUT", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--to", "target_format", metavar="FORMAT", help=f"{', '.join(WRITERS)}.")
@click.option(
    "--scheme",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The label scheme whose renamings apply to a label store.",
)
@click.option("--no-renamings", is_flag=True, help="Export a label store with no renamings.")
@click.option(
    "--values",
    "values_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A label scheme, new or not, that gains the known values of an export's slots.",
)
@read_options
def convert(
    source: Path,
    target: Path,
    target_format: str | None,
    scheme: Path | None,
    no_renamings: bool,
    values_file: Path | None,
    options: ReadOptions,
) -> None:
    """Convert a corpus, or export the label store.

    The names IN and OUT tell the formats, unless --from and --to do.
    """
    inputs = files_of(source)
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{target}: OUT would overwrite IN; give it another name")
    if values_file:
        Scheme.read(values_file)  # refused before anything is written
        if values_file.resolve() in (path.resolve() for path in (target, *inputs)):
            raise InputError(f"{values_file}: --values needs a file of its own")
    if is_pipe(target):
        raise InputError(f"{target}: OUT is a pipe or a device; name a file")
    if _is_taken_for_store(target):
        raise InputError(f"{target}: OUT is a label store, or is named like one; name another file")
    if (scheme and no_renamings) or ((scheme or no_renamings) and not _is_taken_for_store(source)):
        raise InputError("--scheme and --no-renamings are for a label store, and one at a time")

    notices: Counter[str] = Counter()
    tally, lists = _Tally(), ValueLists()
    rows: Iterable[Utterance]
    if _is_taken_for_store(source):
        given = Scheme.read(scheme) if scheme else Scheme() if no_renamings else None
        rows = _exported(LabelStore(source), given, notices)
    else:
        rows = iter_utterances(source, options, notices, values=lists)
    try:
        losses = write_corpus(tally.watch(rows), target, target_format)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror})") from None
    _report(f"Read {source}: {tally}", notices)
    values = lists.by_slot()
    n_values = sum(map(len, values.values()))
    if not values_file:
        losses[f"known values of slots not written; keep them with --values {SCHEME}"] = n_values
    _report(f"Wrote {target}", losses)
    if values_file and values:
        try:
            SchemeFile(values_file).add_values(values)
        except OSError as error:
            raise InputError(f"{values_file}: cannot be written ({error.strerror})") from None
    if values_file:
        click.echo(f"Wrote {_counted(n_values, 'known value')} to {values_file}")


def _is_taken_for_store(path: Path) -> bool:
    """Also by its name, since a damaged store may yet be saved."""
    try:
        return path.suffix.lower() == ".sqlite" or is_store(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None


def _scheme_of(store: LabelStore) -> Scheme:
    """Its workspace's, which is the newest. A backup may lie in another project's workspace."""
    workspace = workspace_around(store.path)
    if workspace and _name_of(LabelStore(workspace / _STORE)) == store.name:
        return Scheme.read(workspace / SCHEME)
    if recorded := store.renamings():
        return recorded
    raise InputError(
        f"{store.path}: lies outside its workspace, and has no record of its renamings; name the "
        f"workspace's {SCHEME} with --scheme, or say --no-renamings if it had none"
    )


def _name_of(store: LabelStore) -> str | None:
    try:
        return store.name
    except InputError:  # a backup is needed most when the store is lost
        return None


def _exported(
    store: LabelStore, scheme: Scheme | None, notices: Counter[str]
) -> Iterable[Utterance]:
    ledger = Ledger(store, scheme or _scheme_of(store))
    notices.update({"held-out rows among them": len(ledger.held_out)})
    notices.update({"skipped texts left out": ledger.n_skipped})
    return ledger.labels.values()


def _report(headline: str, notices: Counter[str]) -> None:
    click.echo(headline)
    for notice, count in (+notices).items():
        click.echo(f"  {notice}: {count}")


class _Tally:
    def __init__(self) -> None:
        self.utterances = 0
        self.intents: Counter[str] = Counter()
        self.slots: Counter[str] = Counter()

    def watch(self, utterances: Iterable[Utterance]) -> Iterator[Utterance]:
        for utterance in utterances:
            self.utterances += 1
            if utterance.intent is not None:
                self.intents[utterance.intent] += 1
            for span in utterance.slots or ():
                self.slots[span.label] += 1
            yield utterance

    def __str__(self) -> str:
        return (
            f"{_counted(self.utterances, 'utterance')}, {self.intents.total()} with an intent "
            f"({_counted(len(self.intents), 'name')}), {_counted(self.slots.total(), 'slot')} "
            f"({_counted(len(self.slots), 'name')})"
        )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
