"""`viraal label`: the labelling page."""

import os
import re
import secrets
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager, nullcontext, suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import click

from viraal_pipeline.basics.access import guarded
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.servers import (
    address_options,
    browser_option,
    listen,
    open_in_browser,
    url_of,
)
from viraal_pipeline.corpus.demo import generate
from viraal_pipeline.labelling.live.setup import Setup
from viraal_pipeline.project.workspace import create_workspace, open_catalog

_SECONDS_TO_SWITCH = 0.0005  # between threads: a request hands over at each call to the store


@click.command()
@address_options(8765)
@click.option("--env", metavar="NAME", help="The Kedro environment of your rounds.")
@browser_option
@click.option("--demo", is_flag=True, help="Label the demo's texts, in a scratch workspace.")
@click.option(
    "--allow-host",
    "proxies",
    metavar="NAME",
    multiple=True,
    help="Another name under which people reach the page, such as a proxy's.",
)
def label(
    host: str, port: int, env: str | None, browser: bool, demo: bool, proxies: tuple[str, ...]
) -> None:
    """Label this workspace's texts in a browser, with a model that learns as you go.

    The address that it prints holds a token. VIRAAL_TOKEN fixes the token.
    """
    token = os.environ.get("VIRAAL_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch("[!-~]+", token):
        raise InputError("VIRAAL_TOKEN takes ASCII letters, digits and punctuation, and no space")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        listen(host, port) as listener,
        _scratch_workspace() if demo else nullcontext(),
    ):
        setup = workspace_setup(env)
        with guarded(Path.cwd()):
            serve_page(setup, listener, token, (host, *proxies), browser, demo)
    # Python would wait for a thread that is encoding, and torch would abort under it.
    sys.stdout.flush()
    os._exit(0)


def serve_page(
    setup: Setup,
    listener: socket.socket,
    token: str,
    names: tuple[str, ...],
    opens_browser: bool,
    demo: bool,
) -> None:
    import uvicorn

    from viraal_pipeline.labelling.live.project import Project
    from viraal_pipeline.page.app import create_app
    from viraal_pipeline.page.guard import Guard

    sys.setswitchinterval(_SECONDS_TO_SWITCH)
    with closing(Project(setup)) as project:
        app = Guard(create_app(project, demo), token, names[0], names[1:])
        config = uvicorn.Config(
            app, log_level="critical", access_log=False, ws="none", timeout_graceful_shutdown=2
        )
        config.load()
        project.start()
        here = url_of(listener).replace("//0.0.0.0:", "//127.0.0.1:").replace("[::]", "[::1]")
        url = f"{here}/?{urlencode({'token': token})}"
        click.echo(f"Open {url} (Ctrl-C stops it)")
        if not ip_address(listener.getsockname()[0]).is_loopback:
            click.echo("Others use this machine's address. Without TLS, the network sees it all.")
        if demo:
            click.echo("This is a scratch workspace, which is deleted then.")
        if opens_browser:
            open_in_browser(url)
        uvicorn.Server(config).run([listener])


def workspace_setup(env: str | None) -> Setup:
    from viraal_pipeline.project.config import ProjectParameters

    catalog, _ = open_catalog(Path.cwd(), env)
    given = ProjectParameters.parse(catalog["parameters"].load())
    return Setup(
        catalog["label_store"].desk,
        pool=catalog["pool_files"].path,
        labels=catalog["label_files"].path,
        scheme=catalog["label_scheme"].path,
        cache=catalog.load("workbench").cache,
        labelling=given.labelling,
        model=given.model,
        compute=given.compute,
        n_groups=given.discover.n_groups,
    )


@contextmanager
def _scratch_workspace() -> Iterator[None]:
    with TemporaryDirectory(prefix="viraal-demo-", ignore_cleanup_errors=True) as folder:
        create_workspace(Path(folder))
        with chdir(folder):
            texts = "".join(f"{row.text}\n" for row in generate("train"))
            Path("data/01_raw/pool/demo.txt").write_text(texts, encoding="utf-8")
            yield
