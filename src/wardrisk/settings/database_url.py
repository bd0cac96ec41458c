"""Keeps a database's password out of the settings, which are saved, logged and printed."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

PASSWORD_VARIABLE = "WARDRISK_DATABASE_PASSWORD"

_SCHEME = r"[A-Za-z][\w+:]*://"
# People leave an @, a / or a ? in a password unescaped, so it runs to the last @ before any "/database?option=".
# In "host:5432/database?option=a@b", the port is not a password.
_PASSWORD = re.compile(rf"({_SCHEME}[^:/?]*):(?!\d+/[^@]*\?)((?:(?!/[^/@]*\?\w+=).)*|.*)@", re.DOTALL)
# Other programs' connection strings give it as a keyword: "host=ehr password=x" or "sqlserver://ehr;PWD=x".
_KEYWORD = re.compile(r"([\s;]|^)(password|pwd) *=", re.IGNORECASE)
_SECRET_OPTION = re.compile(r"pass(?!file)|pwd|secret|token", re.IGNORECASE)


class Secrets(NamedTuple):
    password: str | None
    options: dict[str, str]


_typed: dict[str, Secrets] = {}  # the secrets typed on the command line, by URL; kept only in this process


def is_database_url(path: str) -> bool:
    return bool(re.match(_SCHEME, path.strip()))


def has_password_keyword(path: str) -> bool:
    """Whether a path is a connection string whose password `without_secrets` would not find."""
    return bool(_KEYWORD.search(path))


def without_secrets(url: str) -> str:
    """Return the URL as it may be saved. `secrets_of` gives back what was taken out.

    >>> without_secrets("postgresql://ann:p@ss/1@ehr:5432/records?sslmode=require&sslpassword=x")
    'postgresql://ann@ehr:5432/records?sslmode=require'
    """
    url, password = url.strip(), None
    if found := _PASSWORD.match(url):
        url, password = f"{found[1]}@{url[found.end() :]}", unquote(found[2])
    address, _, query = url.partition("?")
    options = parse_qsl(query, keep_blank_values=True)
    secret = {name: value for name, value in options if _is_secret(name, value)}
    if secret:
        url = f"{address}?{urlencode([option for option in options if option[0] not in secret])}".removesuffix("?")
    if password or secret:
        _typed[url] = Secrets(password, secret)
    return url


def masked(message: str) -> str:
    """Hide the password of any URL in a message, such as one that was typed under the wrong key.

    >>> masked("There is no source 'postgresql://ann:p@ss@ehr/records'.")
    "There is no source 'postgresql://ann:***@ehr/records'."
    """
    message = re.sub(rf"({_SCHEME}[^\s:/]*):\S*@", r"\1:***@", message)
    return re.sub(r"(?i)((?<![a-z_.])(?:ssl)?(?:password|pwd)=)[^\s;&]+", r"\1***", message)


def secrets_of(url: str) -> Secrets:
    """Return what was typed with this URL, or else the password in the environment."""
    return _typed.get(url) or Secrets(os.environ.get(PASSWORD_VARIABLE) or None, {})


def _is_secret(name: str, value: str) -> bool:
    """Whether a URL's option is a secret, or holds one, as an ODBC connection string can."""
    return any(_SECRET_OPTION.search(key) for key in [name, *re.findall(r"(\w+) *=", value)])
