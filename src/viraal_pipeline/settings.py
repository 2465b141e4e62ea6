"""Kedro's settings for this project."""

import logging
import warnings

from viraal_pipeline.project.config import ConfigLoader
from viraal_pipeline.project.guard import GuardHooks
from viraal_pipeline.project.hooks import RunHooks
from viraal_pipeline.project.session import Session

# `--pipeline` is our documented flag, and Kedro's version is capped to keep it.
warnings.filterwarnings("ignore", "Option '--pipeline' is deprecated")
# Kedro's own loader still makes this call.
warnings.filterwarnings("ignore", r"register_new_resolver\(\) is deprecated")
# A node names its heavy types for mypy alone, and Kedro would warn that it cannot find them.
logging.getLogger("kedro.validation.type_extractor").setLevel(logging.ERROR)
# At DEBUG, Kedro would log every dataset that passes a hook, users' text included.
logging.getLogger("kedro.framework.hooks.manager").addFilter(
    lambda record: record.levelno > logging.DEBUG
)

HOOKS = (RunHooks(), GuardHooks())
SESSION_CLASS = Session
CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    "merge_strategy": {"parameters": "soft"},
}
