"""How the certificates of servers are verified."""

import ssl
from pathlib import Path


def verifying_context(ca_file: Path | None) -> ssl.SSLContext:
    """Make a context that trusts the authorities in `ca_file`, or else the system's.

    The chain, the dates and the host's name are verified. Python 3.13 also wants every certificate
    to follow RFC 5280 to the letter, which many companies' own authorities do not.
    """
    context = ssl.create_default_context(cafile=ca_file)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
