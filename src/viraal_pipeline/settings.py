"""Kedro's settings for this project."""

import warnings

from viraal_pipeline.config import ConfigLoader
from viraal_pipeline.hooks import RunHooks

# `--pipeline` is our documented flag, and Kedro's version is capped to keep it.
warnings.filterwarnings("ignore", "Option '--pipeline' is deprecated")
# Kedro's own loader still makes this call.
warnings.filterwarnings("ignore", r"register_new_resolver\(\) is deprecated")

HOOKS = (RunHooks(),)
CONFIG_LOADER_CLASS = ConfigLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    "merge_strategy": {"parameters": "soft"},
}
