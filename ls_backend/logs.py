import logging


def start_logging(level: str) -> None:
    """Our own messages at `level`; libraries, which may log requests, only from warnings up."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("ls_backend").setLevel(level)
