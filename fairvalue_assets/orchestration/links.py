"""The UI's links to stored tables and documents, as browsers do not follow a page's link to a local file.

A link names a version, and no host, prefix or home. So it holds in any copy of the home, at any address.
"""

import re

FILES = "/stored-files"
FILE_PATH = (
    r"/(?P<version>[0-9a-f]{16})(?P<suffix>[\w-]*\.\w+)[/-](?P<name>[\w-]+\.(?P<kind>csv|parquet|html|json))"
)
# As a string of JSON. An earlier FairValue stored the address of a server of their own.
_STORED_LINK = re.compile(rf'"(?:{FILES}|http://127\.0\.0\.1:3917)(?={FILE_PATH}")', re.ASCII)


def link_to(name: str, version: str, suffix: str, kind: str) -> str:
    """Return the link to store for a file in the format `kind`. `fairvalue ui` serves it."""
    plain = re.sub(r"\W", "-", name, flags=re.ASCII)
    return f"{FILES}/{version}{suffix}-{plain}.{kind}"  # the UI can wrap it at a hyphen, and not at a slash


def with_links_under(prefix: str, json_text: str) -> str:
    """Return one of Dagster's answers, with each stored link leading to the UI that is at this prefix."""
    return _STORED_LINK.sub(f'"{prefix}{FILES}', json_text)
