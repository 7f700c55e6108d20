"""reproof. The public Python interface is `reproof.api`; every other module is internal."""

__version__ = "0.1.0"
