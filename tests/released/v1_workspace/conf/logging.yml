version: 1
disable_existing_loggers: false

handlers:
  rich:
    class: kedro.logging.RichHandler
    markup: false
    show_path: false
    rich_tracebacks: true

loggers:
  kedro:
    level: WARNING  # INFO shows each node and dataset
  # These would repeat an error that the run ends with anyway.
  kedro.pipeline.node:
    level: CRITICAL
  kedro.runner:
    level: ERROR
  viraal_pipeline:
    level: INFO

root:
  handlers: [rich]
