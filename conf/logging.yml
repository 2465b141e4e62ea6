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
    level: INFO
  kedro.io:
    level: WARNING
  kedro.runner:
    level: ERROR
  viraal_pipeline:
    level: INFO

root:
  handlers: [rich]
