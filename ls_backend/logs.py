import json
import logging
from datetime import UTC, datetime

from ls_backend.settings import Settings


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(settings: Settings) -> None:
    """Our own messages at LOG_LEVEL; libraries, which may log requests, only from warnings up."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    if settings.eventscout_log_format == "json":
        logging.root.handlers[0].setFormatter(JsonLines())
    logging.captureWarnings(True)
    logging.getLogger("ls_backend").setLevel(settings.log_level)
