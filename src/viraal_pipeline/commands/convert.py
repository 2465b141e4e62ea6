"""`viraal convert`: from any corpus format to any other."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from viraal_pipeline.commands.read_options import read_options
from viraal_pipeline.corpus.formats import ReadOptions, iter_utterances, seq_folder, write_corpus
from viraal_pipeline.corpus.formats.pipes import is_pipe
from viraal_pipeline.corpus.formats.registry import WRITERS
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.scheme import Scheme
from viraal_pipeline.labelling.store import LabelStore


@click.command()
@click.argument("source", metavar="IN", type=click.Path(exists=True, path_type=Path))
@click.argument("target", metavar="OUT", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--to", "target_format", metavar="FORMAT", help=f"{', '.join(WRITERS)}.")
@read_options
def convert(source: Path, target: Path, target_format: str | None, options: ReadOptions) -> None:
    """Convert a corpus, or export the label store.

    The names IN and OUT tell the formats, unless --from and --to do.
    """
    inputs = seq_folder.files_of(source) if seq_folder.recognises(source) else [source]
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise InputError(f"{target}: OUT would overwrite IN; give it another name")
    if is_pipe(target):
        raise InputError(f"{target}: OUT is a pipe or a device; name a file")

    notices: Counter[str] = Counter()
    tally = _Tally()
    try:
        losses = write_corpus(tally.watch(_read(source, options, notices)), target, target_format)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror})") from None
    _report(f"Read {source}: {tally}", notices)
    _report(f"Wrote {target}", losses)


def _read(source: Path, options: ReadOptions, notices: Counter[str]) -> Iterable[Utterance]:
    if source.suffix != ".sqlite":
        return iter_utterances(source, options, notices)
    schemes = (folder / "conf/base/label_scheme.yml" for folder in source.absolute().parents)
    scheme = next((Scheme.read(path) for path in schemes if path.exists()), Scheme())
    ledger = Ledger(LabelStore(source), scheme)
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
