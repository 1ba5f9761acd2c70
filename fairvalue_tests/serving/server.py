"""`fairvalue serve` in a process of its own."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def server_process(home, *options):
    """Yields its address and its process's id."""
    command = [sys.executable, "-m", "fairvalue_assets", "serve", "--port", "0", *options]
    environment = os.environ | {"FAIRVALUE_HOME": str(home.folder)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            while not (address := re.search(r"http://[\d.:]+", said)):
                line = server.stderr.readline()
                assert line, f"The server stopped: {said}"
                said += line
            yield address[0], server.pid
        finally:
            server.terminate()


@contextmanager
def serving(home, *options):
    """Yields its address."""
    with server_process(home, *options) as (address, _):
        yield address
